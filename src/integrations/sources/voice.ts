import { at, listAt, type Scalars, scalarsOf, textAt } from "../json.ts";
import {
  type Identity,
  type Ignored,
  type Shaped,
  type SourceKind,
  unshapeable,
} from "./contract.ts";
import { headerPart, MINUTE_MS, verifyHmac, verifyToken } from "./signatures.ts";
import { transcriptTurns } from "./transcripts.ts";

// The voice platforms. Each sends a call's transcript, in fields of its own.

function callIdentity(type?: string, subjectId?: string, agentId?: string): Identity {
  return { id: subjectId && `${type}:${subjectId}`, type, subjectId, ids: scalarsOf({ agentId }) };
}

/**
 * The subject for a call: its turns, or else its plain transcript. A call in which nobody spoke
 * is ignored, while one with neither field is not understood.
 */
function shapeCall(
  messages: unknown[],
  { list, transcript }: { list: unknown; transcript?: unknown },
  metadata: Scalars,
): Shaped | Ignored {
  const turns = transcriptTurns(messages);
  if (turns.some(({ role }) => role !== "system"))
    return { subject: { messages: turns }, metadata };
  if (typeof transcript === "string" && transcript !== "")
    return { subject: { text: transcript }, metadata };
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

function elevenlabsMessages(entry: unknown): unknown[] {
  const tool_calls = listAt(entry, "tool_calls").map((call) => ({
    id: at(call, "request_id"),
    name: at(call, "tool_name"),
    arguments: at(call, "params_as_json"),
  }));
  const results = listAt(entry, "tool_results").map((result) => ({
    role: "tool",
    tool_call_id: at(result, "request_id"),
    content: at(result, "result_value"),
    is_error: at(result, "is_error"),
  }));
  return [
    { role: at(entry, "role") ?? "user", content: at(entry, "message"), tool_calls },
    ...results,
  ];
}

export const elevenlabs: SourceKind = {
  options: [],
  events: ["post_call_transcription"],

  verify(delivery, secret) {
    const seconds = headerPart(delivery, "elevenlabs-signature", "t");
    return verifyHmac(secret, {
      parts: [`${seconds}.`, delivery.body],
      signature: headerPart(delivery, "elevenlabs-signature", "v0"),
      time: { sentAt: Number(seconds) * 1000, windowMs: 30 * MINUTE_MS },
    });
  },

  identify(payload) {
    const type = textAt(payload, "type");
    const subjectId = textAt(payload, "data.conversation_id");
    return callIdentity(type, subjectId, textAt(payload, "data.agent_id"));
  },

  shape(payload) {
    const messages = listAt(payload, "data.transcript").flatMap(elevenlabsMessages);
    const metadata = scalarsOf({ status: at(payload, "data.status") });
    return shapeCall(messages, { list: at(payload, "data.transcript") }, metadata);
  },
};

const TURN_LISTS = ["transcript_with_tool_calls", "message_with_tool_calls", "transcript_object"];

function retellMessage(entry: unknown): unknown {
  const {
    role = "user",
    content,
    tool_call_id,
    name,
    arguments: input,
    successful,
  } = Object(entry);
  if (role === "tool_call_result")
    return { role: "tool", tool_call_id, content, is_error: successful === false };
  if (role !== "tool_call_invocation") return { role, content };
  return { role: "assistant", tool_calls: [{ id: tool_call_id, name, arguments: input }] };
}

export const retell: SourceKind = {
  options: ["events"],
  // call_analyzed repeats the transcript, and would judge each call twice.
  events: ["call_ended", "chat_ended"],

  verify(delivery, secret) {
    const milliseconds = headerPart(delivery, "x-retell-signature", "v");
    return verifyHmac(secret, {
      parts: [delivery.body, milliseconds],
      signature: headerPart(delivery, "x-retell-signature", "d"),
      time: { sentAt: Number(milliseconds), windowMs: 5 * MINUTE_MS },
    });
  },

  identify(payload) {
    const type = textAt(payload, "event");
    const call = at(payload, "call") ?? at(payload, "chat");
    const subjectId = textAt(call, "call_id") ?? textAt(call, "chat_id");
    return callIdentity(type, subjectId, textAt(call, "agent_id"));
  },

  shape(payload) {
    const call = at(payload, "call") ?? at(payload, "chat");
    const lists = TURN_LISTS.map((name) => at(call, name)).filter(Array.isArray);
    const list = lists.find((entries) => entries.length > 0) ?? lists[0];
    const recorded = { list, transcript: at(call, "transcript") };
    const ended = scalarsOf({ endedReason: at(call, "disconnection_reason") });
    const own = scalarsOf(at(call, "metadata"));
    return shapeCall(list?.map(retellMessage) ?? [], recorded, { ...ended, ...own });
  },
};

// Vapi's timestamp has no stated unit. This is the year 5138 in seconds, and 1973 in milliseconds.
const LARGEST_SECONDS = 1e11;

function vapiMessage(entry: unknown): unknown {
  const { role = "user", message, toolCallId, result, error } = Object(entry);
  if ((result ?? error) !== undefined) {
    return { role: "tool", toolCallId, content: result ?? error, is_error: Boolean(error) };
  }
  const toolCalls = listAt(entry, "toolCalls");
  return { role: toolCalls.length > 0 ? "assistant" : role, content: message, toolCalls };
}

export const vapi: SourceKind = {
  options: [],
  events: ["end-of-call-report"],

  verify(delivery, secret) {
    const signature = delivery.headers.get("x-signature");
    if (signature === null) return verifyToken(delivery, secret);
    const timestamp = delivery.headers.get("x-timestamp") ?? "";
    const time = Number(timestamp);
    return verifyHmac(secret, {
      parts: [`${timestamp}.`, delivery.body],
      signature,
      time: { sentAt: time < LARGEST_SECONDS ? time * 1000 : time, windowMs: 5 * MINUTE_MS },
    });
  },

  identify(payload) {
    const type = textAt(payload, "message.type");
    const subjectId = textAt(payload, "message.call.id");
    return callIdentity(type, subjectId, textAt(payload, "message.call.assistantId"));
  },

  shape(payload) {
    const artifact = at(payload, "message.artifact");
    const recorded = { list: at(artifact, "messages"), transcript: at(artifact, "transcript") };
    const ended = scalarsOf({ endedReason: at(payload, "message.endedReason") });
    const own = scalarsOf(at(payload, "message.call.metadata"));
    return shapeCall(listAt(artifact, "messages").map(vapiMessage), recorded, { ...ended, ...own });
  },
};
