import { at, listAt, scalarsOf, textAt } from "../json.ts";
import type { SourceKind } from "./contract.ts";
import { MINUTE_MS, verifyHmac, verifyToken } from "./signatures.ts";
import { callSubject, transcriptTurns } from "./transcripts.ts";

// Vapi's timestamp has no stated unit. This is the year 5138 in seconds, and 1973 in milliseconds.
const LARGEST_SECONDS = 1e11;

function messageOf(entry: unknown): unknown {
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
    const ids = scalarsOf({ agentId: textAt(payload, "message.call.assistantId") });
    return { id: subjectId && `${type}:${subjectId}`, type, subjectId, ids };
  },

  shape(payload) {
    const artifact = at(payload, "message.artifact");
    const found = callSubject(transcriptTurns(listAt(artifact, "messages").map(messageOf)), {
      list: at(artifact, "messages"),
      transcript: at(artifact, "transcript"),
    });
    const ended = scalarsOf({ endedReason: at(payload, "message.endedReason") });
    const own = scalarsOf(at(payload, "message.call.metadata"));
    return "ignored" in found ? found : { ...found, metadata: { ...ended, ...own } };
  },
};
