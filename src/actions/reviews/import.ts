import type { ImportedLabel, LabelImport, LabelImportResult } from "../../api/reviews.ts";
import { AssayError, invalid, type Problem } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import type { Context } from "../../engine/context.ts";
import { type ResolvedSubject, resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion, type Version } from "../../engine/versions.ts";
import { commit } from "../../store/history/commit.ts";
import { recordDraws } from "../../store/history/draws.ts";
import type { EvaluationRow } from "../../store/history/evaluations.ts";
import { supersedeOlderReviews } from "../../store/history/labels.ts";
import { importedLabels, type StoredLabel } from "../../store/history/reviews.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import { draftRow, reviewedRow } from "./rows.ts";

interface Checked {
  row: EvaluationRow;
  subject: ResolvedSubject;
}

/** Stores labels made elsewhere: all of them, or none. Sending the same ones again adds nothing. */
export async function importLabels(ctx: Context, request: LabelImport): Promise<LabelImportResult> {
  const version = await resolveVersion(ctx, request.rubric);
  const checked = await checkAll(ctx, version, request.labels);
  const digests = checked.map(({ subject }) => subject.digest);
  const earlier = await importedLabels(ctx, ctx.caller, version.pin.id, digests);
  const last = new Map(earlier.map((label) => [reviewerAndSubject(label), label.requestHash]));
  const fresh = checked.filter(({ row }) => last.get(reviewerAndSubject(row)) !== row.requestHash);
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

function reviewerAndSubject({
  rater,
  subjectType,
  subjectId,
  subjectDigest,
  contextId,
}: StoredLabel): string {
  return JSON.stringify([rater?.toLowerCase(), subjectType, subjectId, subjectDigest, contextId]);
}
