// Up to version 1.36 of the GenAI conventions, each message was an event on its span.
import { defined, isRecord } from "../../../core/values.ts";
import { readTurns } from "../../../subject/conversation/read.ts";
import { MESSAGE_EVENTS } from "../span.ts";
import { type Convention, listed, parsed } from "./convention.ts";

/** The body is the event's attributes, or one of them as JSON. Its content may be JSON too. */
function messageOf(event: Record<string, unknown>): Record<string, unknown> {
  const body = Object(parsed(event["gen_ai.event.content"]) ?? event);
  const given = parsed(body.message);
  const fields = isRecord(given) && ("content" in given || "tool_calls" in given) ? given : body;
  const content = fields.content ?? body.message ?? null;
  const parts = parsed(content);
  const [, role = "assistant"] = /^gen_ai\.(\w+)\.message$/.exec(String(event.name)) ?? [];
  return defined({
    role,
    content: Array.isArray(parts) && parts.length > 0 && parts.every(isPart) ? parts : content,
    tool_calls: listed(fields.tool_calls),
    tool_call_id: role === "tool" ? body.id : undefined,
  });
}

/** Whether a list's element is a message part. A list in a message may also be plain data. */
function isPart(part: unknown): boolean {
  const kinds = ["text", "image", "toolUse", "toolResult", "reasoningContent"];
  return (
    isRecord(part) &&
    (kinds.some((kind) => kind in part) || /^(image|tool_)/.test(String(part.type)))
  );
}

export const genaiEvents: Convention = {
  keys: /^gen_ai\.events$/,

  read({ attributes }) {
    const events = [attributes[MESSAGE_EVENTS]].flat().filter(isRecord);
    const { sent, choices } = Object.groupBy(events, ({ name }) =>
      name === "gen_ai.choice" ? "choices" : "sent",
    );
    const [input, output] = [sent?.map(messageOf), choices?.slice(0, 1).map(messageOf)];
    if (attributes["gen_ai.operation.name"] !== "execute_tool") {
      return { input: input && readTurns(input), output: output && readTurns(output) };
    }
    return { input: parsed(input?.[0]?.content), output: output?.[0]?.content };
  },
};
