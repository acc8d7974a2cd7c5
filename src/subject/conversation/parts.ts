// The parts of a message, as OpenAI, Anthropic, Gemini, Bedrock, the AI SDK, LangChain and
// OpenTelemetry write them. A Responses item that is no message is read as one part.
import { isRecord } from "../../core/values.ts";
import { asWord, type ToolCall, type Turn, toolCall, toolResult } from "./turn.ts";

export type Fields = Record<string, unknown>;

export type Piece =
  | { text: string }
  | { reasoning: string }
  | { call: ToolCall }
  | { result: Turn }
  | { unreadCall: unknown }
  | { other: unknown };

const TEXT = /^((input|output)_)?text$|^refusal$/;
const REASONING = /^(redacted[_-])?(thinking|reasoning)([_-](text|content))?$/;
const CALL = /(^|_)tool[_-](use|call)$|^function(_call)?$|^mcp_approval_request$/;
const RESULT = /(^|_)tool[_-](result|error|call_response)$|_call_(output|result)$/;
/** A tool that the provider runs itself, such as `web_search_call`. */
const HOSTED_CALL = /^(\w+)_call$/;
const HOSTED_BOOKKEEPING = ["type", "id", "call_id", "status", "name", "server_label"];
const HOSTED_RESULTS = ["error", "output", "outputs", "results", "result"];

/** All that the AI SDK's traces keep of a call that was invalid or denied. */
const REFUSED_BY_AI_SDK = /^"?AI_\w+Error\b|^\{"denied":true\b/;

const ID = ["call_id", "callId", "toolCallId", "tool_call_id", "tool_use_id", "toolUseId", "id"];
const NAME = ["name", "toolName", "tool_name", "tool"];
const ARGUMENTS = [
  "arguments",
  "args",
  "input",
  "parameters",
  "tool_input",
  "toolInput",
  "tool_kwargs",
];

export function first(fields: Fields, names: string[]): unknown {
  return names.map((name) => fields[name]).find((value) => value != null);
}

