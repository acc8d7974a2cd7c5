// How a rubric's labels were drawn, which decides whom they speak for.
import { sql } from "drizzle-orm";
import type { RubricPin } from "../../api/evaluations.ts";
import { idAtTime, timeOfId } from "../../core/ids.ts";
import { dayEnd } from "../../core/periods.ts";
import { type Drawn, readDrawn } from "../../store/draws.ts";
import { waitingSubjects } from "../../store/queue.ts";
import { type Arrived, type Frame, readFrame } from "../../store/statistics/records.ts";
import type { Store } from "../../store/store.ts";
import { tasks } from "../../store/tables/tasks.ts";

/** With this much of the traffic labelled, it is all taken as drawn, and the rest as skipped. */
const NEARLY_ALL = 0.9;

/** Records that had the same chance of being drawn. Each is given by its content's digest. */
export interface Layer {
  /** How many records each of `undrawn` stands for. */
  scale: number;
  drawn: string[];
  undrawn: string[];
}

export interface Design {
  frame: Frame;
  /** Every record was to be labelled, so nothing is left to estimate. */
  isCensus: boolean;
  layers: Layer[];
}

export async function readDesign(
  store: Store,
  pin: RubricPin,
  isLabelled: (digest: string) => boolean,
): Promise<Design> {
  const frame = await readFrame(store, pin);
  const [draws, skipped] = await Promise.all([
    readDrawn(store, frame),
    waitingSubjects(store, pin.id, sql`${tasks.skips} <> '[]'`),
  ]);
  const drawn = [...Map.groupBy(draws, ({ draw }) => draw).values()].flatMap((together) =>
    reached(together, (digest) => isLabelled(digest) || skipped.has(digest)),
  );
  const all = frame.records.map(({ digest }) => digest);
  const labelled = frame.share === 1 ? all.filter(isLabelled).length / all.length : 0;
  const isCensus = labelled >= (drawn.length > 0 ? 1 : NEARLY_ALL);
  const layers = isCensus ? [{ scale: 1, drawn: all, undrawn: [] }] : layersOf(frame, drawn);
  return { frame, isCensus, layers };
}

/**
 * The part of a draw that people have got to. Tasks come in random order, so any first part is a
 * random sample, and a task left behind within it was passed over. A subject that was labelled
 * before it was drawn waits its turn, or uncertain cases would crowd a sample that is half done.
 */
function reached(draw: Drawn[], isDealtWith: (digest: string) => boolean): Drawn[] {
  const last = draw.findLastIndex((one) => !one.alreadyPicked && isDealtWith(one.digest));
  const next = draw.findIndex((one, place) => place > last && !isDealtWith(one.digest));
  return next < 0 ? draw : draw.slice(0, next);
}

/** Labels may be imported before their subjects are judged. They then speak for that day's too. */
function endOfChance({ id, drawnAt }: Drawn): string {
  return drawnAt !== null && drawnAt > id ? drawnAt : idAtTime(dayEnd(timeOfId(id)));
}

/** An import may be of an earlier batch alone, so the batch of its newest subject ends a layer. */
function endsOfImports(records: Arrived[], drawn: Drawn[]): string[] {
  const lastOfBatch = new Map(records.map(({ batchId, id }) => [batchId, id]));
  const imports = Map.groupBy(
    drawn.filter(({ imported }) => imported),
    ({ draw }) => draw,
  );
  return [...imports.values()].flatMap((together) => {
    const { batchId } = together.reduce((a, b) => (a.id > b.id ? a : b));
    return (batchId && lastOfBatch.get(batchId)) || [];
  });
}

interface Span {
  /** Its last id. */
  end: string;
  records: Frame["records"];
  drawn: Drawn[];
}

/**
 * Records that arrived between the same two draws had the same chances ever after. A span in which
 * nothing was drawn goes with the next, and what came after the last that has any stands alone.
 */
function spansOf({ records }: Frame, drawn: Drawn[]): Span[] {
  const byArrival = drawn.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const ends = [...new Set([...drawn.map(endOfChance), ...endsOfImports(records, drawn)])].sort();
  const spans: Span[] = [];
  for (const end of ends) {
    const within = takeUpTo(byArrival, end);
    if (within.length > 0) spans.push({ end, records: [], drawn: within });
  }
  // An import is taken at its word: it speaks for all that had been judged by then.
  const vouchedFor = drawn.filter(({ imported }) => imported).map(endOfChance);
  const last = spans.at(-1);
  if (last) last.end = [last.end, ...new Set(vouchedFor)].sort().at(-1) as string;
  const rest = [...records];
  for (const span of spans) span.records = takeUpTo(rest, span.end);
  return [...spans, { end: "~", records: rest, drawn: [] }];
}

function takeUpTo<T extends Arrived>(ordered: T[], end: string): T[] {
  const after = ordered.findIndex(({ id }) => id > end);
  return ordered.splice(0, after < 0 ? ordered.length : after);
}

/** What could not be judged is a layer of its own, since only its own labels can speak for it. */
function layersOf(frame: Frame, drawn: Drawn[]): Layer[] {
  const taken = new Set(drawn.map(({ id }) => id));
  return spansOf(frame, drawn).flatMap((span) => {
    // What was erased before the draw could not be drawn, and is no longer of the population.
    const hadChance = ({ erasedAt }: Frame["records"][number]): boolean =>
      erasedAt === null || idAtTime(erasedAt) > span.end;
    const undrawn = span.records.filter((record) => !taken.has(record.id) && hadChance(record));
    return [0, 1]
      .map((failed) => {
        const digests = (all: Arrived[]): string[] =>
          all.filter((one) => one.failed === failed).map(({ digest }) => digest);
        return { scale: 1 / frame.share, drawn: digests(span.drawn), undrawn: digests(undrawn) };
      })
      .filter((layer) => layer.drawn.length + layer.undrawn.length > 0);
  });
}
