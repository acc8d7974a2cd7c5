import { and, eq, notExists, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/sqlite-core";
import type { Page } from "../../api/common.ts";
import type { PromptQuery, PromptRevision } from "../../api/prompts.ts";
import type { Context } from "../../engine/context.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { prompts } from "../../store/tables/library.ts";

/** The latest revision of each prompt, by kind and name. */
export async function listPrompts(ctx: Context, query: PromptQuery): Promise<Page<PromptRevision>> {
  const { kind, limit, cursor } = query;
  const [afterKind, afterName = ""] = nameIn("prompts", cursor).split("/");
  const next = alias(prompts, "next");
  const isNext = sql`(${next.kind}, ${next.name}, ${next.revision}) = (${prompts.kind}, ${prompts.name}, ${prompts.revision} + 1)`;
  const rows = await ctx.db
    .select()
    .from(prompts)
    .where(
      and(
        kind && eq(prompts.kind, kind),
        sql`(${prompts.kind}, ${prompts.name}) > (${afterKind}, ${afterName})`,
        notExists(ctx.db.select({ revision: next.revision }).from(next).where(isNext)),
      ),
    )
    .orderBy(prompts.kind, prompts.name)
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    (row) => nameCursor("prompts", `${row.kind}/${row.name}`),
    (row) => row,
  );
}
