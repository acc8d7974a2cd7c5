import { LRUCache } from "lru-cache";
import type { Receipt, SourceTrial } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import type { Parcel } from "../../engine/traffic.ts";
import { expandedBody } from "../../integrations/bytes.ts";
import { hasValidIds, type Span, spansOf } from "../../integrations/otlp/span.ts";
import type { Rejection } from "../../integrations/otlp/transport.ts";
import type { Session } from "../../integrations/sessions.ts";
import type { Delivery, Verification } from "../../integrations/sources/contract.ts";
import { type Arrival, readArrivals } from "../../integrations/sources/events.ts";
import { SOURCE_KINDS } from "../../integrations/sources/registry.ts";
import { requireSource, type SourceRow, traceSources } from "../../store/sources.ts";
import { shapeInline } from "../../subject/shape.ts";
import { openSecrets } from "../integration-settings.ts";
import { eventParcel, traceParcels, unpack } from "./parcels.ts";
import { deliveryErrorOf, readerOf, triage } from "./triage.ts";

const REFUSALS = {
  invalid: {
    code: "signature_invalid",
    message: "The delivery's signature or secret is missing or wrong.",
    hint: "Check that the platform and the source have the same secret, and that nothing on the way rewrites the body.",
  },
  stale: {
    code: "timestamp_stale",
    message: "The delivery's timestamp is too far from now.",
    hint: "Sign each attempt afresh, and check the sender's clock.",
  },
};

// Anyone can send a bad signature, so an inbox is told of one refusal in ten seconds at most.
const recentlyRefused = new LRUCache<string, true>({ max: 1000, ttl: 10_000 });

/** Verifies, redacts and stores. Shaping, fetching and judging all come after the reply. */
export async function receiveHook(ctx: Context, name: string, request: Request): Promise<Receipt> {
  const source = await requireSource(ctx, name);
  const inbox = ctx.traffic.inbox(source.id);
  const { headers } = request;
  const body = await request.bytes();
  const verification = await verify(ctx, source, { url: new URL(request.url), headers, body });
  if (verification !== "valid") {
    const refusal = REFUSALS[verification];
    if (!recentlyRefused.has(source.id)) {
      recentlyRefused.set(source.id, true);
      ctx.waitUntil(inbox.noteRefusal(refusal.message));
    }
    throw new AssayError(401, refusal);
  }
  const reader = { ...source.config, kind: source.kind };
  const text = new TextDecoder().decode(await expandedBody(body, headers));
  const arrivals = await readArrivals(text, headers, reader);
  const { received, duplicates } = await inbox.accept(source.id, arrivals.map(eventParcel));
  return { received, duplicates };
}

async function verify(ctx: Context, source: SourceRow, delivery: Delivery): Promise<Verification> {
  const { secret, previousSecret } = await openSecrets(ctx, source);
  const results = await Promise.all(
    [secret, previousSecret].map(
      (one) => one && SOURCE_KINDS[source.kind].verify?.(delivery, one, source.config),
    ),
  );
  return results.includes("valid") ? "valid" : results.includes("stale") ? "stale" : "invalid";
}

/** Stores spans for the source that is named, or else for every otlp source. */
export async function receiveSpans(
  ctx: Context,
  spans: Span[],
  sourceName?: string,
): Promise<Rejection | null> {
  const sources = sourceName ? [await namedSource(ctx, sourceName)] : await traceSources(ctx);
  if (sources.length === 0 && spans.length > 0) {
    const errorMessage =
      "No source takes traces. Make one: assay sources create NAME --kind otlp --rubric REF";
    return { rejectedSpans: spans.length, errorMessage };
  }
  const usable = spans.filter(hasValidIds);
  await Promise.all(
    sources.map(async (source) =>
      ctx.traffic.inbox(source.id).accept(source.id, await traceParcels(source, usable)),
    ),
  );
  if (usable.length === spans.length) return null;
  const errorMessage = "A span needs a traceId of 32 hex digits and a spanId of 16.";
  return { rejectedSpans: spans.length - usable.length, errorMessage };
}

async function namedSource(ctx: Context, name: string): Promise<SourceRow> {
  const source = await requireSource(ctx, name);
  if (source.kind === "otlp") return source;
  throw new AssayError(400, {
    code: "source_takes_no_traces",
    message: `Source "${name}" is of the kind ${source.kind}.`,
    hint: "Name a source of the kind otlp.",
  });
}

type Item = SourceTrial["items"][number];

/** Shows the subjects that a payload would give. It needs no signature, and stores nothing. */
export async function trySource(
  ctx: Context,
  name: string,
  payload: unknown,
): Promise<SourceTrial> {
  const source = await requireSource(ctx, name);
  const items: Item[] = [];
  for (const arrival of await arrivalsIn(ctx, source, payload)) {
    items.push(await tryArrival(ctx, source, arrival));
  }
  return { items };
}

async function arrivalsIn(ctx: Context, source: SourceRow, payload: unknown): Promise<Arrival[]> {
  if (source.kind !== "otlp") {
    return readArrivals(JSON.stringify(payload), new Headers(), await readerOf(ctx, source));
  }
  const parcels = await traceParcels(source, spansOf(payload));
  const arrivalOf = ({ id, parts }: Parcel): Arrival =>
    unpack(source.kind, id, Object.values(parts));
  const together = Map.groupBy(parcels, (parcel) => parcel.trace.sessionId ?? parcel);
  return [...together].map(([shared, members]): Arrival | Session => {
    if (typeof shared !== "string") return arrivalOf(shared);
    const traces = members
      .sort((a, b) => a.trace.beganAt - b.trace.beganAt || a.id.localeCompare(b.id))
      .map((parcel) => ({ id: parcel.id, read: async () => arrivalOf(parcel) }));
    return { id: shared, subjectId: shared, traces };
  });
}

async function tryArrival(ctx: Context, source: SourceRow, arrival: Arrival): Promise<Item> {
  const event = {
    id: arrival.id,
    type: arrival.type ?? null,
    subjectId: arrival.subjectId ?? null,
  };
  try {
    const found = await triage(ctx, source, arrival, { shapeAlways: true });
    const { status, subjectId = event.subjectId, subject = null, metadata } = found;
    if (subject) shapeInline(subject);
    const rubrics = found.status === "Sampled" ? found.rubrics.map(({ ref }) => ref) : [];
    return { ...event, subjectId, status, subject, metadata, rubrics, error: found.error ?? null };
  } catch (fault) {
    const error = deliveryErrorOf(fault);
    if (!error) throw fault;
    return { ...event, status: "Failed", subject: null, metadata: {}, rubrics: [], error };
  }
}
