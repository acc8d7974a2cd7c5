// How a rubric's labels were drawn, which decides what traffic they represent.
import type { RubricPin } from "../../api/evaluations.ts";
import { idAtTime, timeOfId } from "../../core/ids.ts";
import { dayEnd } from "../../core/periods.ts";
import {
  type Arrived,
  type Drawn,
  type Frame,
  readDrawn,
  readFrame,
} from "../../store/history/statistics/records.ts";
import { waitingSubjects } from "../../store/history/tasks.ts";
import type { Store } from "../../store/store.ts";

/** With this share of the traffic labelled, all of it counts as drawn, and the rest as skipped. */
const NEARLY_ALL = 0.9;
/** A stretch of a draw with more open tasks than this for each finished one is not reached yet. */
const LEFT_FOR_EACH_DONE = 4;
/** If a draw should have picked this many of some records and picked none, they had no chance. */
const TOO_MANY_TO_MISS = 5;
/** Sorts after every id. */
const LAST = "~";

/** A stratum: records with the same chance of being drawn. Each is given by its digest. */
export interface Layer {
  /** An id after those of its records. Layers are in this order. */
  end: string;
  /** How many records each of `undrawn` stands for. */
  scale: number;
  drawn: string[];
  undrawn: string[];
}

export interface SamplingDesign {
  frame: Frame;
  /** Nothing was drawn: people labelled all that there was at the time. */
  isCensus: boolean;
  layers: Layer[];
}

/** `labelOf` gives the id of a subject's newest review, which says when it was labelled. */
export async function readSamplingDesign(
  store: Store,
  pin: RubricPin,
  labelOf: (digest: string) => string | undefined,
): Promise<SamplingDesign> {
  const frame = await readFrame(store, pin);
  const [draws, skipped] = await Promise.all([
    readDrawn(store, frame),
    waitingSubjects(store, pin.id, { skipped: true }),
  ]);
  const drawn = [...Map.groupBy(draws, ({ draw }) => draw).values()].flatMap((together) =>
    reachedPart(together, (digest) => labelOf(digest) !== undefined || skipped.has(digest)),
  );
  const census = censusOf(frame, labelOf, drawn);
  const isCensus = census !== undefined;
  return { frame, isCensus, layers: census ?? layersOf(frame, draws, drawn) };
}

/**
 * If people labelled all the traffic up to some time: one layer for that, and one for what
 * followed.
 */
function censusOf(
  { records, share }: Frame,
  labelOf: (digest: string) => string | undefined,
  drawn: Drawn[],
): Layer[] | undefined {
  const labelled = records.filter(({ digest }) => labelOf(digest));
  const end = labelled
    .flatMap(({ id, digest }) => [id, labelOf(digest) ?? ""])
    .sort()
    .at(-1);
  if (!end || share < 1) return undefined;
  const later = [...records];
  const then = takeUpTo(later, end);
  if (labelled.length < (drawn.length > 0 ? 1 : NEARLY_ALL) * then.length) return undefined;
  // Labels that were imported before the judging may be a sample of more than came first.
  const cutsBatch = later[0]?.batchId && later[0].batchId === then.at(-1)?.batchId;
  if (cutsBatch || (later.length > 0 && drawn.some(({ imported }) => imported))) return undefined;
  const digests = (some: Arrived[]): string[] => some.map(({ digest }) => digest);
  const since = { end: LAST, scale: 1, drawn: [], undrawn: digests(later) };
  return [
    { end, scale: 1, drawn: digests(then), undrawn: [] },
    ...(later.length > 0 ? [since] : []),
  ];
}

/**
 * The part of a draw that people have got to. Tasks come in random order, so any first part is a
 * random sample, and a task left behind within it was passed over. A lone task that was done far
 * ahead waits its turn. So does a subject that was labelled before it was drawn, or uncertain cases
 * would crowd a sample that is half done.
 */
