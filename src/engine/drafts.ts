import { and, eq, ne, sql } from "drizzle-orm";
import type { SavedDraft } from "../api/rubrics.ts";
import { hashOf } from "../core/hash.ts";
import { newId, now } from "../core/ids.ts";
import { parseRubric, rubricKey } from "../rubric/parse.ts";
import { audited } from "../store/audit.ts";
import { summaryOf } from "../store/rubrics.ts";
import { rubrics, rubricVersions } from "../store/tables/library.ts";
import { refuseWhileImporting } from "../store/transfer/imports.ts";
import type { Context } from "./context.ts";
import { chooseVersion, findRubric } from "./refs.ts";
import { checkHere } from "./versions.ts";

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
  const { db } = ctx;
  const rubricId = sql<string>`(SELECT id FROM rubrics WHERE key = ${key})`;
  const isDraft = and(eq(rubricVersions.rubricId, rubricId), sql`status = 'Draft'`);
  const [, , , open] = await ctx.transact([
    db
      .insert(rubrics)
      .values({ id: newId(), key, name: body.name, inline: false, createdAt })
      .onConflictDoUpdate({ target: rubrics.key, set: { name: body.name } }),
    db
      .update(rubricVersions)
      .set({ status: "Discarded" })
      .where(and(isDraft, ne(rubricVersions.hash, hash))),
    db
      .insert(rubricVersions)
      .values({ id, rubricId, status: "Draft", hash, body, createdAt })
      .onConflictDoNothing(),
    db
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
