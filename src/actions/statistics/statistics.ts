import { CalibrationRequest, OFF_SCALE } from "../../api/calibration.ts";
import type {
  AgreementQuery,
  CohortFilter,
  ConsensusQuery,
  RubricAgreement,
  RubricDiagnostics,
  RubricStats,
  StatsQuery,
  SubjectConsensus,
} from "../../api/statistics.ts";
import { invalid } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { check, problemsOf } from "../../core/shapes.ts";
import type { Context } from "../../engine/context.ts";
import { leaves, nodes } from "../../rubric/tree.ts";
import { type RaterAgreement, raterAgreement } from "../../stats/agreement.ts";
import { calibrate } from "../../stats/calibration.ts";
import type { CalibrationReport } from "../../stats/calibration-report.ts";
import { consensus } from "../../stats/consensus.ts";
import { diagnose } from "../../stats/diagnostics.ts";
import { meanFromSums } from "../../stats/intervals.ts";
import { summarise } from "../../stats/summary.ts";
import { allowingForMissing, measured } from "../../stats/tally.ts";
import { personOf } from "../../store/history/labels.ts";
import {
  newestRatings,
  type StoredRating,
  sharedRatings,
  subjectRatings,
} from "../../store/history/statistics/ratings.ts";
import { tellApart } from "../calibration/namesakes.ts";
import { requireNotBlindTo } from "../evaluations/blind.ts";
import { shownSample, shownTallies } from "./blind-figures.ts";
import { findCohort, findPopulation, showPopulation } from "./cohorts.ts";

export async function rubricStats(
  ctx: Context,
  ref: string,
  query: StatsQuery = {},
): Promise<RubricStats> {
  const { groupBy } = query;
  const { rubric, body, population } = await findPopulation(ctx, ref, query);
  const [whole, grouped = []] = await shownTallies(ctx, [
    { population, criteria: true },
    ...(groupBy ? [{ population, groupBy }] : []),
  ]);
  const tally = whole?.get(null);
  const groups = Array.from(grouped, ([value, part]) => ({ value, ...summarise(part) })).sort(
    (a, b) =>
      (groupBy === "day" ? 0 : b.count + b.failed - a.count - a.failed) ||
      ((a.value ?? "") < (b.value ?? "") ? -1 : 1),
  );
  const shown = groupBy === "day" ? groups : groups.slice(0, LIMITS.statisticsGroups);
  return {
    rubric,
    population: showPopulation(population),
    ...summarise(tally),
    criteria: nodes(body.criteria).map(({ key, name }) => {
      const mean = meanFromSums(measured(tally, `criterion:${key}`));
      const { value, n, interval } = allowingForMissing(mean, tally);
      return { key, name, n, meanScore: value, interval };
    }),
    groups: shown,
    moreGroups: shown.length < groups.length,
  };
}

const MOST_FOR_AGREEMENT = 5000;
const MOST_SCORES = 100_000;

/** How far a rubric's raters agree with one another, overall and on each leaf. */
export async function rubricAgreement(
  ctx: Context,
  ref: string,
  query: AgreementQuery,
): Promise<RubricAgreement> {
  const { rubric, body, cohort } = await findCohort(ctx, ref, query);
  const keys = leaves(body).map(({ key }) => key);
  const recent = Math.min(MOST_FOR_AGREEMENT, Math.floor(MOST_SCORES / keys.length));
  const { ratings, failed } = await sharedRatings(ctx, cohort, query.raters, recent);
  const subjects = [...Map.groupBy(ratings, ({ subject }) => subject).values()];
  const agreementOn = (
    scoreOf: (rating: StoredRating) => number | null | undefined,
  ): RaterAgreement =>
    raterAgreement(
      subjects.map((ofSubject) => {
        const scores = new Map<string, number>();
        for (const rating of ofSubject) {
          const score = scoreOf(rating);
          const rater = rating.human ? `Human/${personOf(rating)}` : rating.rater;
          if (typeof score === "number") scores.set(rater, score);
        }
        return scores;
      }),
    );
  return {
    rubric,
    ...agreementOn(({ score }) => score),
    failed,
    criteria: keys.map((key) => ({
      key,
      ...agreementOn(({ criteria }) => criteria.find((one) => one.key === key)?.score),
    })),
  };
}

export async function subjectConsensus(
  ctx: Context,
  query: ConsensusQuery,
): Promise<SubjectConsensus> {
  const { rubric, cohort } = await findCohort(ctx, query.rubric);
  const { ratings, subjectDigest, failed } = await subjectRatings(ctx, cohort, query);
  await requireNotBlindTo(ctx, { subjectDigest });
  const shownAs = await tellApart(
    ctx,
    ratings.filter(({ human }) => human),
  );
  return {
    ...consensus(ratings, query.method),
    rubric,
    subjectDigest,
    failed,
    raters: ratings.map((one) => ({
      rater: one.rater,
      shownAs: one.human ? shownAs(one) : one.rater,
      score: one.score,
      evaluationId: one.evaluationId,
    })),
  };
}

const MOST_FOR_DIAGNOSTICS = 2000;
/** Every pair of criteria is correlated, so a very large rubric is diagnosed on fewer verdicts. */
const MOST_PAIRS_OF_SCORES = 25_000_000;

/** Which of a rubric's leaves add little, going by its newest verdicts. */
export async function rubricDiagnostics(
  ctx: Context,
  ref: string,
  filter?: CohortFilter,
): Promise<RubricDiagnostics> {
  const { rubric, body, population } = await findPopulation(ctx, ref, filter);
  const keys = leaves(body).map(({ key }) => key);
  const recent = Math.min(
    MOST_FOR_DIAGNOSTICS,
    Math.floor(MOST_PAIRS_OF_SCORES / keys.length ** 2),
  );
  const { ratings: newest, failed } = await newestRatings(ctx, population, recent);
  const ratings = await shownSample(ctx, population, newest);
  const criteria = diagnose(
    keys,
    ratings.map((rating) => rating.criteria),
  );
  return { rubric, population: showPopulation(population), n: ratings.length, failed, criteria };
}

const PROBLEMS_LISTED = 100;

export function calibrateSamples(request: unknown): CalibrationReport {
  const parsed = check(CalibrationRequest, request);
  if (parsed.success) return calibrate(parsed.data);
  const problems = problemsOf(parsed.error);
  const error = invalid("invalid_request", "The request", problems);
  error.details.problems = problems.slice(0, PROBLEMS_LISTED);
  if (problems.some(({ message }) => message === OFF_SCALE)) {
    error.details.hint =
      "Convert each grade from its scale as (grade − min) / (max − min), or state the scale to `assay calibrate FILE --scale 1-5`.";
  }
  throw error;
}
