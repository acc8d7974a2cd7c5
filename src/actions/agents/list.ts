import { gt } from "drizzle-orm";
import type { Agent } from "../../api/agents.ts";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Context } from "../../engine/context.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { agents } from "../../store/tables/agents.ts";

export async function listAgents(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Agent>> {
  const rows = await ctx.cached(`agents ${limit} after ${cursor ?? ""}`, () =>
    ctx.db
      .select()
      .from(agents)
      .where(gt(agents.name, nameIn("agents", cursor)))
      .orderBy(agents.name)
      .limit(limit + 1),
  );
  return toPage(
    rows,
    limit,
    ({ name }) => nameCursor("agents", name),
    (agent) => agent,
  );
}
