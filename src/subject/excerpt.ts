import { shortened } from "../core/phrases.ts";
import { isRecord } from "../core/values.ts";
import type { Content } from "./content.ts";
import { readTurns } from "./conversation/read.ts";
import { isUser, textOf } from "./conversation/turn.ts";
import { viewOf } from "./view.ts";

const LENGTH = 80;
const DATA_URL = /data:[\w.+-]+\/[\w.+-]+;base64,\S*/g;

/** A record's fields as `name: value`, since its values alone may be only figures. */
function wordsIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsIn).join(", ");
  if (!isRecord(value)) return String(value ?? "");
  const fields = Object.entries(value);
  return fields.map(([name, item]) => `${name}: ${wordsIn(item)}`).join(", ");
}

function lineOf(value: unknown): string {
  const words = wordsIn(value)
    .replace(DATA_URL, "(image)")
    .trimStart()
    .slice(0, 20 * LENGTH);
  return shortened(words.replace(/[\s\p{Cc}]+/gu, " ").trim(), LENGTH);
}

/** A subject in a line or two: the start of what was asked, and of what was said to it. */
export function excerptOf(content: Content): string[] {
  const { data, files = [] } = content;
  const { input } = isRecord(data) ? data : {};
  const { lastReply, messages } = viewOf(content);
  const question = (messages ?? readTurns(input))?.findLast(isUser);
  const lines = [question ? textOf(question) : input, lastReply].map(lineOf).filter(Boolean);
  if (lines.length > 0) return lines;
  const others = [data, files.flatMap(({ name, text, mediaType }) => name ?? text ?? mediaType)];
  return others.map(lineOf).filter(Boolean).slice(0, 1);
}
