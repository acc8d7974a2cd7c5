import type { SubjectChoice } from "../api/evaluations.ts";
import type { StoredSubject } from "../api/subjects.ts";
import { AssayError, notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { requireFields } from "../evaluators/required-fields.ts";
import type { Rubric } from "../rubric/schema.ts";
import { transactKeepingPayloads } from "../store/erasure/keep-payloads.ts";
import { getPayload, putNamedPayloads } from "../store/payloads.ts";
import type { Store } from "../store/store.ts";
import { subjectDigestOf } from "../store/subjects.ts";
import { subjects } from "../store/tables/evaluations.ts";
import type { Content } from "../subject/content.ts";
import { digestOf } from "../subject/digest.ts";
import { shapeInline } from "../subject/shape.ts";
import type { Context } from "./context.ts";

export interface ResolvedSubject extends StoredSubject {
  /** Absent when the content is in R2 already. */
  content?: Content;
}

export const DEFAULT_SUBJECT_TYPE = "content";

export async function subjectOf(
  content: Content,
  type: string,
  id?: string,
): Promise<ResolvedSubject> {
  const digest = await digestOf(content);
  return { type, id: id ?? digest, digest, content };
}

/** The subject that came with a request, or else the record that it names. */
export async function resolveSubject(
  store: Store,
  choice: SubjectChoice,
): Promise<ResolvedSubject> {
  const { subject, subjectType: type = DEFAULT_SUBJECT_TYPE, subjectId: id } = choice;
  if (subject != null) return subjectOf(shapeInline(subject), type, id);
  if (id === undefined) {
    throw new AssayError(400, {
      code: "invalid_subject",
      message: "There is no subject.",
      hint: "Send one as subject, or name a stored record with subjectType and subjectId.",
    });
  }
  const digest = await subjectDigestOf(store, type, id);
  if (digest === undefined) throw subjectNotFound(type, id);
  return { type, id, digest };
}

export async function contentOfSubject(store: Store, subject: ResolvedSubject): Promise<Content> {
  const content = subject.content ?? (await getPayload(store, subject.digest));
  if (!content) throw subjectNotFound(subject.type, subject.id);
  return content;
}

/** Refuses a subject that lacks what the rubric requires. A stored one is read only if need be. */
export async function requireFieldsOf(
  store: Store,
  subject: ResolvedSubject,
  rubric: Rubric,
): Promise<void> {
  if (rubric.requires?.length) requireFields(rubric, await contentOfSubject(store, subject));
}

export function subjectNotFound(type: string, id: string): AssayError {
  const hint = "Store it with PUT /v1/subjects/{type}/{id}, or send its content as subject.";
  return notFound("subject", `${type}/${id}`, hint);
}

/** Stores shaped content under a type and id, in place of any record there. */
export async function storeSubject(
  ctx: Context,
  type: string,
  id: string,
  content: Content,
): Promise<StoredSubject> {
  const { digest } = await subjectOf(content, type, id);
  await putNamedPayloads(ctx, [{ type, id, digest, content }]);
  const record = { digest, storedAt: now(), storedBy: ctx.caller.id };
  const write = ctx.db
    .insert(subjects)
    .values({ type, id, ...record })
    .onConflictDoUpdate({ target: [subjects.type, subjects.id], set: record });
  await transactKeepingPayloads(ctx, [write], [{ digest, content }]);
  return { type, id, digest };
}
