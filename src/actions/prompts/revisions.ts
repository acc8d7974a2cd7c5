import { and, desc, eq, lt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { PromptRevision } from "../../api/prompts.ts";
import type { Context } from "../../engine/context.ts";
import { resolvePrompt } from "../../engine/prompts.ts";
import type { PromptKind } from "../../evaluators/contract.ts";
import { numberIn, toPage } from "../../store/paging.ts";
import { prompts } from "../../store/tables/library.ts";

/** Newest first. */
export async function listRevisions(
  ctx: Context,
  kind: PromptKind,
  ref: string,
  { limit, cursor }: PageQuery,
): Promise<Page<PromptRevision>> {
  const { name } = await resolvePrompt(ctx, kind, ref);
  const older = lt(prompts.revision, numberIn(cursor) ?? Number.MAX_SAFE_INTEGER);
  const rows = await ctx.db
    .select()
    .from(prompts)
    .where(and(eq(prompts.kind, kind), eq(prompts.name, name), older))
    .orderBy(desc(prompts.revision))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    (row) => row.revision,
    (row) => row,
  );
}
