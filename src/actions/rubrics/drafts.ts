import { and, eq, ne, sql } from "drizzle-orm";
import type { SavedDraft, VersionSummary } from "../../api/rubrics.ts";
import { hashOf } from "../../core/hash.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { chooseVersion, findRubric, requireDraft } from "../../engine/refs.ts";
import { checkHere } from "../../engine/versions.ts";
import { parseRubric, rubricKey } from "../../rubric/parse.ts";
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { summaryOf } from "../../store/rubrics.ts";
import { rubrics, rubricVersions } from "../../store/tables/library.ts";
import { refuseWhileImporting } from "../../store/transfer/imports.ts";
import { moveVersion } from "./publish.ts";

/** Takes either form of a rubric. A draft may be unfinished, and is never published from here. */
export function saveDraft(ctx: Context, rubric: unknown): Promise<SavedDraft> {
  return storeDraft(ctx, rubric);
}

export async function discardDraft(ctx: Context, ref: string): Promise<VersionSummary> {
  const named = await findRubric(ctx, ref);
  return moveVersion(ctx, named.rubric, requireDraft(named), { status: "Discarded" });
}

/**
 * Makes this the open draft of its key. The draft that it replaces
 * is kept as Discarded, since verdicts may name it.
 */
export async function storeDraft(ctx: Context, input: unknown): Promise<SavedDraft> {
  await refuseWhileImporting(ctx);
  const parsed = parseRubric(input);
  const key = rubricKey(parsed);
  const body = { ...parsed, key };
  const [id, hash, createdAt] = [newId(), await hashOf(body), now()];
  const rubricId = sql<string>`(SELECT id FROM rubrics WHERE key = ${key})`;
  const isDraft = and(eq(rubricVersions.rubricId, rubricId), sql`status = 'Draft'`);
  const [, , , open] = await transact(ctx, [
    db(ctx)
      .insert(rubrics)
      .values({ id: newId(), key, name: body.name, inline: false, createdAt })
      .onConflictDoUpdate({ target: rubrics.key, set: { name: body.name } }),
    db(ctx)
      .update(rubricVersions)
      .set({ status: "Discarded" })
      .where(and(isDraft, ne(rubricVersions.hash, hash))),
    db(ctx)
      .insert(rubricVersions)
      .values({ id, rubricId, status: "Draft", hash, body, createdAt })
      .onConflictDoNothing(),
    db(ctx)
      .select({ id: rubricVersions.id, rubricId: rubricVersions.rubricId })
      .from(rubricVersions)
      .where(isDraft),
    audited(ctx, "rubric.draft", key),
  ]);
  ctx.changed();
  const [saved] = (open?.results ?? []) as [{ id: string; rubric_id: string }];
  const named = await findRubric(ctx, saved.rubric_id);
  const { problems, warnings } = checkHere(input);
  const summary = summaryOf(named.rubric, await chooseVersion(ctx, named, saved.id));
  return { ...summary, problems, warnings };
}
