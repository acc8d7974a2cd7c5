import { eq, type SQL, sql } from "drizzle-orm";
import type { RubricPin } from "../../../api/evaluations.ts";
import { hashOf } from "../../../core/hash.ts";
import { now } from "../../../core/ids.ts";
import { majorOf } from "../../../rubric/version.ts";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { passedOver } from "../../tables/traffic.ts";
import { allOf, keptPart } from "./population.ts";
import type { TallyRequest } from "./tallies.ts";

// Traffic that was sampled for a rubric and got no evaluation, so that figures can say so.

type Stored = typeof passedOver.$inferSelect;

interface Passing extends Pick<Stored, "reason">, Partial<Pick<Stored, "source" | "agentId">> {
  rubric: RubricPin;
  /** Identifies a subject that may be passed over again, so that it is counted once. */
  name?: string;
}

export interface PassedOverRow extends Pick<Stored, "reason" | "count"> {
  part: string | null;
  /** Whether the row's group is known. If not, it is counted as possibly belonging to every group. */
  placed: number;
}

const minuteOf = (time: string): string => `${new Date(time).toISOString().slice(0, 16)}:00.000Z`;

export async function notePassedOver(store: Store, passing: Passing): Promise<void> {
  const { rubric, name, ...about } = passing;
  const major = majorOf(rubric.version);
  const row = { ...about, rubricId: rubric.id, major, minute: minuteOf(now()) };
  const insert = db(store)
    .insert(passedOver)
    .values({ ...row, key: await hashOf(name ?? row), count: 1 });
  await (name === undefined
    ? insert.onConflictDoUpdate({ target: passedOver.key, set: { count: sql`count + 1` } })
    : insert.onConflictDoNothing());
}

/** For a subject that is being judged after all. */
export async function forgetPassedOver(store: Store, name: string): Promise<void> {
  await db(store)
    .delete(passedOver)
    .where(eq(passedOver.key, await hashOf(name)));
}

const PLACES = new Map<string | undefined, SQL>([
  [undefined, sql`NULL`],
  ["day", sql`substr(minute, 1, 10)`],
  ["agent", sql`agent_id`],
  ["metadata.source", sql`source`],
]);

/**
 * Only the source and the agent of such traffic are known. Under any other filter or grouping, all
 * of the capped may belong, and agents' failures are not reported.
 */
export function passedOverQuery({ population, groupBy }: TallyRequest): SQL {
  const { rubricId, major, from, to, agentId, model, purpose, evaluator, metadata } =
    keptPart(population);
  const { source, ...otherTags } = metadata ?? {};
  const part = PLACES.get(groupBy);
  const isKnown = part && model === undefined && Object.keys(otherTags).length === 0;
  const isSampled = (purpose ?? "ProductionSampling") === "ProductionSampling";
  const conditions = allOf([
    sql`rubric_id = ${rubricId} AND major IS ${major}`,
    (!isSampled || evaluator?.toLowerCase() === "human") && sql`false`,
    from !== undefined && sql`minute >= ${minuteOf(from)}`,
    to !== undefined && sql`minute < ${new Date(to).toISOString()}`,
    agentId !== undefined && sql`agent_id = ${agentId}`,
    source !== undefined && sql`source = ${source}`,
    !isKnown && sql`reason = 'capped'`,
  ]);
  return sql`SELECT ${part ?? sql`NULL`} AS part, ${Number(part !== undefined)} AS placed, reason,
      sum(count) AS count
    FROM passed_over WHERE ${conditions} GROUP BY 1, reason`;
}
