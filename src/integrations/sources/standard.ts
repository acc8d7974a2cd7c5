import { defined } from "../../core/values.ts";
import { at, listAt, scalarsOf, textAt } from "../json.ts";
import { type SourceKind, unshapeable } from "./contract.ts";
import { checkStandardSecret, standardHeader, verifyStandard } from "./signatures.ts";

function subjectIn(data: unknown): Record<string, unknown> {
  const [input, output, context, reference, messages] = [
    "input",
    "output",
    "context",
    "reference",
    "messages",
  ].map((name) => at(data, name) ?? undefined);
  if (output !== undefined)
    return defined({ input: input ?? messages, output, context, reference });
  if (listAt(data, "messages").length > 0) return defined({ messages, context, reference });
  throw unshapeable(
    "The message has neither data.output nor a list in data.messages.",
    'Send one of them, list the types to judge in "events", or use a generic source with a mapping.',
  );
}

/** Standard Webhooks and Svix, with a subject in `data`. */
export const standard: SourceKind = {
  options: ["events"],
  verify: verifyStandard,
  checkSecret: checkStandardSecret,
  identify: (payload, headers) => ({
    id: standardHeader(headers, "id"),
    type: textAt(payload, "type"),
    subjectId: textAt(payload, "data.id"),
  }),
  shape: (payload) => ({
    subject: subjectIn(at(payload, "data")),
    metadata: scalarsOf(at(payload, "data.metadata")),
  }),
};
