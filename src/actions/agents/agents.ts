import { eq, gt } from "drizzle-orm";
import type { Agent, AgentLink, AgentRequest } from "../../api/agents.ts";
import type { Page, PageQuery } from "../../api/common.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { findRubric } from "../../engine/refs.ts";
import { judgingOf, requireAgent } from "../../store/agents.ts";
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { agents } from "../../store/tables/agents.ts";

const SAMPLING_FIELDS = ["sampleRate", "filter", "dailyCap"] as const;

/** Makes the agent, or replaces the one of that name. */
export async function saveAgent(ctx: Context, request: AgentRequest): Promise<Agent> {
  const links: AgentLink[] = [];
  for (const given of request.links) {
    const { rubric, suffix } = await findRubric(ctx, given.rubric);
    // By key, since a rubric's name may change or become ambiguous.
    const ref = suffix === undefined ? rubric.key : `${rubric.key}@${suffix}`;
    const link = { ...given, rubric: ref, rubricId: rubric.id };
    // A link that cannot judge is refused now, and not when the first run arrives.
    await planEvaluation(ctx, judgingOf(link), { routed: false });
    links.push(link);
  }
  const problems = links.flatMap((link, index) => linkProblems(link, links.slice(0, index)));
  if (problems.length > 0) throw invalid("invalid_request", "The agent", problems);

  const agent = { name: request.name, description: request.description, links, updatedAt: now() };
  await transact(ctx, [
    db(ctx).insert(agents).values(agent).onConflictDoUpdate({ target: agents.name, set: agent }),
    audited(ctx, "agent.save", agent.name, { links }),
  ]);
  return agent;
}

function linkProblems(link: AgentLink, earlier: AgentLink[]): Problem[] {
  const problems: Problem[] = [];
  const report = (field: string, message: string): void => {
    problems.push({ path: `links[${earlier.length}].${field}`, message });
  };
  if (earlier.some((one) => one.purpose === link.purpose && one.rubricId === link.rubricId)) {
    report("rubric", `This rubric is linked for ${link.purpose} already.`);
  }
  if (link.default && link.purpose !== "Evaluation") {
    report("default", "Only an Evaluation link can be the default.");
  } else if (link.default && earlier.some((one) => one.default)) {
    report("default", "Another link is the default already.");
  }
  if (link.maxRetries !== undefined && link.purpose !== "SelfCheck") {
    report("maxRetries", "It needs the purpose SelfCheck.");
  }
  for (const field of link.purpose === "ProductionSampling" ? [] : SAMPLING_FIELDS) {
    if (link[field] !== undefined) report(field, "It needs the purpose ProductionSampling.");
  }
  return problems;
}

export function getAgent(ctx: Context, name: string): Promise<Agent> {
  return requireAgent(ctx, name);
}

export async function listAgents(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Agent>> {
  const rows = await ctx.cached(`agents ${limit} after ${cursor ?? ""}`, () =>
    db(ctx)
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

/** Its evaluations stay, and keep its name. */
export async function deleteAgent(ctx: Context, name: string): Promise<Agent> {
  const agent = await requireAgent(ctx, name);
  await transact(ctx, [
    db(ctx).delete(agents).where(eq(agents.name, name)),
    audited(ctx, "agent.delete", name, {}, { onlyIfChanged: true }),
  ]);
  return agent;
}
