import { LIMITS } from "../../../core/limits.ts";
import { readAtMost } from "../../../core/streams.ts";
import { isRecord } from "../../../core/values.ts";
import type { SubjectFile } from "../../../subject/content.ts";
import { usageError } from "../../errors.ts";

/** What a target is told of a case. It never sees the reference. */
interface Question {
  name: string;
  input: unknown;
  context: unknown;
  tools?: unknown[];
  files?: SubjectFile[];
}

export interface Reply {
  text: string;
  mediaType: string;
}

export type Call = (question: Question, signal: AbortSignal) => Promise<Reply>;
export type Environment = Record<string, string | undefined>;

/** The message is stored with the run. `detail` may hold anything, so it is only shown. */
export class TargetFailure extends Error {
  readonly detail: string;

  constructor(message: string, detail = "") {
    super(message);
    this.detail = detail;
  }
}

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const FIELDS = ["input", "context", "tools", "files", "name"];
export const DETAIL_LENGTH = 500;

export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** Values go into the template's strings, never its syntax. A lone placeholder keeps its type. */
export function fill(template: unknown, question: Question): unknown {
  if (Array.isArray(template)) return template.map((item) => fill(item, question));
  if (isRecord(template)) {
    return Object.fromEntries(
      Object.entries(template).map(([key, item]) => [key, fill(item, question)]),
    );
  }
  if (typeof template !== "string") return template;
  const valueFor = (field: string): unknown => {
    if (FIELDS.includes(field)) return question[field as keyof Question];
    throw usageError(`The target cannot send {{${field}}}.`, `Use ${FIELDS.join(", ")}.`);
  };
  const [whole, field = ""] = template.matchAll(PLACEHOLDER).next().value ?? [];
  if (whole === template) return valueFor(field);
  return template.replace(PLACEHOLDER, (_, name) => asText(valueFor(name)));
}

export async function readOutput(stream: AsyncIterable<Uint8Array> | null): Promise<string> {
  const bytes = await readAtMost(stream, LIMITS.subjectBytes);
  if (bytes) return new TextDecoder().decode(bytes);
  throw new TargetFailure(
    `The target's output is over the limit of ${LIMITS.subjectBytes / 2 ** 20} MiB.`,
  );
}
