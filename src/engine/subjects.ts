import type { SubjectChoice } from "../api/evaluations.ts";
import type { StoredSubject } from "../api/subjects.ts";
import { may, onlyMadeBy } from "../core/caller.ts";
import { AssayError, notFound } from "../core/errors.ts";
import { requireFields } from "../evaluators/required-fields.ts";
import { type FilledRubric, fill } from "../rubric/checklist.ts";
import type { Rubric } from "../rubric/schema.ts";
import { misfitOf } from "../rubric/validate-own.ts";
import { transactKeepingPayloads } from "../store/erasure/keep-payloads.ts";
import {
  mayStoreAs,
  subjectDigestOf,
  subjectDigestsOf,
  writeRecord,
} from "../store/history/subjects.ts";
import { getPayload, putNamedPayloads } from "../store/payloads.ts";
import type { Store } from "../store/store.ts";
import { DEFAULT_SUBJECT_TYPE, type SubjectName, TEST_SUBJECT_TYPE } from "../store/subjects.ts";
import { type Content, digestOf, withCriteria } from "../subject/content.ts";
import { shapeInline } from "../subject/shape.ts";
import type { Context } from "./context.ts";

export interface ResolvedSubject extends StoredSubject {
  /** Absent when the content is in R2 already. */
  content?: Content;
}

const NOT_STORED = "Store it with PUT /v1/subjects/{type}/{id}, or send its content as subject.";
const NO_SUCH_TEST = "`assay test list` shows the stored tests. An erased one must be saved again.";
const NOT_OWN =
  "Without the scope read, a key names only its own subjects and, with review, those in the queue. Send the content as subject, or use a key with read.";

export async function subjectOf(
  content: Content,
  type: string,
  id?: string,
): Promise<ResolvedSubject> {
  const digest = await digestOf(content);
  return { type, id: id ?? digest, digest, content };
}

/**
 * The subject that came with a request, or else the one that it names. This is the only way from a
 * name to content, and gives nothing that the caller may not read.
 */
export async function resolveSubject(
  ctx: Context,
  choice: SubjectChoice,
): Promise<ResolvedSubject> {
  return resolveBy(ctx, choice, (name) => subjectDigestOf(ctx, ctx.caller, name));
}

/** `resolveSubject` for each of these choices, with their names looked up together. */
export async function resolverFor(
  ctx: Context,
  choices: SubjectChoice[],
): Promise<(choice: SubjectChoice) => Promise<ResolvedSubject>> {
  const names = choices.flatMap(
    ({ subject, subjectType: type = DEFAULT_SUBJECT_TYPE, subjectId: id }) =>
      subject == null && id !== undefined ? { type, id } : [],
  );
  const lookUp = await subjectDigestsOf(ctx, ctx.caller, names);
  return (choice) => resolveBy(ctx, choice, lookUp);
}

async function resolveBy(
  ctx: Context,
  choice: SubjectChoice,
  lookUp: (name: SubjectName) => Promise<string | undefined> | string | undefined,
): Promise<ResolvedSubject> {
  const { subject, criteria, subjectType: type = DEFAULT_SUBJECT_TYPE, subjectId: id } = choice;
  if (subject != null) {
    refuseReservedType(ctx, type);
    return subjectOf(withCriteria(shapeInline(subject), criteria), type, id);
  }
  if (id === undefined) {
    throw new AssayError(400, {
      code: "invalid_subject",
      message: "There is no subject.",
      hint: "Send one as subject, or name a stored record with subjectType and subjectId.",
    });
  }
  const digest = await lookUp({ type, id });
  if (digest !== undefined) {
    const stored = { type, id, digest };
    if (!criteria) return stored;
    refuseReservedType(ctx, type);
    return subjectOf(withCriteria(await contentOfSubject(ctx, stored), criteria), type, id);
  }
  if (type === TEST_SUBJECT_TYPE) throw subjectNotFound(type, id, NO_SUCH_TEST);
  throw subjectNotFound(type, id, onlyMadeBy(ctx.caller) ? NOT_OWN : undefined);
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
  if (!subject.content && !rubric.requires?.length) return;
  requireFields(rubric, await contentOfSubject(store, subject));
}

/** The rubric as it stands for this subject, or a refusal of criteria that do not fit it. */
export async function filledFor(
  store: Store,
  subject: ResolvedSubject,
  rubric: Rubric,
): Promise<FilledRubric> {
  const { criteria } = subject.content ?? (await getPayload(store, subject.digest)) ?? {};
  const misfit = misfitOf(rubric, criteria);
  if (misfit) throw misfit;
  return fill(rubric, criteria);
}

function subjectNotFound(type: string, id: string, hint = NOT_STORED): AssayError {
  return notFound("subject", `${type}/${id}`, hint);
}

/** Only an admin sends content under the name of a stored test, whether to store or to judge it. */
export function refuseReservedType({ caller }: Context, type: string): void {
  if (type !== TEST_SUBJECT_TYPE || may(caller, "admin")) return;
  throw new AssayError(403, {
    code: "subject_type_reserved",
    message: `Subjects of the type ${TEST_SUBJECT_TYPE} are stored tests, whose content only an admin may give.`,
    hint: "Choose another type, or name the test and send no content. An admin changes one with POST /v1/tests.",
  });
}

/** Refuses a name that is another key's, or of a type that Assay keeps for itself. */
export async function requireOwnName(ctx: Context, name: SubjectName): Promise<void> {
  refuseReservedType(ctx, name.type);
  if (await mayStoreAs(ctx, ctx.caller, name)) return;
  throw new AssayError(409, {
    code: "subject_taken",
    message: `The name ${name.type}/${name.id} belongs to another key.`,
    hint: "Choose another type or id. If this key succeeds that one, make it with `assay keys create --replaces ID`.",
  });
}

/** Stores shaped content under a type and id, in place of the caller's own record there. */
export async function storeSubject(
  ctx: Context,
  type: string,
  id: string,
  content: Content,
): Promise<StoredSubject> {
  await requireOwnName(ctx, { type, id });
  const { digest } = await subjectOf(content, type, id);
  await putNamedPayloads(ctx, [{ type, id, digest, content }]);
  const write = writeRecord(ctx.caller, { type, id }, digest);
  await transactKeepingPayloads(ctx, [write], [{ digest, content }]);
  // Of two keys that take a name at once, one has written nothing, and must not be told otherwise.
  await requireOwnName(ctx, { type, id });
  return { type, id, digest };
}
