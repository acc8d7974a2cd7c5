import type { Marks, RunJudging, RunVerdict } from "../../api/runs.ts";
import { reaches } from "../../stats/numbers.ts";
import { type CaseVerdict, compareRuns, type RunComparison } from "../../stats/run-comparison.ts";
import { decideRun, type RunResult } from "../../stats/run-decision.ts";
import { verdictsIn } from "../../store/history/runs.ts";
import type { RunCaseRow, RunRow } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";

export interface JudgedCase extends RunCaseRow {
  verdicts: RunVerdict[];
  /** The baseline's verdicts: its own, or those of judging its outputs again. */
  baseline: Marks[];
}

const isCounted = ({ score, passed }: Marks): boolean => score !== null || passed !== null;

/** Adds to some of a run's cases the verdicts that they have so far. */
export async function withVerdicts(
  store: Store,
  run: RunRow,
  cases: RunCaseRow[],
): Promise<JudgedCase[]> {
  const names = cases.length < run.cases ? cases.map(({ name }) => name) : undefined;
  const [current, again] = await Promise.all(
    (["batchId", "baselineBatchId"] as const).map((side) =>
      verdictsIn(
        store,
        run.judgings.flatMap((judging) => judging[side] ?? []),
        names,
      ),
    ),
  );
  return cases.map((one) => ({
    ...one,
    verdicts: current?.get(one.name) ?? [],
    baseline: again?.get(one.name) ?? one.baseline,
  }));
}

/**
 * A baseline file keeps scores alone, so both sides' gate failures are read from their scores.
 * Verdicts are paired only under one rubric, whose gates therefore hold for both.
 */
function comparable(all: Marks[], gates: RunJudging["gates"]): CaseVerdict[] {
  const minimums = new Map(gates?.map(({ key, minimum }) => [key, minimum]));
  return all.filter(isCounted).map(({ score, passed, criteria }) => ({
    score,
    passed,
    criteria: criteria.map((one) => {
      const minimum = minimums.get(one.key);
      if (minimum === undefined) return one;
      return { ...one, gateFailed: one.score !== null && !reaches(one.score, minimum) };
    }),
  }));
}

export function compareCases(run: RunRow, cases: readonly JudgedCase[]): RunComparison {
  const pairs = cases.map(({ name, judging, baseline, verdicts }) => ({
    id: name,
    baseline: comparable(baseline, run.judgings[judging]?.gates),
    current: comparable(verdicts, run.judgings[judging]?.gates),
  }));
  return compareRuns(pairs, run.gate.tolerance);
}

export function resultOf(run: RunRow, cases: readonly JudgedCase[]): RunResult {
  // Counted from what is missing, so that a verdict which is gone can never help a run pass.
  const gated = cases.map(({ name, critical, verdicts }) => {
    const counted = verdicts.filter(isCounted);
    return { name, critical, verdicts: counted, unjudged: run.repeats - counted.length };
  });
  if (!run.baseline) return decideRun(gated, run.gate);
  const unjudged = cases
    .filter(({ rejudged }) => rejudged > 0)
    .reduce((sum, { rejudged, baseline }) => sum + rejudged - baseline.filter(isCounted).length, 0);
  const failsGate = ({ verdicts, judging }: JudgedCase): boolean =>
    comparable(verdicts, run.judgings[judging]?.gates).some(({ criteria }) =>
      criteria?.some(({ gateFailed }) => gateFailed),
    );
  const newAndFailingGate = cases
    .filter((one) => !one.baseline.some(isCounted) && failsGate(one))
    .map(({ name }) => name);
  const comparison = compareCases(run, cases);
  return decideRun(gated, run.gate, { comparison, unjudged, newAndFailingGate });
}
