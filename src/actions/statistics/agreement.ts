import type { AgreementQuery, RubricAgreement } from "../../api/statistics.ts";
import { findCohort } from "../../engine/cohorts.ts";
import type { Context } from "../../engine/context.ts";
import { leaves } from "../../rubric/tree.ts";
import { type RaterAgreement, raterAgreement } from "../../stats/agreement.ts";
import { personOf } from "../../store/labels.ts";
import { rowsOf } from "../../store/statistics/cohort.ts";
import {
  recentFailures,
  type StoredRating,
  sharedRatings,
} from "../../store/statistics/ratings.ts";

const MOST_VERDICTS = 5000;
const MOST_SCORES = 100_000;

/** How far a rubric's raters agree with one another, overall and on each leaf. */
export async function rubricAgreement(
  ctx: Context,
  ref: string,
  query: AgreementQuery,
): Promise<RubricAgreement> {
  const { rubric, body, cohort } = await findCohort(ctx, ref, query);
  const keys = leaves(body).map(({ key }) => key);
  const recent = Math.min(MOST_VERDICTS, Math.floor(MOST_SCORES / keys.length));
  const [ratings, failed] = await Promise.all([
    sharedRatings(ctx, cohort, query.raters, recent),
    recentFailures(ctx, rowsOf(cohort), recent),
  ]);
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
