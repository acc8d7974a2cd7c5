import { tryParseExact } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { nestsDeeperThan } from "../core/values.ts";

const TOKEN =
  /\s*('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|(?:np\.\w+|array)\(|,\s*dtype=[^()]*|[[\]{}(),:]|-?\d+\.?\d*(?:e[-+]?\d+)?|\w+)/gisy;
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)/gs;
const ESCAPED: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  "\\": "\\",
  "'": "'",
  '"': '"',
};
const IN_JSON = new Map([
  ["None", "null"],
  ["nan", "null"],
  ["NaN", "null"],
  ["True", "true"],
  ["False", "false"],
  ["(", "["],
  [")", "]"],
]);

/**
 * The list or object that a cell spells, in JSON or as Python prints it, which is how pandas saves
 * one in CSV. Undefined for any other text.
 */
export function structureIn(cell: string): object | undefined {
  const text = cell.trim();
  // Only a tuple of texts counts as a list, since "(1, 2)" is as likely a point.
  if (!/^(?:[[{]|\(['"])/.test(text) || !/[\]})]$/.test(text)) return undefined;
  const value = tryParseExact(text) ?? tryParseExact(asJson(text));
  const isStructure = typeof value === "object" && value !== null;
  return isStructure && !nestsDeeperThan(value, LIMITS.jsonDepth) ? value : undefined;
}

/** A Python literal as JSON. Empty if the text holds anything but a literal's tokens. */
function asJson(python: string): string {
  const tokens: string[] = [];
  const isWrapper: boolean[] = [];
  let read = 0;
  for (const [whole, written = ""] of python.matchAll(TOKEN)) {
    read += whole.length;
    // NumPy wraps a value in its type, as in array([1], dtype=int32).
    if (written.endsWith("(")) isWrapper.push(written !== "(");
    if (/\w\($|^,\s*dtype=/.test(written) && !/^['"]/.test(written)) continue;
    if (written === ")" && isWrapper.pop()) continue;
    const token = /^['"]/.test(written)
      ? JSON.stringify(unescaped(written.slice(1, -1)))
      : (IN_JSON.get(written) ?? written.replace(/\.$/, ""));
    const last = tokens.at(-1) ?? "[";
    if (last === "," && /^[\]}]$/.test(token)) tokens.pop();
    // NumPy prints an array with no commas.
    if (!/^[[{,:]$/.test(last) && !/^[\]},:]$/.test(token) && /^\s/.test(whole)) tokens.push(",");
    tokens.push(token);
  }
  if (read < python.length) return "";
  const isSet = tokens[0] === "{" && tokens[1]?.startsWith('"') && !tokens.includes(":");
  return isSet ? `[${tokens.slice(1, -1).join(" ")}]` : tokens.join(" ");
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (whole, code: string) =>
    code.length > 1
      ? String.fromCodePoint(Number.parseInt(code.slice(1), 16))
      : (ESCAPED[code] ?? whole),
  );
}
