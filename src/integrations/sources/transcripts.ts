// What the platforms' transcripts share. Each kind only renames its fields for the reader.
import { defined } from "../../core/values.ts";
import { readMessages } from "../../subject/conversation/read.ts";
import type { Turn } from "../../subject/conversation/turn.ts";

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
