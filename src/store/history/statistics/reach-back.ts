// What each kind of figure needs from the archive before its query runs.
import { sql } from "drizzle-orm";
import { idAtTime } from "../../../core/ids.ts";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { recallAll, recallNewest } from "../archive/recall.ts";
import type { Search } from "../archive/search.ts";
import { hasArchive } from "../archive/segments.ts";
import { termsFor } from "../archive/terms.ts";
import { keptPart, type Population } from "./population.ts";
import { recallForLive } from "./rollup.ts";

/** Without `major`, every version of the rubric. */
type Reach = Pick<Population, "rubricId"> & Partial<Population>;

export function searchFor(reach: Reach): Search {
  const { from, to, major, metadata } = keptPart(reach as Population);
  const values = {
    agent_id: reach.agentId,
    model: reach.model,
    purpose: reach.purpose,
    evaluator: reach.evaluator,
    version_id: major === null ? reach.versionId : undefined,
    rubric_id: reach.rubricId,
    major,
  };
  return {
    from: from && idAtTime(from),
    before: to && idAtTime(to),
    terms: termsFor(values, metadata),
  };
}

/** For figures that count every record. */
export async function recallPopulations(store: Store, populations: Population[]): Promise<void> {
  const searches = populations.map(searchFor);
  for (const search of new Map(searches.map((one) => [JSON.stringify(one), one])).values()) {
    await recallAll(store, search);
  }
}

/** For a sample of `size`. Where the archive has too many, the sample is of the ids after the one given. */
export async function recallForSample(
  store: Store,
  reach: Reach,
  size: number,
): Promise<string | undefined> {
  await recallForLive(store);
  return recallNewest(store, searchFor(reach), size);
}

/** For the `count` newest records, which D1 has already if it has several times as many since. */
export async function recallForNewest(store: Store, reach: Reach, count: number): Promise<void> {
  if (!(await hasArchive(store))) return;
  await recallForLive(store);
  const search = searchFor(reach);
  const isFiltered = searchFor({ ...reach, major: undefined }).terms.length > 1;
  if (isFiltered || !(await hasSinceArchive(store, reach, search, 4 * count))) {
    await recallNewest(store, search, count);
  }
}

/** Whether D1 has more than `count` of the rubric's evaluations that are newer than every archived one. */
async function hasSinceArchive(
  store: Store,
  { rubricId, major }: Reach,
  { from = "", before = "~" }: Search,
  count: number,
): Promise<boolean> {
  const beyond = await db(store).all(sql`SELECT 1 FROM evaluations INDEXED BY evaluations_by_rubric
    WHERE rubric_id = ${rubricId} AND id < ${before}
      AND id > max(${from}, (SELECT coalesce(max(last_id), '') FROM archive_segments))
      AND major IS coalesce(${major ?? null}, major)
    LIMIT 1 OFFSET ${count}`);
  return beyond.length > 0;
}
