import type { SubjectContent } from "../../api/subjects.ts";
import { onlyMadeBy } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { contentOfSubject, subjectNotFound } from "../../engine/subjects.ts";
import { digestStoredBy, subjectDigestOf } from "../../store/subjects.ts";

export async function getSubject(
  ctx: Context,
  { type, id }: { type: string; id: string },
): Promise<SubjectContent> {
  const owner = onlyMadeBy(ctx.caller);
  const digest = await (owner
    ? digestStoredBy(ctx, type, id, owner)
    : subjectDigestOf(ctx, type, id));
  if (digest === undefined) throw subjectNotFound(type, id);
  return { type, id, digest, ...(await contentOfSubject(ctx, { type, id, digest })) };
}
