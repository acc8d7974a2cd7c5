import { structureOf } from "../../core/json.ts";
import { isRecord } from "../../core/values.ts";
import { roleOf, withRole } from "./dialects.ts";
import {
  callPiece,
  type Fields,
  first,
  invocationPieces,
  isEmpty,
  type Piece,
  piecesOf,
  saysFailed,
  thoughtIn,
  without,
  withoutEncrypted,
} from "./parts.ts";
import { splitThinking } from "./thinking.ts";
import { asWord, isTextPart, type Turn, toolResult } from "./turn.ts";

const THOUGHTS = [
  "reasoning",
  "reasoning_content",
  "thinking",
  "reasoning_details",
  "thinking_blocks",
];
const CALLS = ["tool_calls", "toolCalls", "function_call"];
/** Open models write a call between tags. */
const TAGGED_CALL = /<tool_call>((?:(?!<tool_call>)[\s\S])*?)<\/tool_call>/;
/** Items of the Responses API and LangGraph that nobody said and that do nothing. */
const NOTICE = /^(mcp_(list_tools|approval_response)|item_reference|compaction|remove)$/;
const RESULT_ID = ["tool_call_id", "toolCallId"];
/** The fields that may hold what a message says or does. */
export const BODY = [
  "content",
  "parts",
  "refusal",
  "audio",
  "toolInvocations",
  ...CALLS,
  ...THOUGHTS,
];
/** Fields that providers and frameworks add to a message. Dropped, as empty fields are. */
const BOOKKEEPING =
  `id type status index model usage stop_reason stop_sequence finish_reason example
  response_metadata usage_metadata providerOptions providerMetadata providerData cache_control
  provider_specific_fields extra_content __openai_role__`.split(/\s+/);
const READ = [
  "role",
  "name",
  "experimental_attachments",
  "is_error",
  "isError",
  ...RESULT_ID,
  ...BODY,
  ...BOOKKEEPING,
];

const listOf = (value: unknown): unknown[] => [value ?? []].flat();

/** The AI SDK's older messages repeat their parts as `content`. */
function partsOf({ content, parts, experimental_attachments: attached }: Fields): unknown[] {
  const files = listOf(attached)
    .filter(isRecord)
    .map(({ url, contentType }) => ({ type: "file", url, mediaType: contentType }));
  return [...(listOf(parts).length > 0 ? listOf(parts) : listOf(content)), ...files];
}

function withCallsApart(text: string): Piece[] {
  const runs = text.split(TAGGED_CALL);
  if (runs.length === 1) return [{ text }];
  // Splitting on a group leaves the calls at the odd positions.
  return runs.flatMap((run, at): Piece[] => {
    if (at % 2 === 0) return [{ text: run.trim() }];
    const calls = listOf(structureOf(run)).map(callPiece);
    return calls.some((piece) => "unreadCall" in piece) ? [{ text: run }, ...calls] : calls;
  });
}

function withTagsApart(piece: Piece): Piece[] {
  if (!("text" in piece)) return [piece];
  const { thoughts, said } = splitThinking(piece.text);
  return [...thoughts.map((reasoning) => ({ reasoning })), ...withCallsApart(said)];
}

function citationsIn(message: Fields): unknown[] {
  const parts = partsOf(message).filter(isTextPart).filter(isRecord);
  return parts.flatMap((part) => listOf(first(part, ["citations", "annotations"])));
}

function assistantPieces(message: Fields): Piece[] {
  const audio = listOf(message.audio)
    .filter(isRecord)
    .flatMap((sound) => [...listOf(sound.transcript), { ...sound, type: "audio" }]);
  const inParts = [...partsOf(message), ...listOf(message.refusal), ...audio].flatMap(piecesOf);
  const beside = [
    ...CALLS.flatMap((name) => listOf(structureOf(message[name] || undefined))).map((given) => [
      callPiece(given),
    ]),
    ...listOf(message.toolInvocations).filter(isRecord).map(invocationPieces),
  ];
  // LangChain and the AI SDK list a call both among the parts and beside them.
  const ids = new Set(inParts.flatMap((piece) => ("call" in piece && piece.call.id) || []));
  const isNew = ([piece]: Piece[]): boolean =>
    !(piece && "call" in piece && ids.has(piece.call.id));
  const hasThoughts = inParts.some((piece) => "reasoning" in piece);
  const reasoning = THOUGHTS.map((name) => thoughtIn(message[name])).find(Boolean) ?? "";
  return [
    ...(hasThoughts ? [] : [{ reasoning }]),
    ...inParts.flatMap(withTagsApart),
    ...beside.filter(isNew).flat(),
  ];
}

