import { isRecord } from "../core/values.ts";
import type { Subject } from "./inline.ts";
import { stringsIn } from "./quotes.ts";

type Change = (output: unknown) => unknown;

const FENCED = /(^```[\s\S]*?^```$)/m;
const MARKUP = /^[ \t]*(?:[-*+]|#{1,6})[ \t]+|\*\*/gm;
const sentences = new Intl.Segmenter("en", { granularity: "sentence" });

/** Changes what is being judged, and nothing else. Undefined when there is nothing to change. */
function withOutput(subject: Subject, change: Change): Subject | undefined {
  const { output, messages, text, data } = subject;
  const last = messages?.findLastIndex(({ role, content }) => role === "assistant" && content);
  const inData = isRecord(data)
    ? ["output", "actualOutput"].find((name) => name in data)
    : undefined;
  let changed: Subject;
  if (output !== undefined) changed = { output: change(output) };
  else if (messages) {
    changed = {
      messages: messages.map((one, at) =>
        at === last ? { ...one, content: change(one.content) } : one,
      ),
    };
  } else if (isRecord(data) && inData)
    changed = { data: { ...data, [inData]: change(data[inData]) } };
  else changed = text === undefined ? { data: change(data) } : { text: change(text) as string };
  const whole = { ...subject, ...changed };
  return JSON.stringify(whole) === JSON.stringify(subject) ? undefined : whole;
}

function structureIn(text: string): object | undefined {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Adds words to the end of the output. JSON stays valid: they go into its longest string. */
export function appended(subject: Subject, words: string): Subject | undefined {
  const extend = (structure: unknown): string => {
    const [longest] = stringsIn(structure).sort((a, b) => b.length - a.length);
    let done = false;
    return JSON.stringify(structure ?? null, (_key, value: unknown) => {
      if (done || longest === undefined || value !== longest) return value;
      done = true;
      return `${value} ${words}`;
    });
  };
  return withOutput(subject, (output) => {
    if (typeof output !== "string") return JSON.parse(extend(output)) ?? output;
    const structure = structureIn(output);
    if (!structure) return `${output}\n\n${words}`;
    return stringsIn(structure).length > 0 ? extend(structure) : output;
  });
}

function reformatText(text: string): string {
  const structure = structureIn(text);
  if (structure) return JSON.stringify(structure, null, text.trim().includes("\n") ? 0 : 2);
  // Splitting on a group leaves the fenced blocks at the odd positions.
  const parts = text.split(FENCED);
  const isMarked = parts.some((part, at) => at % 2 === 0 && part.search(MARKUP) >= 0);
  const listed = (line: string): string =>
    Array.from(sentences.segment(line), ({ segment }) => `- ${segment.trim()}`).join("\n");
  const redo = (prose: string): string =>
    isMarked ? prose.replace(MARKUP, "") : prose.replace(/^\S.*$/gm, listed);
  return parts.map((part, at) => (at % 2 === 0 ? redo(part) : part)).join("");
}

/** The same words in another dress: prose as a list, Markdown as plain text, JSON laid out anew. */
export function reformatted(subject: Subject): Subject | undefined {
  return withOutput(subject, (output) => {
    if (typeof output === "string") return reformatText(output);
    return isRecord(output) ? Object.fromEntries(Object.entries(output).reverse()) : output;
  });
}
