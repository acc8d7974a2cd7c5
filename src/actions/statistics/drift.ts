import type { DriftQuery, DriftReport } from "../../api/statistics.ts";
import { invalid } from "../../core/errors.ts";
import { addDays, lastDays } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { nodes } from "../../rubric/tree.ts";
import {
  DRIFT_DAYS,
  DRIFT_THRESHOLD,
  type Drift,
  type RubricDrift,
  rubricDrift,
} from "../../stats/drift.ts";
import {
  causeOfDrop,
  driftBySlice,
  type Judge,
  judgeChanges,
  lowestExamples,
  type Observation,
  type Sides,
} from "../../stats/drift-cause.ts";
import { summarise } from "../../stats/summary.ts";
import { measured } from "../../stats/tally.ts";
import {
  revisedShare,
  sampleContents,
  sampleRecords,
} from "../../store/history/statistics/observations.ts";
import type { Population } from "../../store/history/statistics/population.ts";
import type { Tallies } from "../../store/history/statistics/tallies.ts";
import { taskHiding } from "../../store/history/withheld.ts";
import type { Store } from "../../store/store.ts";
import { blindOf } from "../evaluations/blind.ts";
import { shownTallies } from "./blind-figures.ts";
import { findPopulation, requireOrdered, showPopulation } from "./cohorts.ts";
import { driftMessage } from "./drift-message.ts";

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

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The comparison", [{ path, message }]);
}

function twoPeriods(population: Population, query: DriftQuery): Sides<Population> {
  const { days = DRIFT_DAYS, to = lastDays(days).to, from = addDays(to, -days) } = query;
  const previousTo = query.previousTo ?? from;
  const length = Date.parse(to) - Date.parse(from);
  const previousFrom =
    query.previousFrom ?? new Date(Date.parse(previousTo) - length).toISOString();
  const previous = { from: previousFrom, to: previousTo };
  requireOrdered({ from, to });
  requireOrdered(previous, "previousFrom");
  if (Date.parse(previousTo) > Date.parse(from)) {
    refuse("previousTo", `The previous period must end by ${from}, where the current one starts.`);
  }
  return { previous: { ...population, ...previous }, current: { ...population, from, to } };
}

function twoValues(population: Population, query: DriftQuery): Sides<Population> {
  const { key, previous, current, days, to } = query;
  if (key === undefined || previous === undefined || current === undefined) {
    refuse("key", "To compare two values of a metadata key, give key, previous and current.");
  }
  if (previous === current) refuse("current", "Give two different values.");
  if (query.previousFrom ?? query.previousTo) {
    refuse("previousFrom", "Compare two periods or two values of a key, not both.");
  }
  const from = days === undefined ? query.from : addDays(to ?? lastDays(days).to, -days);
  const side = (value: string): Population => ({
    ...population,
    from,
    metadata: { ...population.metadata, [key]: value },
  });
  return { previous: side(previous), current: side(current) };
}

/** The two parts of a population that a query compares. */
export function driftSides(population: Population, query: DriftQuery): Sides<Population> {
  if (query.days !== undefined && query.from !== undefined)
    refuse("days", "Give days or from, not both.");
  const byValue = (query.key ?? query.previous ?? query.current) !== undefined;
  return (byValue ? twoValues : twoPeriods)(population, query);
}
