import { defined } from "../../core/values.ts";
import { readMessages } from "../../subject/conversation/read.ts";
import { at, scalarsOf } from "../json.ts";
import { type SourceKind, unshapeable } from "./contract.ts";
import { checkStandardSecret, identifyStandard, verifyStandard } from "./signatures.ts";

const FIELDS = ["input", "output", "messages", "context", "reference", "tools", "files"];

function subjectIn(data: unknown): Record<string, unknown> {
  const given = FIELDS.map((name) => [name, at(data, name) ?? undefined]);
  const { input, output, messages, ...beside } = defined(Object.fromEntries(given));
  const isChat = Array.isArray(messages) && messages.length > 0;
  if (output === undefined && isChat) return { messages, ...beside };
  if (output !== undefined) {
    // Messages that cannot be read as a conversation still count as the input.
    const asked =
      isChat && readMessages(messages) ? { input, messages } : { input: input ?? messages };
    return defined({ ...asked, output, ...beside });
  }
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
  identify: identifyStandard,
  shape: (payload) => ({
    subject: subjectIn(at(payload, "data")),
    metadata: scalarsOf(at(payload, "data.metadata")),
  }),
};
