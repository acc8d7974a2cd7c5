import { asText } from "../json.ts";
import type { Span } from "./span.ts";

/** Where instrumentations name the conversation. The application's own session comes first. */
export const SESSION_ATTRIBUTES = [
  "session.id",
  "langfuse.session.id",
  "gen_ai.conversation.id",
  "ai.telemetry.metadata.sessionId",
  "traceloop.association.properties.session_id",
  "traceloop.association.properties.thread_id",
  "langfuse.observation.metadata.session_id",
  "langfuse.observation.metadata.thread_id",
];

/** The session that a trace's spans name. An outer span, which ends later, outranks inner ones. */
export function sessionNamedIn(spans: Span[]): { attribute: string; id: string } | undefined {
  const outermostFirst = spans.toSorted((a, b) => b.endedAt - a.endedAt);
  for (const attribute of SESSION_ATTRIBUTES) {
    const id = outermostFirst.map((span) => asText(span.attributes[attribute])).find(Boolean);
    if (id) return { attribute, id };
  }
  return undefined;
}
