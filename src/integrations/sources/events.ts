import { Label } from "../../api/common.ts";
import type { KindOptions, Redaction, SourceKindName } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import { sha256 } from "../../core/hash.ts";
import { tooMany } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { isRecord } from "../../core/values.ts";
import { readTurns } from "../../subject/conversation/read.ts";
import { textOf } from "../../subject/conversation/turn.ts";
import { type Scalars, unpackedExactly } from "../json.ts";
import { MARK, type Redact, redactor } from "../redaction.ts";
import { type Identity, type Ignored, type Shaped, unshapeable } from "./contract.ts";
import { SOURCE_KINDS } from "./registry.ts";

const LONGEST_TYPE = 200;

/** What reading a payload needs to know about its source. */
export interface Reader extends KindOptions {
  kind: SourceKindName;
  redact?: Redaction;
}

/** One event of a delivery, redacted and so fit to be stored. */
export interface Arrival extends Identity {
  id: string;
  /** Absent when the event is of a type that is not judged. */
  payload?: unknown;
  /** In place of a payload: why the event is not judged. */
  ignored?: string;
  /** In place of a payload: the Failed evaluation whose subject is to be judged again. */
  replays?: string;
}

/** An event as a subject. `metadata` is everything that a filter may look at. */
export interface ShapedArrival extends Shaped {
  subjectId: string;
  ids: Scalars;
}

/** A digest stands in for an id that is too long, or holds control characters. */
export function usableId(id: string): Promise<string> | string {
  return Label.safeParse(id).success ? id : sha256(id);
}

/**
 * The payload, redacted. Text that is not JSON has no fields to find, so it is dropped if any field
 * is to be hidden.
 */
function storable(payload: unknown, reader: Reader, redact: Redact): unknown {
  if (typeof payload === "string" && reader.redact?.fields?.length) return "";
  try {
    return redact(payload);
  } catch (error) {
    if (error instanceof AssayError) return "";
    throw error;
  }
}

function typeNotJudged(type: string | undefined, reader: Reader): string | undefined {
  const { events, options } = SOURCE_KINDS[reader.kind];
  const judged = reader.events ?? events;
  if (type === undefined || !judged || judged.includes(type)) return undefined;
  const next = options.includes("events")
    ? `To judge it too, add it to the source's "events".`
    : "The platform need not send it.";
  return `This event's type is not among those that the source judges (${judged.join(", ").slice(0, LONGEST_TYPE)}). ${next}`;
}

/** Splits a verified body into events. It refuses only too many of them. */
export function readArrivals(body: string, headers: Headers, reader: Reader): Promise<Arrival[]> {
  const kind = SOURCE_KINDS[reader.kind];
  const redact = redactor(reader.redact);
  const whole = unpackedExactly(body);
  const events = kind.split?.(whole) ?? [whole];
  if (events.length > LIMITS.eventsPerRequest) throw tooMany(LIMITS.eventsPerRequest, "events");
  return Promise.all(
    events.map(async (raw) => {
      const identity = kind.identify(raw, headers, reader);
      const { type, subjectId } = identity;
      const ignored = typeNotJudged(type, reader);
      const payload = ignored ? undefined : storable(raw, reader, redact);
      return {
        ...identity,
        id: await usableId(
          identity.id ?? (await sha256(kind.split ? JSON.stringify(payload) : body)),
        ),
        type: type?.slice(0, LONGEST_TYPE),
        subjectId: subjectId && (await usableId(subjectId)),
        payload,
        ignored,
      };
    }),
  );
}

function isAllRedacted(subject: Shaped["subject"]): boolean {
  const judged = subject.output ?? subject.messages ?? subject.text;
  const turns = readTurns(judged)?.filter(({ role }) => role === "assistant");
  const said = turns ? turns.map(textOf).filter(Boolean) : [judged];
  return said.length > 0 && said.every((part) => part === MARK);
}

/** Throws `payload_not_shaped` when there is no subject, and should have been. */
export async function shapeArrival(
  arrival: Arrival,
  reader: Reader,
): Promise<ShapedArrival | Ignored> {
  const kind = SOURCE_KINDS[reader.kind];
  if (arrival.ignored) return { ignored: arrival.ignored };
  if (!isRecord(arrival.payload) && !Array.isArray(arrival.payload)) {
    throw unshapeable(
      "The body is not a JSON object, or is too deep or has too many values.",
      "Have the sender post JSON, with Content-Encoding: gzip if it is compressed.",
    );
  }
  const payload = (await kind.complete?.(arrival.payload, arrival, reader)) ?? arrival.payload;
  // Redacts again, since content may have been fetched, or the rules changed, since storing.
  const redact = redactor(reader.redact);
  const shaped = kind.shape(kind.redact?.(payload, redact) ?? redact(payload), reader);
  if ("ignored" in shaped) return shaped;
  const subject = redact(shaped.subject);
  if (reader.redact && isAllRedacted(subject)) {
    throw unshapeable(
      "Redaction left nothing of the output to judge.",
      "Narrow the source's redacted fields or patterns. What they hid was not kept.",
    );
  }
  return {
    subject,
    metadata: redact(shaped.metadata),
    subjectId: await subjectIdOf(arrival, reader),
    ids: { ...arrival.ids, ...shaped.ids },
    agentFailure: shaped.agentFailure,
    isChore: shaped.isChore,
  };
}

/** A mapping that was corrected after the event came can still find its id. */
export async function subjectIdOf(arrival: Arrival, reader: Reader): Promise<string> {
  return usableId(
    arrival.subjectId ??
      SOURCE_KINDS[reader.kind].identify(arrival.payload, new Headers(), reader).subjectId ??
      arrival.id,
  );
}
