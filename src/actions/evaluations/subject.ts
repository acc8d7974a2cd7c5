import type { SubjectContent } from "../../api/subjects.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { getPayload } from "../../store/payloads.ts";

/** The content as it was judged, even if its record has been replaced since. */
export async function getJudgedSubject(ctx: Context, id: string): Promise<SubjectContent> {
  const { subjectType, subjectId, subjectDigest, erasedAt } = await requireEvaluation(ctx, id);
  const content = subjectDigest && !erasedAt && (await getPayload(ctx, subjectDigest));
  if (content) return { type: subjectType, id: subjectId, digest: subjectDigest, ...content };
  throw new AssayError(404, {
    code: "subject_not_found",
    message: subjectDigest ? "This subject has been erased." : "This item had no usable subject.",
  });
}