function reachedPart(draw: Drawn[], isDealtWith: (digest: string) => boolean): Drawn[] {
  let [lead, best, last] = [0, 0, -1];
  for (const [place, { digest, alreadyPicked }] of draw.entries()) {
    if (alreadyPicked) continue;
    lead += isDealtWith(digest) ? 1 : -1 / LEFT_FOR_EACH_DONE;
    if (lead > best) [best, last] = [lead, place];
  }
  const next = draw.findIndex((one, place) => place > last && !isDealtWith(one.digest));
  return next < 0 ? draw : draw.slice(0, next);
}

/**
 * Labels may be imported before their subjects are judged. They then cover the rest of that day.
 */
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
 * nothing was drawn goes with the next if that may be luck, and otherwise stands alone.
 */
function spansOf({ records }: Frame, draws: Drawn[], drawn: Drawn[]): Span[] {
  const [rest, byArrival] = [[...records], drawn.toSorted((a, b) => (a.id < b.id ? -1 : 1))];
  const ends = [...new Set([...draws.map(endOfChance), ...endsOfImports(records, drawn)])].sort();
  const spans: Span[] = [];
  let empty: Frame["records"] = [];
  for (const end of ends) {
    const span = { end, records: takeUpTo(rest, end), drawn: takeUpTo(byArrival, end) };
    if (span.drawn.length === 0) empty = empty.concat(span.records);
    else spans.push(...joinIfMissedByLuck(empty.splice(0), span));
  }
  // Labels imported as random cover all the traffic before them, unless chance cannot explain a
  // gap.
  const vouched =
    drawn
      .filter(({ imported }) => imported)
      .map(endOfChance)
      .sort()
      .at(-1) ?? "";
  const last = spans.pop();
  if (last) spans.push(...joinIfMissedByLuck(takeUpTo(empty, vouched), last));
  return [
    ...spans.flatMap(withoutMissedBatches),
    { end: LAST, records: empty.concat(rest), drawn: [] },
  ];
}

/** Whether a draw of `drawn` from `all` records may have missed so many of them by luck. */
function isLuck(missed: number, drawn: number, all: number): boolean {
  return (missed * drawn) / all < TOO_MANY_TO_MISS;
}

function joinIfMissedByLuck(missed: Frame["records"], span: Span): Span[] {
  return isLuck(missed.length, span.drawn.length, missed.length + span.records.length)
    ? [{ ...span, records: span.records.concat(missed) }]
    : [{ end: span.end, records: missed, drawn: [] }, span];
}

function withoutMissedBatches({ end, records, drawn }: Span): Span[] {
  const hit = new Set(drawn.map(({ batchId }) => batchId));
  const batches = Map.groupBy(records, ({ batchId }) => batchId);
  const hadChance = ({ batchId }: Arrived): boolean =>
    hit.has(batchId) || isLuck(batches.get(batchId)?.length ?? 0, drawn.length, records.length);
  return [
    { end, records: records.filter((record) => !hadChance(record)), drawn: [] },
    { end, records: records.filter(hadChance), drawn },
  ];
}

function takeUpTo<T extends Arrived>(ordered: T[], end: string): T[] {
  const after = ordered.findIndex(({ id }) => id > end);
  return ordered.splice(0, after < 0 ? ordered.length : after);
}

/**
 * Records that could not be judged are layers of their own, which other labels do not represent.
 */
function layersOf(frame: Frame, draws: Drawn[], drawn: Drawn[]): Layer[] {
  const taken = new Set(drawn.map(({ id }) => id));
  return spansOf(frame, draws, drawn).flatMap((span) => {
    // What was erased before the draw could not be drawn, and is no longer of the population.
    const hadChance = ({ erasedAt }: Frame["records"][number]): boolean =>
      erasedAt === null || idAtTime(erasedAt) > span.end;
    const undrawn = span.records.filter((record) => !taken.has(record.id) && hadChance(record));
    return [0, 1]
      .map((failed) => {
        const digests = (all: Arrived[]): string[] =>
          all.filter((one) => one.failed === failed).map(({ digest }) => digest);
        return {
          end: span.end,
          scale: 1 / frame.share,
          drawn: digests(span.drawn),
          undrawn: digests(undrawn),
        };
      })
      .filter((layer) => layer.drawn.length + layer.undrawn.length > 0);
  });
}
