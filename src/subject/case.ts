import { hashOf } from "../core/hash.ts";
import { defined, isRecord } from "../core/values.ts";
import type { Content } from "./content.ts";
import type { Subject } from "./inline.ts";

const CALL_FIELDS = ["input", "output", "messages", "context", "reference"];

/** The fields of a test case that a judge is shown. */
export function subjectIn(testCase: Subject): Subject {
  const { input, context, reference, output, messages, text, data, files } = testCase;
  return defined({ input, context, reference, output, messages, text, data, files });
}

/** The reverse of `contentOf`. */
export function subjectFrom({ text, data, files }: Content): Subject {
  const isCall = isRecord(data) && Object.keys(data).every((name) => CALL_FIELDS.includes(name));
  return isCall && text === undefined && !files ? data : defined({ text, data, files });
}

export function hasOutput({ output, messages, text, data, files }: Subject): boolean {
  return [output, messages, text, data, files].some((field) => field !== undefined);
}

/** A conversation up to its last user turn, which is what a target is asked to answer. */
export function openingOf(messages: NonNullable<Subject["messages"]>): typeof messages {
  return messages.slice(0, messages.findLastIndex(({ role }) => role === "user") + 1);
}

/** Of all that a case holds but its output. A case whose digest has changed is another question. */
export async function inputDigestOf(subject: Subject): Promise<string> {
  const { input, context, reference, messages } = subject;
  const hash = await hashOf({
    input,
    context,
    reference,
    messages: messages && openingOf(messages),
  });
  return hash.slice(0, 16);
}