export function without(fields: Fields, names: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

export function isEmpty(value: unknown): boolean {
  return value == null || (typeof value === "object" && Object.keys(value).length === 0);
}

function firstRecord(fields: Fields, names: string[]): Fields | undefined {
  return names.map((name) => fields[name]).find(isRecord);
}

/** A call's name and arguments, wherever its format keeps them. */
export function callFields(call: Fields): { name: unknown; arguments: unknown } {
  const holder = firstRecord(call, ["function", "custom"]) ?? call;
  return { name: first(holder, NAME), arguments: first(holder, ARGUMENTS) };
}

export function readCall(call: Fields): ToolCall | undefined {
  const { name, arguments: input } = callFields(call);
  return typeof name === "string" ? toolCall(first(call, ID), name, input) : undefined;
}

export function callPiece(given: unknown): Piece {
  const call = isRecord(given) && readCall(given);
  return call ? { call } : { unreadCall: given };
}

export function saysFailed({ is_error, isError, failed, status }: Fields): boolean {
  return [is_error, isError, failed].includes(true) || status === "error" || status === "failed";
}

/** Anthropic's search results and citations carry kilobytes that only Anthropic can read. */
export function withoutEncrypted(item: unknown): unknown {
  return isRecord(item) ? without(item, ["encrypted_content", "encrypted_index"]) : item;
}

function readResult(part: Fields): Turn {
  const given = first(part, ["error", "content", "output", "result", "response"]);
  // The AI SDK wraps a result as `{type, value}`, and Bedrock wraps JSON as `[{json}]`.
  const kind = isRecord(given) && Object.keys(given).length === 2 ? asWord(given.type) : "";
  const isWrapped =
    isRecord(given) && "value" in given && /^(error-)?(text|json|content)$/.test(kind);
  const [lone] = Array.isArray(given) && given.length === 1 ? given : [];
  const bare = Array.isArray(given) ? given.map(withoutEncrypted) : given;
  const value = isWrapped ? given.value : isRecord(lone) && "json" in lone ? lone.json : bare;
  const failed =
    saysFailed(part) ||
    part.error != null ||
    (isRecord(part.response) && part.response.error != null) ||
    (isWrapped && kind.startsWith("error")) ||
    (isRecord(given) && given.type === "execution-denied") ||
    (part.type === "tool_call_response" && REFUSED_BY_AI_SDK.test(asWord(given)));
  const name = first(part, NAME);
  return {
    ...toolResult(first(part, ID), value, failed),
    ...(typeof name === "string" && { name }),
  };
}

/** A part that holds a call and, once that has ended, its result. */
function callWithResult(call: ToolCall, result: unknown, failed: boolean): Piece[] {
  const ended = result != null || failed;
  return ended ? [{ call }, { result: toolResult(call.id, result, failed) }] : [{ call }];
}

/** A tool part of the AI SDK's UI messages, which names its tool in `type` or in `toolName`. */
export function invocationPieces(part: Fields): Piece[] {
  const name = part.toolName ?? asWord(part.type).replace(/^tool-/, "");
  const call = toolCall(part.toolCallId, name, first(part, [...ARGUMENTS, "rawInput"]));
  const failed = part.state === "output-error" || part.state === "output-denied";
  return callWithResult(call, first(part, ["errorText", "output", "result"]), failed);
}

function hostedPieces(part: Fields, tool: string): Piece[] {
  if (tool === "image_generation" && typeof part.result === "string") {
    return [{ other: { type: "image", image: part.result } }];
  }
  const input = part.arguments ?? without(part, [...HOSTED_BOOKKEEPING, ...HOSTED_RESULTS]);
  const call = toolCall(first(part, ID), part.name ?? tool, input);
  return callWithResult(call, first(part, HOSTED_RESULTS), saysFailed(part) || part.error != null);
}

/** The words of some reasoning, without its signature or its encrypted form. */
export function thoughtIn(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(thoughtIn).filter(Boolean).join("\n\n");
  if (!isRecord(value)) return "";
  const fields = ["thinking", "reasoning", "reasoningText", "text", "content", "summary"];
  return fields.map((name) => thoughtIn(value[name])).find(Boolean) ?? "";
}

/** Gemini and Bedrock give a part no type, and name its kind in its one field. */
function untypedPieces(given: Fields): Piece[] | undefined {
  // Google's Python SDK also writes the fields of every other kind, as null.
  const part = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  if (typeof part.text === "string" && part.thought === true) return [{ reasoning: part.text }];
  const isText = Object.keys(part).every((name) => /^(text|thought(_?signature)?)$/i.test(name));
  if (typeof part.text === "string" && isText) return [{ text: part.text }];
  if (part.reasoningContent) return [{ reasoning: thoughtIn(part.reasoningContent) }];
  const result = firstRecord(part, ["functionResponse", "function_response", "toolResult"]);
  if (result) return [{ result: readResult(result) }];
  const call = readCall(firstRecord(part, ["functionCall", "function_call", "toolUse"]) ?? {});
  return call && [{ call }];
}

function typedPieces(part: Fields, type: string): Piece[] | undefined {
  if (TEXT.test(type)) {
    const text = first(part, ["text", "content", "refusal"]);
    return typeof text === "string" ? [{ text }] : undefined;
  }
  if (REASONING.test(type)) return [{ reasoning: thoughtIn(part) }];
  if (/^(step-start|tool[_-]approval[_-](request|response))$/.test(type)) return [];
  if (isRecord(part.toolInvocation)) return invocationPieces(part.toolInvocation);
  if (/^tool-|^dynamic-tool$/.test(type) && "state" in part) return invocationPieces(part);
  if (RESULT.test(type)) return [{ result: readResult(part) }];
  if (CALL.test(type)) return [callPiece(part)];
  const [, tool] = HOSTED_CALL.exec(type) ?? [];
  return tool && first(part, ID) != null ? hostedPieces(part, tool) : undefined;
}

export function piecesOf(part: unknown): Piece[] {
  if (typeof part === "string") return [{ text: part }];
  if (!isRecord(part)) return [{ other: part }];
  const type = part.type ?? part.block_type;
  const pieces = typeof type === "string" ? typedPieces(part, type) : untypedPieces(part);
  return pieces ?? [{ other: part }];
}
