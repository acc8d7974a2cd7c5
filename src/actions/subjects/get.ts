import type { SubjectContent } from "../../api/subjects.ts";
import type { Context } from "../../engine/context.ts";
import { contentOfSubject, resolveSubject } from "../../engine/subjects.ts";

export async function getSubject(
  ctx: Context,
  { type, id }: { type: string; id: string },
): Promise<SubjectContent> {
  const subject = await resolveSubject(ctx, { subjectType: type, subjectId: id });
  return { ...subject, ...(await contentOfSubject(ctx, subject)) };
}
