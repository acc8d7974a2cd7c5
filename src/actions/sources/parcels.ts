import type { SourceKindName } from "../../api/sources.ts";
import { sha256 } from "../../core/hash.ts";
import type { Parcel, TraceFacts } from "../../engine/traffic.ts";
import { type Span, sessionNamedIn } from "../../integrations/otlp/span.ts";
import { redactSpan, trimmed } from "../../integrations/otlp/trace.ts";
import { type Redact, redactor } from "../../integrations/redaction.ts";
import { type Arrival, usableId } from "../../integrations/sources/events.ts";
import { REPLAY_PREFIX } from "../../store/history/traffic.ts";
import type { SourceRow } from "../../store/sources.ts";
import { nothingToJudge } from "./triage.ts";

/** Twice the five seconds for which OpenTelemetry's SDKs hold spans back. */
const SETTLE_MS = 10_000;

type TraceParcel = Parcel & { trace: TraceFacts };

const encode = (value: unknown): Uint8Array => new TextEncoder().encode(JSON.stringify(value));

export function eventParcel(arrival: Arrival): Parcel {
  const { id, type, subjectId, ignored } = arrival;
  if (ignored) return { id, type, subjectId, parts: {}, reason: nothingToJudge(ignored) };
  return { id, type, subjectId, parts: { event: encode(arrival) } };
}

/** A replay is queued as a delivery, so that it survives a crash as the first judging did. */
export function replayParcel(failed: { id: string; subjectId: string }): Parcel {
  const id = REPLAY_PREFIX + failed.id;
  const event = encode({ id, replays: failed.id } satisfies Arrival);
  return { id, type: "replay", subjectId: failed.subjectId, parts: { event } };
}

/**
 * The id is read before redaction, which would give many sessions the same one. An id that the
 * source redacts, such as an email address, is kept only as its digest.
 */
async function sessionOf(spans: Span[], redact: Redact): Promise<string | undefined> {
  const named = sessionNamedIn(spans);
  if (!named) return undefined;
  const { attribute, id } = named;
  return redact({ [attribute]: id })[attribute] === id ? usableId(id) : sha256(id);
}

/** One parcel for each trace that the spans belong to. */
export function traceParcels({ config }: SourceRow, spans: Span[]): Promise<TraceParcel[]> {
  const redact = redactor(config.redact);
  const traces = [...Map.groupBy(spans, (span) => span.traceId)];
  return Promise.all(
    traces.map(async ([id, own]) => ({
      id,
      subjectId: id,
      parts: Object.fromEntries(
        own.map((span) => [span.spanId, encode(redactSpan(trimmed(span, config.span), redact))]),
      ),
      trace: {
        rooted: own.some((span) => span.parentId === ""),
        settleMs: config.settleMs ?? SETTLE_MS,
        beganAt: Math.min(...own.map((span) => span.startedAt ?? span.endedAt)),
        sessionId: config.sessionIdleMs === undefined ? undefined : await sessionOf(own, redact),
      },
    })),
  );
}

/** The event or trace that a delivery's parts make up. */
export function unpack(kind: SourceKindName, id: string, parts: Uint8Array[]): Arrival {
  const values = parts.map((part) => JSON.parse(new TextDecoder().decode(part)));
  if (values.length === 0) return { id };
  const isTrace = kind === "otlp" && !id.startsWith(REPLAY_PREFIX);
  return isTrace ? { id, subjectId: id, ids: { traceId: id }, payload: values } : values[0];
}
