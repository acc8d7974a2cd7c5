import { CalibrationRequest, OFF_SCALE } from "../../api/calibration.ts";
import type {
  AgreementQuery,
  CohortFilter,
  ConsensusQuery,
  Overview,
  OverviewQuery,
  RubricAgreement,
  RubricDiagnostics,
  RubricStats,
  StatsQuery,
  SubjectConsensus,
} from "../../api/statistics.ts";
import { invalid } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { lastDays } from "../../core/periods.ts";
import { check, problemsOf } from "../../core/shapes.ts";
import type { Context } from "../../engine/context.ts";
import { leaves, nodes } from "../../rubric/tree.ts";
import { type RaterAgreement, raterAgreement } from "../../stats/agreement.ts";
import { calibrate } from "../../stats/calibration.ts";
import type { CalibrationReport } from "../../stats/calibration-report.ts";
import { consensus } from "../../stats/consensus.ts";
import { diagnose } from "../../stats/diagnostics.ts";
import { DRIFT_DAYS, DRIFT_THRESHOLD, RubricDrift, rubricDrift } from "../../stats/drift.ts";
import { meanFromSums } from "../../stats/intervals.ts";
import { summarise } from "../../stats/summary.ts";
import { allowingForMissing, measured } from "../../stats/tally.ts";
import { personOf } from "../../store/history/labels.ts";
import { readKeptFrom } from "../../store/history/statistics/population.ts";
import {
  newestRatings,
  type StoredRating,
  sharedRatings,
  subjectRatings,
} from "../../store/history/statistics/ratings.ts";
import { rubricsUsedSince } from "../../store/history/traffic.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { withVersions } from "../../store/rubrics.ts";
import { tellApart } from "../calibration/labels.ts";
import { requireNotBlindTo } from "../evaluations/blind.ts";
import { shownSample, shownTallies } from "./blind-figures.ts";
import { cohortOf, findCohort, findPopulation, showPopulation } from "./cohorts.ts";
import { findDrift } from "./drift.ts";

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
  const people = ratings.filter(({ human }) => human);
  const shownAs = await tellApart(ctx, people);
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

/** How each rubric in use has fared lately, on its latest major version. */
export async function overview(ctx: Context, query: OverviewQuery): Promise<Overview> {
  const period = lastDays(query.days);
  const used = await rubricsUsedSince(ctx, period.from, {
    limit: query.limit,
    cursor: nameIn("overview", query.cursor),
  });
  const page = toPage(used, query.limit, ({ key }) => nameCursor("overview", key));
  const shown = await withVersions(ctx, page.items);
  const studied = await Promise.all(shown.map((named) => cohortOf(ctx, named, period)));
  const kind = {
    purpose: query.purpose,
    evaluator: query.evaluator,
    keptFrom: await readKeptFrom(ctx),
  };
  const tallies = await shownTallies(
    ctx,
    studied.flatMap(({ cohort }) => {
      const population = { ...cohort, ...kind };
      const fresh = { ...population, once: "ever" } as const;
      return [
        { population },
        { population, groupBy: "day" },
        { population: { ...fresh, ...lastDays(DRIFT_DAYS, DRIFT_DAYS) }, criteria: true },
        { population: { ...fresh, ...lastDays(DRIFT_DAYS) }, criteria: true },
      ];
    }),
  );
  const items = studied.map(async ({ rubric, body }) => {
    const [whole, days = [], previous, current] = tallies.splice(0, 4);
    const keys = nodes(body.criteria).map(({ key }) => key);
    const quick = rubricDrift(previous?.get(null), current?.get(null), keys, DRIFT_THRESHOLD);
    // The quick figures leave repeats out. Only the full drift report can tell whether they belong in.
    const isDoubtful = quick.alert && measured(current?.get(null), "repeats").n > 0;
    const drift = isDoubtful ? RubricDrift.parse(await findDrift(ctx, rubric.id, kind)) : quick;
    return {
      rubric,
      ...summarise(whole?.get(null)),
      days: Array.from(days, ([day, tally]) => ({ day: day ?? "", ...summarise(tally) })).sort(
        (a, b) => a.day.localeCompare(b.day),
      ),
      drift,
    };
  });
  return {
    ...period,
    population: showPopulation({ ...period, ...kind }),
    items: await Promise.all(items),
    nextCursor: page.nextCursor,
  };
}
