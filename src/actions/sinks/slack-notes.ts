// Reads what a message to Slack is about, and has it put into words.

import type { AlertReport, Tally } from "../../api/sinks.ts";
import type { DriftReport } from "../../api/statistics.ts";
import type { Context } from "../../engine/context.ts";
import type { Links } from "../../integrations/links.ts";
import type { Note } from "../../integrations/slack/blocks.ts";
import {
  alertNote,
  batchNote,
  driftNote,
  restNote,
  summaryNote,
} from "../../integrations/slack/notes.ts";
import { type Verdict, verdictNote } from "../../integrations/slack/verdict.ts";
import { totalOf } from "../../integrations/tallies.ts";
import { findBatch } from "../../store/batches.ts";
import {
  type Digest,
  eventsOfDigest,
  skipInDigest,
  someOfDigest,
  tallyDigest,
} from "../../store/history/digests.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { batchView, evaluationView } from "../../store/history/views.ts";
import { getPayload } from "../../store/payloads.ts";
import { rubricsCalled, versionBody } from "../../store/rubrics.ts";
import { viewOf } from "../../subject/view.ts";

/**
 * So many verdicts, batches and drifts are told in full, and the rest are counted. That makes at most
 * twelve notes of four blocks, and Slack takes fifty blocks.
 */
const IN_FULL = 3;

export async function notesOnAlert(
  ctx: Context,
  report: AlertReport,
  links: Links,
): Promise<Note[]> {
  return [alertNote(report, await namesOf(ctx, report.tallies), links)];
}

export async function notesOnDigest(ctx: Context, digest: Digest, links: Links): Promise<Note[]> {
  return [
    ...(await notesOnDrifts(ctx, digest, links)),
    ...(await notesOnVerdicts(ctx, digest, links)),
    ...(await notesOnBatches(ctx, digest, links)),
  ];
}

async function notesOnDrifts(ctx: Context, digest: Digest, links: Links): Promise<Note[]> {
  const { rows, total } = await eventsOfDigest(ctx, digest, "drift.found", IN_FULL);
  const notes = await Promise.all(
    rows.map(async ({ data }) => {
      const report = data as DriftReport;
      return driftNote(report, await nameOf(ctx, report.rubric.key), links);
    }),
  );
  return total > rows.length
    ? [...notes, restNote("drift.found", total - rows.length, links)]
    : notes;
}

async function notesOnBatches(ctx: Context, digest: Digest, links: Links): Promise<Note[]> {
  const { rows, total } = await eventsOfDigest(ctx, digest, "batch.done", IN_FULL);
  const notes: Note[] = [];
  for (const { about, standing } of rows) {
    const batch = await findBatch(ctx, about);
    const name = batch && (await nameOf(ctx, batch.plan.rubric.key));
    if (name) notes.push(batchNote(batchView(batch), name, standing === "failure", links));
    else await skipInDigest(ctx, digest, [about]);
  }
  return total > rows.length
    ? [...notes, restNote("batch.done", total - rows.length, links)]
    : notes;
}

async function notesOnVerdicts(ctx: Context, digest: Digest, links: Links): Promise<Note[]> {
  await skipInDigest(ctx, digest);
  const ids = await someOfDigest(ctx, digest, IN_FULL);
  const found = await Promise.all(ids.map((id) => verdictOf(ctx, id)));
  const deleted = ids.filter((_, index) => !found[index]);
  if (deleted.length > 0) await skipInDigest(ctx, digest, deleted);
  const notes = found.flatMap((verdict) => (verdict ? verdictNote(verdict, links) : []));
  const tallies = await tallyDigest(ctx, digest);
  if (totalOf(tallies) <= notes.length) return notes;
  const examples = notes.filter(({ tone }) => tone === "bad" || tone === "unjudged");
  return [summaryNote(tallies, await namesOf(ctx, tallies), examples.length, links), ...examples];
}

async function verdictOf(ctx: Context, id: string): Promise<Verdict | undefined> {
  const row = await findEvaluation(ctx, id);
  if (!row || row.status === "Withdrawn") return undefined;
  const { subjectId, subjectDigest, erasedAt } = row;
  // A subject with an id is known by that, and its text stays out of the channel.
  const isNameless = subjectId === subjectDigest && !erasedAt;
  const content = isNameless ? await getPayload(ctx, subjectId) : undefined;
  return {
    evaluation: evaluationView(row),
    rubric: await versionBody(ctx, row.versionId),
    output: content && viewOf(content).output,
  };
}

async function nameOf(ctx: Context, rubricKey: string): Promise<string> {
  const found = await rubricsCalled(ctx, rubricKey);
  return found.find(({ key }) => key === rubricKey)?.name ?? rubricKey;
}

/** More rubrics than a message lists, and few enough to look up one by one. */
const NAMED = 50;

async function namesOf(ctx: Context, tallies: Tally[]): Promise<Map<string, string>> {
  const keys = [...new Set(tallies.map(({ rubricKey }) => rubricKey))].slice(0, NAMED);
  return new Map(
    await Promise.all(keys.map(async (key) => [key, await nameOf(ctx, key)] as const)),
  );
}
