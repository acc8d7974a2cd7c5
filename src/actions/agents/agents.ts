import type { Agent, AgentLink, AgentRequest } from "../../api/agents.ts";
import type { Page, PageQuery } from "../../api/common.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { findRubric, refByKey } from "../../engine/refs.ts";
import { agentPage, dropAgent, judgingOf, putAgent, requireAgent } from "../../store/agents.ts";

const SAMPLING_FIELDS = ["sampleRate", "filter", "dailyCap"] as const;

/** Makes the agent, or replaces the one of that name. */
export async function saveAgent(ctx: Context, request: AgentRequest): Promise<Agent> {
  const links: AgentLink[] = [];
  for (const given of request.links) {
    const named = await findRubric(ctx, given.rubric);
    const link = { ...given, rubric: refByKey(named), rubricId: named.rubric.id };
    // A link that cannot judge is refused now, and not when the first run arrives.
    await planEvaluation(ctx, judgingOf(link), { routed: false });
    links.push(link);
  }
  const problems = links.flatMap((link, index) => linkProblems(link, links.slice(0, index)));
  if (problems.length > 0) throw invalid("invalid_request", "The agent", problems);

  const agent = { name: request.name, description: request.description, links, updatedAt: now() };
  await putAgent(ctx, agent);
  return agent;
}

export function getAgent(ctx: Context, name: string): Promise<Agent> {
  return requireAgent(ctx, name);
}

export function listAgents(ctx: Context, query: PageQuery): Promise<Page<Agent>> {
  return agentPage(ctx, query);
}

/** The agent's evaluations stay, and keep its name. */
export async function deleteAgent(ctx: Context, name: string): Promise<Agent> {
  const agent = await requireAgent(ctx, name);
  await dropAgent(ctx, name);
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
