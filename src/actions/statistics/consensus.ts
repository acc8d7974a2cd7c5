import type { ConsensusQuery, SubjectConsensus } from "../../api/statistics.ts";
import { findCohort } from "../../engine/cohorts.ts";
import type { Context } from "../../engine/context.ts";
import { requireNotBlindTo } from "../../engine/review/blind.ts";
import { tellApart } from "../../engine/review/namesakes.ts";
import { consensus } from "../../stats/consensus.ts";
import { subjectRatings } from "../../store/statistics/ratings.ts";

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
