import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { withoutCiCommands } from "../../core/ci-commands.ts";

// Styles travel as Unicode noncharacters, and become escape codes only on the way out. That lets
// the writer strip every control character from everything, whoever composed the text.
const CODES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;
const STYLES = Object.keys(CODES);
const FIRST_MARK = 0xfdd0;
const MARKS = /[\ufdd0-\ufdd5]/g;
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export type Style = keyof typeof CODES;

export function paint(style: Style, text: string): string {
  const mark = (name: Style): string => String.fromCharCode(FIRST_MARK + STYLES.indexOf(name));
  return mark(style) + text + mark("plain");
}

function withoutControls(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, "");
}

/** Text that cannot move the cursor, retitle the window, reorder the line or command CI. */
export function printable(text: string, colour = false): string {
  return withoutCiCommands(withoutControls(text)).replace(MARKS, (mark) =>
    colour ? `\u001b[${Object.values(CODES)[mark.charCodeAt(0) - FIRST_MARK]}m` : "",
  );
}

export function oneLine(text: string): string {
  return withoutControls(text).replace(/[\n\t]+/g, " ");
}

/** The columns that one line takes up. */
export function widthOf(text: string): number {
  return stringWidth(text.replace(MARKS, ""));
}

/** Breaks prose between words to fit the terminal, each line starting with `indent`. */
export function wrap(text: string, indent = ""): string {
  const room = Math.max(30, Math.min(process.stdout.columns || 100, 100) - widthOf(indent));
  const lines: string[] = [];
  for (const paragraph of withoutControls(text).trim().split(/\n+/)) {
    let used = Number.POSITIVE_INFINITY;
    for (const word of paragraph.trim().split(/\s+/)) {
      const width = widthOf(word);
      const fits = used + 1 + width <= room;
      lines.push(fits ? `${lines.pop()} ${word}` : indent + word);
      used = fits ? used + 1 + width : width;
    }
  }
  return lines.join("\n");
}
