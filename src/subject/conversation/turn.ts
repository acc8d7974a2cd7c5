import { isRecord } from "../../core/values.ts";
import { separateAttachments } from "../attachments.ts";

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** A message in the chat-completions shape, which every format is brought into. */
export interface Turn {
  role: string;
  /** A list holds text parts, and any others as they came. */
  content: string | unknown[] | null;
  name?: string;
  /** What the model thought and did not say. */
  reasoning?: string;
  tool_calls?: ToolCall[];
  /** Entries in a list of calls that could not be read as calls. */
  unread_calls?: unknown[];
  tool_call_id?: string;
  is_error?: true;
  /** A message's fields that no format knows are kept. */
  [field: string]: unknown;
}

export const isUser = ({ role }: Turn): boolean => role === "user";
export const isAssistant = ({ role }: Turn): boolean => role === "assistant";

/** The turns, or just the text if they are one plain turn by `speaker`. */
export function plainly(turns: Turn[], speaker: string): Turn[] | string {
  const [{ role, content, ...others } = {} as Turn] = turns;
  const isLone = turns.length === 1 && role === speaker && Object.keys(others).length === 0;
  return isLone && !Array.isArray(content) ? (content ?? "") : turns;
}

const TURN_FIELDS = `role content name reasoning tool_calls unread_calls tool_call_id is_error
  citations annotations`.split(/\s+/);

/** The values of a turn's fields that no format knows. */
export function otherFields(turn: Turn): unknown[] {
  return Object.entries(turn).flatMap(([name, value]) =>
    TURN_FIELDS.includes(name) ? [] : [value],
  );
}

export function written(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

export const asWord = (value: unknown): string => (value == null ? "" : written(value));

export function toolCall(id: unknown, name: unknown, input: unknown): ToolCall {
  return {
    id: asWord(id),
    type: "function",
    function: { name: asWord(name), arguments: written(input ?? {}) },
  };
}

export function isTextPart(part: unknown): part is { text: string } {
  if (!isRecord(part) || typeof part.text !== "string") return false;
  return /^(input_|output_)?text$/.test(asWord(part.type)) || Object.keys(part).length === 1;
}

function resultContent(result: unknown): Turn["content"] {
  const parts = [result].flat();
  if (parts.length > 0 && parts.every(isTextPart)) return parts.map(({ text }) => text).join("\n");
  if (typeof result === "string") return result;
  // A result can be any data, so a field such as `type: "video"` need not mean an attachment.
  const hasAttachment = separateAttachments(result, parts.some(isTextPart)).attachments.length > 0;
  return hasAttachment ? parts : asWord(result);
}

export function toolResult(id: unknown, result: unknown, failed = false): Turn {
  return {
    role: "tool",
    content: resultContent(result),
    ...(asWord(id) !== "" && { tool_call_id: asWord(id) }),
    ...(failed && { is_error: true }),
  };
}

/** A turn's words. A part that is no text, attachment or cited source counts too, as JSON. */
export function textOf({ content }: Turn): string {
  if (!Array.isArray(content)) return content ?? "";
  const words = (part: unknown): string => {
    if (isTextPart(part)) return part.text;
    if (isRecord(part) && /^source(-|$)/.test(asWord(part.type))) return "";
    const { text, attachments } = separateAttachments(part, true);
    return text === "(image)" || attachments.some(({ url }) => !url) ? "" : written(text);
  };
  return content.map(words).join("");
}
