import { eq } from "drizzle-orm";
import type { Agent, AgentLink, LinkPurpose } from "../api/agents.ts";
import type { Judging } from "../api/evaluations.ts";
import { notFound } from "../core/errors.ts";
import { defined } from "../core/values.ts";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";
import { agents } from "./tables/agents.ts";

export function findAgent(store: Store, name: string): Promise<Agent | undefined> {
  return store.cached(`agent ${name}`, () =>
    db(store).select().from(agents).where(eq(agents.name, name)).get(),
  );
}

export async function requireAgent(store: Store, name: string): Promise<Agent> {
  const agent = await findAgent(store, name);
  if (agent) return agent;
  throw notFound("agent", name.slice(0, 200), "`assay agents list` shows what there is.");
}

export function linksFor(agent: Agent, purpose: LinkPurpose): AgentLink[] {
  return agent.links.filter((link) => link.purpose === purpose);
}

/** The Evaluation link that is marked as the default, or the only one. */
export function defaultLink(agent: Agent): AgentLink | undefined {
  const links = linksFor(agent, "Evaluation");
  const only = links.length === 1 && links[0]?.default !== false ? links[0] : undefined;
  return links.find((link) => link.default) ?? only;
}

/** How a link says to judge, as the fields of a request. */
export function judgingOf({ rubric, evaluator, settings, passThreshold }: AgentLink): Judging {
  return defined({ rubric, evaluator, settings, passThreshold });
}