/** The pieces of a message that is not the assistant's. A user's may carry a tool's result. */
function otherPieces(message: Fields): Piece[] {
  return partsOf(message).flatMap((part): Piece[] => {
    const pieces = piecesOf(part);
    return pieces.every((piece) => "text" in piece || "result" in piece)
      ? pieces
      : [{ other: part }];
  });
}

function toolPieces(message: Fields): Piece[] {
  const pieces = otherPieces(message);
  const isOnlyApproval = pieces.length === 0 && partsOf(message).length > 0;
  if (isOnlyApproval || pieces.some((piece) => "result" in piece)) return pieces;
  const result = message.content ?? message.parts;
  return [{ result: toolResult(first(message, RESULT_ID), result, saysFailed(message)) }];
}

/** Keeps the order: words after a call, and anything after a result, start a new turn. */
function turnsFrom(role: string, pieces: Piece[]): Turn[] {
  const turns: Turn[] = [];
  let open: (Turn & { content: unknown[] }) | undefined;
  for (const piece of pieces) {
    if ("result" in piece) {
      turns.push(piece.result);
      open = undefined;
      continue;
    }
    if (("text" in piece && !piece.text) || ("reasoning" in piece && !piece.reasoning)) continue;
    if (!open || (open.tool_calls && !("call" in piece))) {
      open = { role, content: [] };
      turns.push(open);
    }
    if ("call" in piece) {
      open.tool_calls ??= [];
      open.tool_calls.push(piece.call);
    } else if ("unreadCall" in piece) {
      open.unread_calls ??= [];
      open.unread_calls.push(piece.unreadCall);
    } else if ("reasoning" in piece) {
      open.reasoning = open.reasoning ? `${open.reasoning}\n\n${piece.reasoning}` : piece.reasoning;
    } else open.content.push("text" in piece ? { type: "text", text: piece.text } : piece.other);
  }
  return turns.map(withPlainContent);
}

function withPlainContent(turn: Turn): Turn {
  if (!Array.isArray(turn.content) || turn.content.length > 1) return turn;
  const [lone = null] = turn.content;
  return lone === null || isTextPart(lone) ? { ...turn, content: lone?.text ?? null } : turn;
}

/** An item of the Responses API that has no speaker: a call, a result or reasoning. */
function readItem(item: unknown): Turn[] | undefined {
  if (!isRecord(item)) return undefined;
  const type = asWord(item.type);
  if (NOTICE.test(type) && "id" in item) return [{ role: type, content: [withoutEncrypted(item)] }];
  const isItem = /_call(_output|_result)?$|^(reasoning|mcp_approval_request)$/.test(type);
  const pieces = isItem ? piecesOf(item) : [];
  const isRead =
    pieces.length > 0 && pieces.every((piece) => !("other" in piece && piece.other === item));
  return isRead ? turnsFrom("assistant", pieces) : undefined;
}

/** The turns in one message of any format. Undefined when it does not say who spoke. */
export function readMessage(given: unknown): Turn[] | undefined {
  const message = withRole(given);
  if (!message) return readItem(given);
  const known = roleOf(message.role);
  // In a team of agents the role may be an agent's name, and its calls must not be missed.
  if (!known && !isEmpty(first(message, CALLS))) {
    return readMessage({ name: message.role, ...message, role: "assistant" });
  }
  const role = known ?? message.role;
  const read = role === "assistant" ? assistantPieces : role === "tool" ? toolPieces : otherPieces;
  const silence = { role, content: BODY.some((name) => name in message) ? "" : null };
  const [head = silence, ...rest] = turnsFrom(role, read(message));
  if (head === silence && role === "tool") return [];
  // For any other role, an assistant's fields (calls, reasoning) are kept as unknown fields.
  const unread = role === "assistant" ? [] : BODY.filter((name) => !/^(content|parts)$/.test(name));
  const others = without(
    message,
    READ.filter((name) => !unread.includes(name)),
  );
  const citations = citationsIn(message).map(withoutEncrypted);
  const fields = { name: message.name, citations, ...others };
  const kept = Object.entries(fields).filter(([, one]) => !isEmpty(one));
  return [{ ...head, ...Object.fromEntries(kept) }, ...rest];
}
