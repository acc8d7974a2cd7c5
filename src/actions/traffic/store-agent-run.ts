import { sql } from "drizzle-orm";
import type { AgentRunRequest, StoredAgentRun } from "../../api/agent-runs.ts";
import { AssayError } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { requireOwnName, storeSubject } from "../../engine/subjects.ts";
import { sampleRun } from "../../engine/traffic/sample-run.ts";
import { linksFor, requireAgent } from "../../store/agents.ts";
import { mayStoreAs } from "../../store/subjects.ts";
import { agentRuns } from "../../store/tables/traffic.ts";
import { agentRun } from "../../subject/providers/agent-run.ts";
import { shapeSubject } from "../../subject/shape.ts";

/** Stores a run, and starts the evaluations that the agent's sampling links call for. */
export async function storeAgentRun(
  ctx: Context,
  agentId: string,
  request: AgentRunRequest,
): Promise<StoredAgentRun> {
  const agent = await requireAgent(ctx, agentId);
  const content = shapeSubject(agentRun.type, request);
  const { metadata, id = await idFromContent(ctx, [agentId, content, metadata]) } = request;
  await requireOwnName(ctx, { type: agentRun.type, id });
  await ctx.traffic.scheduleChores();
  const [run] = await ctx.db
    .insert(agentRuns)
    .values({ id, agentId, metadata, createdBy: ctx.caller.id, storedAt: now() })
    .onConflictDoUpdate({
      target: agentRuns.id,
      set: { metadata, createdBy: ctx.caller.id },
      setWhere: sql`agent_id = excluded.agent_id`,
    })
    .returning();
  if (!run) {
    throw new AssayError(409, {
      code: "run_id_taken",
      message: `Another agent has a run "${id}".`,
      hint: "Run ids are shared by all agents. Put the agent's name before the id.",
    });
  }
  const stored = await storeSubject(ctx, agentRun.type, id, content);
  const sampling = await Promise.all(
    linksFor(agent, "ProductionSampling").map((link) => sampleRun(ctx, link, run, stored)),
  );
  return { ...stored, sampling };
}

/** Two keys may post the very same run, and neither has chosen a name that the other holds. */
async function idFromContent(ctx: Context, run: unknown[]): Promise<string> {
  const id = await hashOf(run);
  const isFree = await mayStoreAs(ctx, ctx.caller, { type: agentRun.type, id });
  return isFree ? id : hashOf([...run, ctx.caller.id]);
}
