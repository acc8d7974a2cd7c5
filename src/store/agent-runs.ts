import { and, eq, gt, gte, inArray, lt, sql } from "drizzle-orm";
import { now } from "../core/ids.ts";
import { agentRun } from "../subject/providers.ts";
import { db, transact } from "./connection.ts";
import type { Store } from "./store.ts";
import { subjects } from "./tables/evaluations.ts";
import { agentRuns, samplingPlaces } from "./tables/traffic.ts";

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
