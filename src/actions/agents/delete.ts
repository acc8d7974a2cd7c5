import { eq } from "drizzle-orm";
import type { Agent } from "../../api/agents.ts";
import type { Context } from "../../engine/context.ts";
import { requireAgent } from "../../store/agents.ts";
import { audited } from "../../store/audit.ts";
import { agents } from "../../store/tables/agents.ts";

/** Its evaluations stay, and keep its name. */
export async function deleteAgent(ctx: Context, name: string): Promise<Agent> {
  const agent = await requireAgent(ctx, name);
  await ctx.transact([
    ctx.db.delete(agents).where(eq(agents.name, name)),
    audited(ctx, "agent.delete", name, {}, { onlyIfChanged: true }),
  ]);
  return agent;
}
