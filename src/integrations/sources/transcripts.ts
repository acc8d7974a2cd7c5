// What the platforms' transcripts share. Each kind only renames its fields for the reader.
import { defined } from "../../core/values.ts";
import { readMessages } from "../../subject/conversation/read.ts";
import type { Turn } from "../../subject/conversation/turn.ts";
import { type Ignored, type Shaped, unshapeable } from "./contract.ts";

/** Leaves out a platform's own fields, and its entries in which nothing was said or done. */
export function transcriptTurns(messages: unknown[]): Turn[] {
  const turns = messages.flatMap((message) => readMessages([message]) ?? []);
  return turns
    .filter(
      ({ role, content, tool_calls, reasoning }) =>
        role === "tool" || content || tool_calls || reasoning,
    )
    .map(({ role, content, name, reasoning, tool_calls, tool_call_id, is_error }) => ({
      role,
      content,
      ...defined({ name, reasoning, tool_calls, tool_call_id, is_error }),
    }));
}

/**
 * The subject for a call: its turns, or else its plain transcript. A call in which nobody spoke
 * is ignored, while one with neither field is not understood.
 */
export function callSubject(
  turns: Turn[],
  recorded: { list: unknown; transcript?: unknown },
): Pick<Shaped, "subject"> | Ignored {
  if (turns.some(({ role }) => role !== "system")) return { subject: { messages: turns } };
  const { list, transcript } = recorded;
  if (typeof transcript === "string" && transcript !== "") return { subject: { text: transcript } };
  if (transcript === "" || (Array.isArray(list) && list.length === turns.length)) {
    return {
      ignored:
        "Nobody spoke in this call. If someone did, check that the platform sends transcripts.",
    };
  }
  throw unshapeable(
    "The payload holds no transcript that can be read.",
    "Check that the platform sends transcripts, and that no redacted field covers them.",
  );
}
