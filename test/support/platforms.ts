import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";

export const SECRET = `whsec_${btoa("a secret of thirty-two bytes, ok")}`;
export const OTHER_SECRET = `whsec_${btoa("another of thirty-two bytes, too")}`;

export const hmac = (secret, text) => createHmac("sha256", secret).update(text).digest("hex");

/** Standard Webhooks headers, made by the reference library. */
export function signed(
  id,
  body,
  { secret = SECRET, sentAt = new Date(), prefix = "webhook" } = {},
) {
  return {
    "content-type": "application/json",
    [`${prefix}-id`]: id,
    [`${prefix}-timestamp`]: String(Math.floor(sentAt.getTime() / 1000)),
    [`${prefix}-signature`]: new Webhook(secret).sign(id, sentAt, body),
  };
}

const lookUp = { id: "t1", type: "function", function: { name: "hours", arguments: '{"day":5}' } };

/** One conversation with a tool call, and how each voice platform reports it. */
export const CONVERSATION = [
  { role: "user", content: "Open on Friday?" },
  { role: "assistant", content: null, tool_calls: [lookUp] },
  { role: "tool", content: "9 to 6", tool_call_id: "t1" },
  { role: "assistant", content: "Until six." },
];

export const CALLS = {
  elevenlabs: {
    type: "post_call_transcription",
    data: {
      conversation_id: "c1",
      transcript: [
        { role: "user", message: "Open on Friday?" },
        {
          role: "agent",
          message: null,
          tool_calls: [{ request_id: "t1", tool_name: "hours", params_as_json: '{"day":5}' }],
        },
        {
          role: "agent",
          message: null,
          tool_results: [{ request_id: "t1", result_value: "9 to 6" }],
        },
        { role: "agent", message: "Until six." },
      ],
    },
  },
  retell: {
    event: "call_ended",
    call: {
      call_id: "c1",
      transcript: "User: Open on Friday?\nAgent: Until six.",
      transcript_with_tool_calls: [
        { role: "user", content: "Open on Friday?" },
        { role: "node_transition", new_node_id: "n2" },
        { role: "tool_call_invocation", tool_call_id: "t1", name: "hours", arguments: '{"day":5}' },
        { role: "tool_call_result", tool_call_id: "t1", content: "9 to 6" },
        { role: "agent", content: "Until six." },
      ],
    },
  },
  vapi: {
    message: {
      type: "end-of-call-report",
      call: { id: "c1" },
      artifact: {
        messages: [
          { role: "user", message: "Open on Friday?" },
          { role: "tool_calls", message: "", toolCalls: [lookUp] },
          { role: "tool_call_result", toolCallId: "t1", result: "9 to 6" },
          { role: "bot", message: "Until six." },
        ],
      },
    },
  },
};
