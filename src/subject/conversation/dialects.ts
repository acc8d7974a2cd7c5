// Converts each format's way of naming a speaker to `{role, content, …}`.
import { isRecord, looseName } from "../../core/values.ts";
import { type Fields, isEmpty, readCall, without } from "./parts.ts";

const SPEAKERS = {
  user: ["user", "human", "customer"],
  assistant: ["assistant", "ai", "agent", "bot", "model", "gpt", "chatgpt", "chatbot"],
  system: ["system", "developer"],
  tool: ["tool", "function", "ipython", "observation", "functionresponse"],
};
const ROLES = new Map(
  Object.entries(SPEAKERS).flatMap(([role, names]) => names.map((name) => [name, role])),
);
const LANGCHAIN_TYPE = /^(human|ai|system|tool|function|chat)(message(chunk)?)?$/i;
const WORDS = ["text", "message", "value", "blocks"];

/** One of user, assistant, system and tool, or undefined for a speaker that is none of them. */
export function roleOf(speaker: string): string | undefined {
  return ROLES.get(looseName(speaker));
}

/** A LangChain message: serialised with its class, stored under `data`, or dumped as it is. */
function fromLangChain(message: Fields): Fields | undefined {
  const { type, id, kwargs, data } = message;
  const kind = type === "constructor" && Array.isArray(id) ? id.at(-1) : type;
  const [, speaker] = (typeof kind === "string" && LANGCHAIN_TYPE.exec(kind)) || [];
  const body = [kwargs, data, message].find(isRecord);
  if (!speaker || !body || !("content" in body || "tool_calls" in body)) return undefined;
  const more = isRecord(body.additional_kwargs) ? body.additional_kwargs : {};
  // `additional_kwargs` repeats the calls in the provider's format, so LangChain's own win.
  const parsed = [body.tool_calls ?? [], body.invalid_tool_calls ?? []].flat();
  return {
    ...more,
    ...without(body, ["additional_kwargs", "invalid_tool_calls", "tool_call_chunks", "artifact"]),
    role: body.role ?? speaker,
    tool_calls: parsed.length > 0 ? parsed : more.tool_calls,
  };
}

function fromShareGpt({ from, value, ...others }: Fields): Fields | undefined {
  const isTurn = typeof from === "string" && value !== undefined;
  return isTurn ? { ...others, role: from, content: value } : undefined;
}

/** Finds what was said or called, under whichever name the format has for it. */
function withContent(message: Fields & { role: string }): Fields & { role: string } {
  const { role, content, additional_kwargs: more } = message;
  if (isRecord(more)) {
    const given = Object.entries(without(message, ["additional_kwargs"]));
    const stated = given.filter(([name, value]) => !(name in more && isEmpty(value)));
    return withContent({ ...more, ...Object.fromEntries(stated), role });
  }
  if (/^(function|tool)calls?$/.test(looseName(role))) {
    const tool_calls = readCall(message) ? [without(message, ["role"])] : content;
    return { role: "assistant", tool_calls };
  }
  if (isRecord(content) && "format" in content && Array.isArray(content.parts)) {
    return { ...message, content: content.parts };
  }
  const words = isEmpty(content ?? message.parts) && WORDS.find((name) => message[name] != null);
  return words ? { ...without(message, [words]), role, content: message[words] } : message;
}

export function withRole(message: unknown): (Fields & { role: string }) | undefined {
  if (!isRecord(message)) return undefined;
  const read =
    typeof message.role === "string" && !("additional_kwargs" in message)
      ? message
      : (fromLangChain(message) ?? fromShareGpt(message) ?? message);
  return typeof read.role === "string" ? withContent({ ...read, role: read.role }) : undefined;
}
