import type { LabelledSubject } from "../../api/calibration.ts";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Context } from "../../engine/context.ts";
import { resolveVersion } from "../../engine/versions.ts";
import type { ReviewRow } from "../../store/history/labels.ts";
import { digestIn, toPage } from "../../store/paging.ts";
import { readLabels, type SubjectLabels } from "./labels.ts";
import { tellApart } from "./namesakes.ts";

/** People's labels, restated for a version. In order of digest, so any page is a fair sample. */
export async function listLabels(
  ctx: Context,
  ref: string,
  { limit, cursor }: PageQuery,
): Promise<Page<LabelledSubject>> {
  const after = digestIn(cursor) ?? "";
  const { pin, body } = await resolveVersion(ctx, ref);
  const all = [...(await readLabels(ctx, pin.id, body)).values()];
  const shownAs = await tellApart(
    ctx,
    all.flatMap(({ people }) => people.map(({ review }) => review)),
  );
  const rest = all
    .filter(({ digest }) => digest > after)
    .sort((a, b) => (a.digest < b.digest ? -1 : 1));
  return toPage(
    rest,
    limit,
    ({ digest }) => digest,
    (one) => view(one, shownAs),
  );
}

function view(
  { digest, newest, people, stranded }: SubjectLabels,
  shownAs: (review: ReviewRow) => string,
): LabelledSubject {
  return {
    subjectType: newest.subjectType,
    subjectId: newest.subjectId,
    subjectDigest: digest,
    erased: newest.erasedAt !== null,
    reviews: people.map(({ review, answers }) => ({
      evaluationId: review.id,
      reviewer: review.rater,
      shownAs: shownAs(review),
      answers,
    })),
    stranded,
  };
}
