import { asText, at, listAt, textAt } from "../json.ts";
import { unshapeable } from "./contract.ts";

interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** A message in the chat-completions shape, which every platform's turns are brought into. */
export interface Turn {
  role: string;
  content: string | null;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

const ROLES = new Map([
  ["agent", "assistant"],
  ["ai", "assistant"],
  ["bot", "assistant"],
  ["model", "assistant"],
  ["human", "user"],
  ["customer", "user"],
]);

function written(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

/** Text, or a list of parts. A part with no text, such as an image, is named and not dropped. */
function contentText(content: unknown): string {
  if (!Array.isArray(content)) return written(content ?? "");
  return content
    .map(
      (part) =>
        asText(part) ??
        [at(part, "text"), at(part, "content"), at(part, "refusal")].find(
          (text) => typeof text === "string",
        ) ??
        `[${textAt(part, "type") ?? "attachment"}]`,
    )
    .join("\n");
}

export function toolCall(id: unknown, name: unknown, input: unknown): ToolCall {
  return {
    id: asText(id) ?? "",
    type: "function",
    function: { name: asText(name) ?? "", arguments: written(input ?? {}) },
  };
}

export function toolResult(id: unknown, result: unknown): Turn {
  return { role: "tool", content: written(result), tool_call_id: asText(id) ?? "" };
}

/** One turn, or none when nothing was said or done. */
export function turn(role: unknown, content: unknown, calls: ToolCall[] = []): Turn[] {
  const given = asText(role)?.toLowerCase() ?? "user";
  const said = { role: ROLES.get(given) ?? given, content: contentText(content) || null };
  if (calls.length > 0) return [{ ...said, tool_calls: calls }];
  return said.content === null ? [] : [said];
}

export function chatToolCall(call: unknown): ToolCall {
  return toolCall(at(call, "id"), at(call, "function.name"), at(call, "function.arguments"));
}

/** Reads a message that is already close to the chat-completions shape. */
export function chatTurn(message: unknown, rolePath = "role", contentPath = "content"): Turn[] {
  const role = at(message, rolePath);
  const content = at(message, contentPath);
  if (role === "tool") return [toolResult(at(message, "tool_call_id"), contentText(content))];
  return turn(role, content, listAt(message, "tool_calls").map(chatToolCall));
}

/**
 * The subject for a call: its turns, or else its plain transcript. A call in which nobody spoke
 * gives null, while one with neither field is not understood.
 */
export function callSubject(
  turns: Turn[],
  recorded: { list: unknown; transcript?: unknown },
): Record<string, unknown> | null {
  if (turns.some(({ role }) => role !== "system")) return { messages: turns };
  const { list, transcript } = recorded;
  if (typeof transcript === "string" && transcript !== "") return { text: transcript };
  if (transcript === "" || (Array.isArray(list) && list.length === turns.length)) return null;
  throw unshapeable(
    "The payload holds no transcript that can be read.",
    "Check that the platform sends transcripts, and that no redacted field covers them.",
  );
}

/** A lone turn of the expected role reads better as its text. */
export function plainly(turns: Turn[], role: string): Turn[] | string {
  const [first] = turns;
  const lone = turns.length === 1 && first?.role === role && !first.tool_calls;
  return lone ? (first.content ?? "") : turns;
}
