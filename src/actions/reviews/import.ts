import { and, eq, inArray, sql } from "drizzle-orm";
import type { ImportedLabel, LabelImport, LabelImportResult } from "../../api/reviews.ts";
import { may } from "../../core/caller.ts";
import { AssayError, invalid, type Problem } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { commit } from "../../engine/commit.ts";
import type { Context } from "../../engine/context.ts";
import { type ResolvedSubject, resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion, type Version } from "../../engine/versions.ts";
import { db } from "../../store/connection.ts";
import { recordDraws } from "../../store/history/draws.ts";
import { unindexed } from "../../store/history/evaluations.ts";
import { aboutSubjects, supersedeOlderReviews } from "../../store/history/labels.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import { type EvaluationRow, evaluations } from "../../store/tables/evaluations.ts";
import { draftRow, reviewedRow } from "./reviews.ts";

interface Checked {
  row: EvaluationRow;
  subject: ResolvedSubject;
}
type Slot = Pick<
  EvaluationRow,
  "rater" | "subjectType" | "subjectId" | "subjectDigest" | "contextId" | "requestHash"
>;

/** Stores labels made elsewhere: all of them, or none. Sending the same ones again adds nothing. */
export async function importLabels(ctx: Context, request: LabelImport): Promise<LabelImportResult> {
  const version = await resolveVersion(ctx, request.rubric);
  const checked = await checkAll(ctx, version, request.labels);
  const digests = checked.map(({ subject }) => subject.digest);
  const last = await lastImported(ctx, version.pin.id, digests);
  const fresh = checked.filter(({ row }) => last.get(slotOf(row)) !== row.requestHash);
  const result = { imported: fresh.length, unchanged: checked.length - fresh.length };
  if (request.dryRun) return result;

  await putNamedPayloads(
    ctx,
    fresh.map(({ subject }) => subject),
  );
  const drawn = request.random ? checked.map(({ subject }) => subject) : [];
  const alongside = [
    supersedeOlderReviews(fresh.map(({ row }) => row)),
    recordDraws(
      version.pin.id,
      drawn.map(({ id, digest }) => ({
        subjectDigest: digest,
        subjectId: id,
        alreadyPicked: false,
      })),
    ),
  ];
  await commit(
    ctx,
    fresh.map(({ row, subject }) => ({ row, exchanges: [], content: subject.content })),
    { alongside },
  );
  return result;
}

async function checkAll(
  ctx: Context,
  version: Version,
  labels: ImportedLabel[],
): Promise<Checked[]> {
  const checked: Checked[] = [];
  const problems: Problem[] = [];
  for (const [index, label] of labels.entries()) {
    try {
      const subject = await resolveSubject(ctx, label);
      const draft = draftRow(ctx, version, subject, label.contextId);
      const on = { draft, rubric: version.body, subject };
      const row = await reviewedRow(ctx, on, label, { imported: true });
      const requestHash = await hashOf([row.versionId, row.results, row.notes]);
      checked.push({ subject, row: { ...row, requestHash } });
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      const { message, problems: own = [{ message }] } = error.details;
      problems.push(...own.map(({ message }) => ({ path: `labels[${index}]`, message })));
    }
  }
  if (problems.length > 0) throw invalid("label_refused", "A label", problems);
  return checked;
}

function slotOf({ rater, subjectType, subjectId, subjectDigest, contextId }: Slot): string {
  return JSON.stringify([rater?.toLowerCase(), subjectType, subjectId, subjectDigest, contextId]);
}

/**
 * Superseded imports count too, so that an old sheet cannot undo a correction made since. For an
 * admin, so do other keys' where it has none, or a sheet sent again would double its people.
 */
async function lastImported(
  ctx: Context,
  rubricId: string,
  digests: string[],
): Promise<Map<string, string | null>> {
  const { rater, subjectType, subjectId, subjectDigest, contextId, requestHash } = evaluations;
  const isOwn = eq(evaluations.createdBy, ctx.caller.id);
  const rows = await db(ctx)
    .select({ rater, subjectType, subjectId, subjectDigest, contextId, requestHash })
    .from(evaluations)
    .where(
      and(
        aboutSubjects(rubricId, digests),
        eq(evaluations.evaluatorType, "Human"),
        inArray(unindexed(evaluations.status), ["Submitted", "Superseded"]),
        sql`${requestHash} IS NOT NULL AND ${evaluations.erasedAt} IS NULL`,
        may(ctx.caller, "admin") ? undefined : isOwn,
      ),
    )
    .orderBy(isOwn, unindexed(sql`${evaluations.seq}`));
  return new Map(rows.map((row) => [slotOf(row), row.requestHash]));
}
