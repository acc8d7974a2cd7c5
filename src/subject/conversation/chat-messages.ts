// Converts turns to the messages that a chat-completions server takes.
import { defined, isRecord } from "../../core/values.ts";
import { separateAttachments } from "../attachments.ts";
import type { SubjectFile } from "../content.ts";
import { type Fields, first } from "./parts.ts";
import { isTextPart, type Turn, written } from "./turn.ts";

const imagePart = (url: string): Fields => ({ type: "image_url", image_url: { url } });

/** An attachment that cannot be converted is sent as it came, for the server to take or refuse. */
function chatParts(part: unknown): unknown[] {
  if (isTextPart(part)) return [{ type: "text", text: part.text }];
  const { text, attachments } = separateAttachments(part, true);
  if (isRecord(part) && (part.type === "image_url" || attachments.some(({ url }) => !url)))
    return [part];
  const images = attachments.flatMap(({ url }) => (url ? imagePart(url) : []));
  return text === "(image)" ? images : [{ type: "text", text: written(text) }, ...images];
}

function filePart({ name, mediaType, text, base64 }: SubjectFile): Fields {
  if (base64 !== undefined) return imagePart(`data:${mediaType};base64,${base64}`);
  return { type: "text", text: name ? `${name}:\n${text}` : text };
}

/** `files` join the last user turn. Calls without ids get ids, since a result must name one. */
export function chatMessages(turns: Turn[], files: SubjectFile[] = []): Fields[] {
  const asking = turns.findLast(({ role }) => role === "user");
  let unnamed: string[] = [];
  return turns.map((turn, at) => {
    const { role, name, content, tool_calls: given, tool_call_id } = turn;
    const attached = turn === asking ? files.map(filePart) : [];
    const parts = typeof content === "string" ? [{ text: content }] : (content ?? []);
    const isPlain = !Array.isArray(content) && attached.length === 0;
    const tool_calls = given?.map((call, nth) => ({ ...call, id: call.id || `call_${at}_${nth}` }));
    if (tool_calls) unnamed = tool_calls.map(({ id }) => id);
    return defined({
      role,
      name: role === "tool" ? undefined : name,
      content: isPlain
        ? (content ?? (given ? null : ""))
        : [...parts.flatMap(chatParts), ...attached],
      tool_calls,
      tool_call_id: role === "tool" ? (tool_call_id ?? unnamed.shift()) : undefined,
    });
  });
}

/** A tool's definition in any format, as a chat-completions one. */
export function chatTool(tool: unknown): unknown {
  if (!isRecord(tool) || typeof tool.name !== "string") return tool;
  const { name, description } = tool;
  const parameters = first(tool, ["parameters", "input_schema", "inputSchema"]);
  return { type: "function", function: defined({ name, description, parameters }) };
}
