import type { DriftQuery, DriftReport } from "../api/drift.ts";
import { nodes } from "../rubric/tree.ts";
import { DRIFT_THRESHOLD, type Drift, type RubricDrift, rubricDrift } from "../stats/drift.ts";
import { causeOfDrop, type Judge, judgeChanges } from "../stats/drift-cause.ts";
import {
  driftBySlice,
  lowestExamples,
  type Observation,
  type Sides,
} from "../stats/drift-slices.ts";
import { summarise } from "../stats/summary.ts";
import { measured } from "../stats/tally.ts";
import { revisedShare, sampleContents, sampleRecords } from "../store/statistics/observations.ts";
import type { Population } from "../store/statistics/population.ts";
import type { Tallies } from "../store/statistics/tallies.ts";
import type { Store } from "../store/store.ts";
import { taskHiding } from "../store/withheld.ts";
import type { Context } from "./context.ts";
import { driftMessage } from "./drift-message.ts";
import { driftSides } from "./drift-sides.ts";
import { findPopulation, showPopulation } from "./populations.ts";
import { blindOf } from "./review/blind.ts";
import { shownTallies } from "./review/blind-figures.ts";

const MOSTLY = 0.5;

function judgesOf(tallies: Tallies | undefined): Judge[] {
  return [...(tallies ?? [])]
    .map(([judge, tally]) => ({ ...JSON.parse(judge ?? ""), count: measured(tally, "judged").n }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
}

/** The criterion with the largest alerting drop, where that is larger than the score's own. */
function focusOf({ score, criteria }: RubricDrift): Drift & { key: string | null } {
  const worst = criteria.find(({ alert }) => alert);
  const isWorse = worst && (!score.alert || (worst.drop ?? 0) > (score.drop ?? 0));
  return isWorse ? worst : { ...score, key: null };
}

/**
 * Old records that a new major version judges again are no part of this week. But where the same
 * ids are answered afresh each time, those with unchanged answers belong with the changed ones.
 */
async function countedSides(
  store: Store,
  { previous, current }: Sides<Population>,
  { key }: DriftQuery,
): Promise<Sides<Population>> {
  if (key !== undefined) return { previous, current };
  const once = (await revisedShare(store, current)) > MOSTLY ? "inPeriod" : "ever";
  return { previous: { ...previous, once }, current: { ...current, once } };
}

/** Compares two periods, or two values of a metadata key. By default, this week with the last. */
export async function findDrift(
  ctx: Context,
  ref: string,
  query: DriftQuery = {},
): Promise<DriftReport> {
  const { threshold = DRIFT_THRESHOLD } = query;
  const { passRateThreshold = query.threshold === undefined ? DRIFT_THRESHOLD : 1 } = query;
  const { rubric, body, population } = await findPopulation(ctx, ref, query);
  const sides = await countedSides(ctx, driftSides(population, query), query);
  const [before, judgesBefore, after, judgesAfter] = await shownTallies(
    ctx,
    [sides.previous, sides.current].flatMap((side) => [
      { population: side, criteria: true },
      { population: side, groupBy: "judge" },
    ]),
  );
  const tallies = { previous: before?.get(null), current: after?.get(null) };
  const judges = { previous: judgesOf(judgesBefore), current: judgesOf(judgesAfter) };
  const keys = nodes(body.criteria).map(({ key }) => key);
  const drift = rubricDrift(tallies.previous, tallies.current, keys, threshold, passRateThreshold);

  const focus = focusOf(drift);
  const blind = await blindOf(ctx);
  const isShown = ({ digest }: Observation): boolean =>
    !taskHiding(blind, { subjectDigest: digest });
  const sampleBy = async (draw: typeof sampleRecords): Promise<Sides<Observation[]>> => {
    const [previous, current] = await Promise.all([
      draw(ctx, sides.previous, focus.key),
      draw(ctx, sides.current, focus.key),
    ]);
    return { previous: previous.filter(isShown), current: current.filter(isShown) };
  };
  const sample = await sampleBy(sampleRecords);
  const changes = judgeChanges(judges);
  const describe = (side: "previous" | "current"): DriftReport["current"] => ({
    from: sides[side].from ?? null,
    to: sides[side].to ?? null,
    value: query[side] ?? null,
    ...summarise(tallies[side]),
    judges: judges[side],
  });
  const finding = {
    rubric,
    population: showPopulation(sides.previous),
    agentId: query.agentId ?? null,
    key: query.key ?? null,
    threshold,
    previous: describe("previous"),
    current: describe("current"),
    ...drift,
    judgeChanges: changes,
    cause:
      focus.alert || drift.passRate.alert
        ? causeOfDrop(sample, await sampleBy(sampleContents), focus.drop ?? 0, changes.length > 0)
        : null,
    focus: focus.key,
    slices: driftBySlice(sample, threshold),
    examples: lowestExamples(sample.current),
  };
  return { message: driftMessage(finding), ...finding };
}
