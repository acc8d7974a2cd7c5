import { AssayError, invalid } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { check, problemsOf } from "../core/shapes.ts";
import { byteLength, isRecord, nestsDeeperThan } from "../core/values.ts";
import { Content, contentOf, Files, SHAPES, Subject } from "./content.ts";
import { providerFor } from "./providers.ts";

export { Subject };

const Shaped = Content.extend({ files: Files.optional() });

function refuse(message: string, expected: string): never {
  throw new AssayError(400, { code: "invalid_subject", message, hint: `Send ${expected}.` });
}

function refuseSize(message: string): never {
  const hint = "Assay never truncates a subject. Send the part that matters, or judge it in parts.";
  throw new AssayError(413, { code: "subject_too_large", message, hint });
}

function requireRecord(value: unknown, expected: string): Record<string, unknown> {
  if (value == null) refuse("There is no subject.", expected);
  if (!isRecord(value)) refuse("The subject must be an object.", expected);
  if (nestsDeeperThan(value, LIMITS.jsonDepth)) {
    refuseSize(`The subject nests deeper than the limit of ${LIMITS.jsonDepth} levels.`);
  }
  return value;
}

function isBlank(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value == null || (typeof value === "object" && Object.keys(value).length === 0);
}

function isEmpty({ text, data, files }: Content): boolean {
  // An empty output is a result, and gets a verdict.
  const hasOutput = isRecord(data) && ("output" in data || "actualOutput" in data);
  const hasData = isRecord(data) ? !Object.values(data).every(isBlank) : !isBlank(data);
  return !hasOutput && !hasData && isBlank(text) && isBlank(files);
}

function requireJudgeable(content: Content, expected: string): Content {
  if (isEmpty(content)) refuse("The subject is empty, so there is nothing to judge.", expected);
  const bytes = byteLength(JSON.stringify(content));
  if (bytes > LIMITS.subjectBytes) {
    const limit = `${LIMITS.subjectBytes} bytes (${LIMITS.subjectBytes / 2 ** 20} MiB)`;
    refuseSize(`The subject is ${bytes} bytes, over the limit of ${limit}.`);
  }
  return content;
}

/** What a judge is shown of a stored record, as its type's provider shapes it. */
export function shapeSubject(type: string, record: unknown): Content {
  const provider = providerFor(type);
  const content = provider.shape(requireRecord(record, provider.reads));
  const { error } = check(Shaped, content);
  if (error) throw invalid("invalid_subject", "The subject", problemsOf(error));
  return requireJudgeable(content, provider.reads);
}

/** Content passed with a call. No provider sees it, and an unknown field is refused. */
export function shapeInline(subject: unknown): Content {
  const record = requireRecord(subject, SHAPES);
  const { error } = check(Subject, record);
  if (error) throw invalid("invalid_subject", "The subject", problemsOf(error));
  // Uses the record and not the parsed copy, in which the fields of messages are reordered.
  return requireJudgeable(contentOf(record), SHAPES);
}
