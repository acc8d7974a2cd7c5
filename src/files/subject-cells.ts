// What was judged, as the cells that stand beside a verdict in an export.
import { isRecord } from "../core/values.ts";
import type { Content } from "../subject/content.ts";
import { sectionsOf } from "../subject/sections.ts";
import { viewOf } from "../subject/view.ts";
import { cutToCell } from "./csv.ts";

/** No other file has this header, so it also marks one as Assay's own export. */
export const ERASED_HEADER = "subjectErased";
export const SUBJECT_FIELDS = ["input", "output", "context", "reference", ERASED_HEADER] as const;
export type SubjectFields = Record<(typeof SUBJECT_FIELDS)[number], unknown>;

/** The columns of an export that describe the verdict. */
export const VERDICT_HEADERS = [
  "status",
  "score",
  "outcome",
  "passed",
  "unjudged",
  "error",
  "warnings",
  "explanation",
  "rubric",
  "version",
  "evaluator",
  "model",
  "inputTokens",
  "outputTokens",
  "cost",
  "metadata",
  "subjectType",
  "batchIndex",
  "id",
  "createdAt",
] as const;

export function fieldsOf(content: Content): Omit<SubjectFields, "subjectErased"> {
  const { input, messages, output, actualOutput, context, reference, expectedOutput } = isRecord(
    content.data,
  )
    ? content.data
    : {};
  const files = content.files?.map(({ name }, at) => `file ${name ?? at + 1}`).join("\n");
  // A conversation alone is judged by all that the assistant said, and a record of any other shape whole.
  const judged =
    output ?? actualOutput ?? viewOf(content).output ?? (messages ? null : (content.data ?? files));
  return {
    input: (input != null && messages ? { input, messages } : (input ?? messages)) ?? null,
    output: judged ?? null,
    context: context ?? null,
    reference: reference ?? expectedOutput ?? null,
  };
}

const asText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value);

/** A conversation is written out turn by turn, as the judge saw it. Any other structure is JSON. */
export function cellOf(field: string, value: unknown): unknown {
  if (typeof value === "string") return cutToCell(value);
  if (value === null || typeof value !== "object") return value;
  const sections = sectionsOf({
    data: isRecord(value) && "messages" in value && field === "input" ? value : { [field]: value },
  });
  const turns = sections.map(
    ({ label, value }) => `[${label.replace(`${field}, `, "")}]\n${asText(value)}`,
  );
  return cutToCell(sections.some(({ voice }) => voice) ? turns.join("\n\n") : asText(value));
}
