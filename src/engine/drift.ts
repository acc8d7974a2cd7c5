import type { DriftQuery, DriftReport } from "../api/drift.ts";
import { nodes } from "../rubric/tree.ts";
import { DRIFT_THRESHOLD, type RubricDrift, rubricDrift } from "../stats/drift.ts";
import { causeOfDrop, type Judge, judgeChanges } from "../stats/drift-cause.ts";
import { driftBySlice, lowestExamples } from "../stats/drift-slices.ts";
import { summarise } from "../stats/summary.ts";
import { measured } from "../stats/tally.ts";
import { sampleObservations } from "../store/statistics/observations.ts";
import { readTallies, type Tallies } from "../store/statistics/tallies.ts";
import type { Store } from "../store/store.ts";
import { findCohort } from "./cohorts.ts";
import { driftMessage } from "./drift-message.ts";
import { driftSides } from "./drift-sides.ts";

function judgesOf(tallies: Tallies | undefined): Judge[] {
  return [...(tallies ?? [])]
    .map(([judge, tally]) => ({ ...JSON.parse(judge ?? ""), count: measured(tally, "judged").n }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
}

/** The criterion with the largest alerting drop, where that is larger than the score's own. */
function focusOf({ score, criteria }: RubricDrift): { key: string | null; drop: number } {
  const overall = { key: null, drop: score.drop ?? 0 };
  const worst = criteria.find(({ alert }) => alert);
  const drop = worst?.drop ?? 0;
  return worst && (!score.alert || drop > overall.drop) ? { key: worst.key, drop } : overall;
}

/** Compares two periods, or two values of a metadata key. By default, this week with the last. */
export async function findDrift(
  store: Store,
  ref: string,
  query: DriftQuery = {},
): Promise<DriftReport> {
  const { threshold = DRIFT_THRESHOLD } = query;
  const { rubric, body, cohort } = await findCohort(store, ref, query);
  const sides = driftSides(cohort, query);
  const [before, judgesBefore, after, judgesAfter] = await readTallies(
    store,
    [sides.previous, sides.current].flatMap((side) => [
      { cohort: side, criteria: true },
      { cohort: side, groupBy: "judge" },
    ]),
  );
  const tallies = { previous: before?.get(null), current: after?.get(null) };
  const judges = { previous: judgesOf(judgesBefore), current: judgesOf(judgesAfter) };
  const keys = nodes(body.criteria).map(({ key }) => key);
  const drift = rubricDrift(tallies.previous, tallies.current, keys, threshold);

  const focus = focusOf(drift);
  const [previous, current] = await Promise.all([
    sampleObservations(store, sides.previous, focus.key),
    sampleObservations(store, sides.current, focus.key),
  ]);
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
    agentId: query.agentId ?? null,
    key: query.key ?? null,
    threshold,
    previous: describe("previous"),
    current: describe("current"),
    ...drift,
    judgeChanges: changes,
    cause: drift.alert ? causeOfDrop({ previous, current }, focus.drop, changes.length > 0) : null,
    focus: focus.key,
    slices: driftBySlice({ previous, current }, threshold),
    examples: lowestExamples(current),
  };
  return { message: driftMessage(finding), ...finding };
}
