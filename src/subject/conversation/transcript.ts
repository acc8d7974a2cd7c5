// A conversation as people copy it out of a chat window or a ticket: "User: …", "Assistant: …".
import { AssayError } from "../../core/errors.ts";
import { looseName } from "../../core/values.ts";
import { roleOf } from "./dialects.ts";

export interface Said {
  role: string;
  content: string;
}

/** What a transcript may call its speakers, besides the names that messages use. */
const MORE_SPEAKERS = new Map([
  ...["you", "me", "client", "visitor", "caller", "q", "question"].map(
    (name) => [name, "user"] as const,
  ),
  ...["claude", "gemini", "copilot", "aiassistant", "support", "supportagent", "a", "answer"].map(
    (name) => [name, "assistant"] as const,
  ),
]);
/** These also begin ordinary lines, as in "Model: XPS 13" and "Answer: 42". */
const ALSO_WORDS = new Set(
  "model system developer function observation client support you me q a question answer".split(
    " ",
  ),
);

const LONGEST_LABEL = 100;
const MOST_LINES = 100_000;
const TIME = String.raw`(?:\[\d[^\]]*\]|\(\d[^)]*\)|[\d/.,T -]*\d:\d\d(?::\d\d)?Z?(?: ?[AP]M)?)`;
const BEFORE = String.raw`^(?:#{1,6} +|[>•*-] +|\p{Extended_Pictographic}\uFE0F? *)?(?:${TIME}[ -]*)?`;
const NAME = String.raw`(?<bold>\*\*|__)?\[?(?<name>\p{L}[\p{L}.'-]*(?: \p{L}[\p{L}.'-]*){0,2}?)(?: said)?\]?`;
const AFTER = String.raw`\k<bold>?(?: *(?:\([^)]*\)|${TIME}))?\k<bold>? *`;
const WITH_COLON = new RegExp(String.raw`${BEFORE}${NAME}${AFTER}[:：](?!//)\k<bold>? *`, "iu");
const ALONE = new RegExp(`${BEFORE}${NAME}${AFTER}$`, "iu");
const IN_BRACKETS = /^[[<](?<name>\p{L}+)[\]>] +/u;
const FENCE = /^\s*(```|~~~)/;

interface Line {
  number: number;
  text: string;
  /** The name that it begins with, if it may be a speaker's, and the text after that. */
  name?: string;
  role?: string;
  rest?: string;
}

function speakerOf(name: string): string | undefined {
  return roleOf(name) ?? MORE_SPEAKERS.get(looseName(name));
}

const isAlsoWord = ({ name = "" }: Line): boolean => ALSO_WORDS.has(looseName(name));

function labelIn(text: string, mayStandAlone: boolean): Partial<Line> {
  const start = text.slice(0, LONGEST_LABEL);
  const labelled = WITH_COLON.exec(start);
  const found = labelled ?? IN_BRACKETS.exec(start) ?? (mayStandAlone ? ALONE.exec(start) : null);
  const name = found?.groups?.name ?? "";
  const role = speakerOf(name);
  if (!found || !(labelled || role)) return {};
  return { name, role, rest: text.slice(found[0].length) };
}

/** A transcript on one line has a slash or a bar before each speaker. */
function splitLines(text: string): string[] {
  if (text.trim().includes("\n")) return text.split(/\r?\n/);
  const beginsTurn = (mark: string, at: number): string =>
    labelIn(text.slice(at + mark.length, at + LONGEST_LABEL), false).role ? "\n" : mark;
  return text
    .trim()
    .replace(/ [/|] /g, beginsTurn)
    .split("\n");
}

/** A line in a code block, or further in than the first, names no speaker. */
function linesOf(text: string): Line[] {
  const all = splitLines(text);
  if (all.length > MOST_LINES) {
    refuse(
      `The conversation is over the limit of ${MOST_LINES} lines.`,
      "Paste the part that matters.",
    );
  }
  const first = all.find((line) => line.trim() !== "") ?? "";
  const margin = first.slice(0, first.length - first.trimStart().length);
  // Where speakers have a colon, a heading such as "## Customer" is part of what was said.
  const mayStandAlone = !WITH_COLON.test(first.trim().slice(0, LONGEST_LABEL));
  let inCode = false;
  return all.map((line, index) => {
    const own = line.startsWith(margin) ? line.slice(margin.length) : line;
    const label = inCode ? {} : labelIn(own.trimEnd(), mayStandAlone);
    if (FENCE.test(label.rest ?? own) && !/```.*```/.test(own)) inCode = !inCode;
    return { number: index + 1, text: own, ...label };
  });
}

function refuse(message: string, hint: string): never {
  throw new AssayError(400, { code: "unclear_transcript", message, hint });
}

const RENAME = "Start each turn with “User:” or “Assistant:”, or give the messages as JSON.";

function refuseLabel({ number, name }: Line): never {
  refuse(
    `Line ${number} of the conversation starts with “${name}”, which could be a speaker or part of the message above it.`,
    "For a speaker, write “User:” or “Assistant:” instead. Otherwise put a space before the line.",
  );
}

/** Words given to the wrong speaker could pass a rule that they should fail, so doubt is refused. */
function requireClear(lines: Line[]): void {
  const speaking = lines.filter(({ role }) => role);
  const [opening] = speaking;
  const names = Map.groupBy(speaking, ({ role }) => role);
  const usualName = (role?: string): string => {
    const all = names.get(role) ?? [];
    return looseName((all.find((line) => !isAlsoWord(line)) ?? all[0])?.name ?? "");
  };
  const usual = new Map([...names.keys()].map((role) => [role, usualName(role)]));
  let last: Line | undefined;
  let stranger: Line | undefined;
  for (const line of lines) {
    if (!line.role) {
      if (line.name) stranger ??= line;
      continue;
    }
    const isOutOfPlace = line.role === "system" ? line !== opening : line.role === "tool";
    const isSecondName = looseName(line.name ?? "") !== usual.get(line.role);
    if (isAlsoWord(line) && (isOutOfPlace || isSecondName)) refuseLabel(line);
    // Between two turns of one speaker, another name is likely the other side's.
    if (stranger && line.role === last?.role) refuseLabel(stranger);
    [last, stranger] = [line, undefined];
  }
  if (stranger && last?.role === "user") refuseLabel(stranger);
}

/** Whether a text has turns of both sides. "Q:" and "A:" alone may as well be a page of answers. */
export function looksLikeTranscript(text: string): boolean {
  const speaking = linesOf(text.slice(0, MOST_LINES - 1)).filter(
    ({ role }) => role === "user" || role === "assistant",
  );
  return new Set(speaking.map(({ role }) => role)).size === 2 && !speaking.every(isAlsoWord);
}

/** Whether a text opens with the user's turn, as a conversation that awaits its reply may. */
export function opensWithUser(text: string): boolean {
  const first = { number: 1, text, ...labelIn(text.trimStart(), false) };
  return first.role === "user" && !isAlsoWord(first);
}

/** The turns of a text that was given as a conversation. It refuses what it cannot place. */
export function readTranscript(text: string): Said[] {
  const lines = linesOf(text);
  if (!lines.some(({ role }) => role)) {
    const names = [...new Set(lines.flatMap(({ name }) => name ?? []))].slice(0, 3);
    const among = names.length > 1 ? `which of ${names.join(", ")} is the assistant` : "who speaks";
    refuse(`The conversation does not say ${among}.`, RENAME);
  }
  const turns: { role: string; lines: string[] }[] = [];
  for (const { number, text: whole, name, role, rest = "" } of lines) {
    const turn = turns.at(-1);
    if (role) turns.push({ role, lines: [rest] });
    else if (turn) turn.lines.push(whole);
    else if (name) {
      refuse(
        `Line ${number} of the conversation starts with “${name}”, which is not known as a speaker.`,
        `If it is one, rename it “User” or “Assistant” in each of its turns. If not, move the line to the context.`,
      );
    } else if (whole.trim() !== "") {
      refuse(
        `Line ${number} of the conversation comes before any speaker.`,
        `Delete it, or move it to the context. ${RENAME}`,
      );
    }
  }
  requireClear(lines);
  return turns.map(({ role, lines: said }) => ({ role, content: said.join("\n").trim() }));
}
