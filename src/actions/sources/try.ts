import type { SourceTrial } from "../../api/sources.ts";
import type { Context } from "../../engine/context.ts";
import type { Parcel } from "../../engine/traffic.ts";
import { spansOf } from "../../integrations/otlp/span.ts";
import type { Session } from "../../integrations/sessions.ts";
import { type Arrival, readArrivals } from "../../integrations/sources/events.ts";
import { requireSource, type SourceRow } from "../../store/sources.ts";
import { shapeInline } from "../../subject/shape.ts";
import { traceParcels, unpack } from "./parcels.ts";
import { deliveryErrorOf, readerOf, triage } from "./triage.ts";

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
