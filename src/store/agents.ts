import { eq } from "drizzle-orm";
import type { Agent, AgentLink, LinkPurpose } from "../api/agents.ts";
import type { Page, PageQuery } from "../api/common.ts";
import type { Judging } from "../api/evaluations.ts";
import { notFound } from "../core/errors.ts";
import { defined } from "../core/values.ts";
import { writeAudited } from "./audit.ts";
import { db } from "./connection.ts";
import { pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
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

export function agentPage(store: Store, query: PageQuery): Promise<Page<Agent>> {
  return store.cached(`agents ${query.limit} after ${query.cursor ?? ""}`, () =>
    pageByName(store, agents, "name", query),
  );
}

export async function putAgent(store: StoreWithCaller, agent: Agent): Promise<void> {
  const put = db(store)
    .insert(agents)
    .values(agent)
    .onConflictDoUpdate({ target: agents.name, set: agent });
  await writeAudited(store, put, "agent.save", agent.name, { links: agent.links });
}

export async function dropAgent(store: StoreWithCaller, name: string): Promise<void> {
  await writeAudited(
    store,
    db(store).delete(agents).where(eq(agents.name, name)),
    "agent.delete",
    name,
  );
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
