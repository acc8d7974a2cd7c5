import { z } from "zod";
import { Label } from "../api/common.ts";
import type { StoredSubject, SubjectContent } from "../api/subjects.ts";
import { parseOrRefuse } from "../core/shapes.ts";
import type { Context } from "../engine/context.ts";
import { contentOfSubject, resolveSubject, storeSubject } from "../engine/subjects.ts";
import type { SubjectName } from "../store/subjects.ts";
import { shapeSubject } from "../subject/shape.ts";

const Name = z.object({ type: Label, id: Label });

export function putSubject(
  ctx: Context,
  name: SubjectName,
  record: unknown,
): Promise<StoredSubject> {
  const { type, id } = parseOrRefuse(Name, name, "The subject's name");
  return storeSubject(ctx, type, id, shapeSubject(type, record));
}

export async function getSubject(ctx: Context, { type, id }: SubjectName): Promise<SubjectContent> {
  const subject = await resolveSubject(ctx, { subjectType: type, subjectId: id });
  return { ...subject, ...(await contentOfSubject(ctx, subject)) };
}
