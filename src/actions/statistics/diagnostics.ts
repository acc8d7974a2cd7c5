import type { CohortFilter, RubricDiagnostics } from "../../api/statistics.ts";
import type { Context } from "../../engine/context.ts";
import { findPopulation, showPopulation } from "../../engine/populations.ts";
import { shownSample } from "../../engine/review/blind-figures.ts";
import { leaves } from "../../rubric/tree.ts";
import { diagnose } from "../../stats/diagnostics.ts";
import { newestRecords, ratingsAmong, recentFailures } from "../../store/statistics/ratings.ts";

const MOST_VERDICTS = 2000;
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
  const recent = Math.min(MOST_VERDICTS, Math.floor(MOST_PAIRS_OF_SCORES / keys.length ** 2));
  const rows = newestRecords(population, recent);
  const [ratings, failed] = await Promise.all([
    ratingsAmong(ctx, rows).then((sample) => shownSample(ctx, population, sample)),
    recentFailures(ctx, rows, recent),
  ]);
  const criteria = diagnose(
    keys,
    ratings.map((rating) => rating.criteria),
  );
  return { rubric, population: showPopulation(population), n: ratings.length, failed, criteria };
}
