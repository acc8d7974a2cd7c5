import type { DeliveryError } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import { canonicalJson } from "../../core/hash.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";
import type { Scalars } from "../json.ts";
import type { Ignored } from "../sources/contract.ts";
import { type Arrival, type Reader, type ShapedArrival, shapeArrival } from "../sources/events.ts";
import { asTurns } from "../state.ts";
import { Transcript } from "./transcript.ts";

/** The lists that a session has once, with the entries of all its runs. */
const GATHERED = ["context", "tools", "files"];

const ONLY_A_TITLE = "This trace only gives the chat a title, and is no turn of it.";
const JUDGE_THE_REST = "To judge the session without that trace, delete its delivery and replay.";

/** Traces that are judged as one conversation. `subjectId` is the session's id. */
export interface Session extends Arrival {
  subjectId: string;
  /** In the order that they began. Each is read when its turn comes, to bound the memory used. */
  traces: { id: string; read(): Promise<Arrival> }[];
}

/** By trace id, those that are no part of the subject: with nothing to judge, or with no answer. */
export type LeftOut = Map<string, Ignored | { agentFailure: string }>;

export function isSession(arrival: Arrival): arrival is Session {
  return "traces" in arrival;
}

/** A conversation with a run missing might pass on what is left, so the whole session fails. */
function sessionFailure(fault: unknown, traceId: string): unknown {
  if (!(fault instanceof AssayError)) return fault;
  const { code, message, hint } = fault.details;
  return new AssayError(400, {
    code,
    message: `The session was not judged, because of its trace ${traceId}: ${message}`,
    hint: `${hint ?? ""} ${JUDGE_THE_REST}`.trim(),
  });
}

/** The error of the sound traces in a session where a run failed. Only that run is counted. */
export function sessionUnfinished(message: string): DeliveryError {
  return { code: "session_unfinished", message, hint: JUDGE_THE_REST };
}

function tooLong(): AssayError {
  return new AssayError(413, {
    code: "subject_too_large",
    message: `The session's conversation is over the limit of ${LIMITS.subjectBytes / 2 ** 20} MiB.`,
    hint: 'To judge its traces one by one, remove the source\'s "sessionIdleMs" and replay.',
  });
}

/** One subject for a session. It carries the ids of the last run, where a sink puts the score. */
export async function shapeSession(
  { subjectId, traces }: Session,
  reader: Reader,
): Promise<(ShapedArrival | Ignored) & { leftOut: LeftOut }> {
  const transcript = new Transcript();
  const lists = new Map(GATHERED.map((name) => [name, new Map<string, unknown>()]));
  const leftOut: LeftOut = new Map();
  const reasons = new Set<string>();
  let failure: string | undefined;
  let [metadata, ids, bytes]: [Scalars, Scalars, number] = [{}, {}, 0];
  for (const { id, read } of traces) {
    const given = await read()
      .then((trace) => shapeArrival(trace, reader))
      .catch((fault) => Promise.reject(sessionFailure(fault, id)));
    const shaped = "isChore" in given && given.isChore ? { ignored: ONLY_A_TITLE } : given;
    if ("ignored" in shaped) {
      leftOut.set(id, shaped);
      reasons.add(shaped.ignored);
      continue;
    }
    const { subject, agentFailure } = shaped;
    if (agentFailure) {
      leftOut.set(id, { agentFailure });
      failure ??= `The session was not judged, because of its trace ${id}: ${agentFailure}`;
    }
    const run = [subject.messages, subject.output].flatMap((part) => asTurns(part, "assistant"));
    const added: unknown[] = transcript.add(asTurns(subject.input, "user"), run);
    for (const [name, entries] of lists) {
      for (const entry of [subject[name] ?? []].flat()) {
        const key = canonicalJson(entry);
        if (!entries.has(key)) added.push(entry);
        entries.set(key, entry);
      }
    }
    bytes += byteLength(JSON.stringify(added));
    if (bytes > LIMITS.subjectBytes) throw tooLong();
    metadata = { ...metadata, ...shaped.metadata };
    ids = shaped.ids;
  }
  const traceCount = traces.length - leftOut.size;
  if (traceCount === 0 && !failure) return { ignored: [...reasons].join(" "), leftOut };
  const gathered = [...lists].flatMap(([name, entries]) =>
    entries.size > 0 ? [[name, [...entries.values()]]] : [],
  );
  return {
    subject: { messages: transcript.turns, ...Object.fromEntries(gathered) },
    ids: { ...ids, sessionId: subjectId, traceCount },
    subjectId,
    metadata,
    leftOut,
    agentFailure: failure,
  };
}
