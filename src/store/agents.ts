import { and, eq, gt, gte, inArray, lt, sql } from "drizzle-orm";
import type { Agent, AgentLink, LinkPurpose } from "../api/agents.ts";
import type { Page, PageQuery } from "../api/common.ts";
import type { Judging } from "../api/evaluations.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { defined } from "../core/values.ts";
import { agentRun } from "../subject/providers.ts";
import { writeAudited } from "./audit.ts";
import { db, transact, upsert } from "./connection.ts";
import { pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { subjects } from "./tables/evaluations.ts";
import { agents } from "./tables/library.ts";
import { agentRuns, samplingPlaces } from "./tables/traffic.ts";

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
  const put = upsert(store, agents, agents.name, agent);
  await writeAudited(store, put, "agent.save", agent.name, { links: agent.links });
}

export async function dropAgent(store: StoreWithCaller, name: string): Promise<void> {
  const drop = db(store).delete(agents).where(eq(agents.name, name));
  await writeAudited(store, drop, "agent.delete", name);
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

export type AgentRunRow = typeof agentRuns.$inferSelect;

type Place = typeof samplingPlaces.$inferSelect;

/** Undefined when another agent has a run of that id. */
export async function putAgentRun(
  store: Store,
  run: Omit<AgentRunRow, "seq" | "storedAt">,
): Promise<AgentRunRow | undefined> {
  const [stored] = await db(store)
    .insert(agentRuns)
    .values({ ...run, storedAt: now() })
    .onConflictDoUpdate({
      target: agentRuns.id,
      set: { metadata: run.metadata, createdBy: run.createdBy },
      setWhere: sql`agent_id = excluded.agent_id`,
    })
    .returning();
  return stored;
}

/** Counts a run against a link's daily cap, or says that the cap is reached. It can be repeated. */
export async function takePlace(
  store: Store,
  { day, link, key }: Place,
  cap: number,
): Promise<boolean> {
  const ofTheDay = sql`FROM sampling_places WHERE day = ${day} AND link = ${link}`;
  const [, held] = await transact(store, [
    sql`INSERT OR IGNORE INTO sampling_places
        SELECT ${day}, ${link}, ${key} WHERE (SELECT count(*) ${ofTheDay}) < ${cap}`,
    sql`SELECT 1 ${ofTheDay} AND key = ${key}`,
  ]);
  return held?.results.length === 1;
}

/** Runs stored since a time, oldest first. One whose subject has been erased is left out. */
export function runsSince(
  store: Store,
  since: string,
  afterSeq: number,
  limit: number,
): Promise<{ run: AgentRunRow; digest: string }[]> {
  return db(store)
    .select({ run: agentRuns, digest: subjects.digest })
    .from(agentRuns)
    .crossJoin(subjects)
    .where(
      and(
        gt(agentRuns.seq, afterSeq),
        gte(sql`+${agentRuns.storedAt}`, since),
        eq(subjects.type, agentRun.type),
        eq(subjects.id, agentRuns.id),
      ),
    )
    .orderBy(agentRuns.seq)
    .limit(limit);
}

/** Deletes the records of older runs, and says whether more are left. Their subjects stay. */
export async function pruneRuns(store: Store, before: string, limit: number): Promise<boolean> {
  const { seq, storedAt } = agentRuns;
  const old = db(store).select({ seq }).from(agentRuns).where(lt(storedAt, before)).limit(limit);
  const [runs] = await db(store).batch([
    db(store).delete(agentRuns).where(inArray(seq, old)),
    db(store).delete(samplingPlaces).where(lt(samplingPlaces.day, before)),
  ]);
  return runs.meta.changes === limit;
}
