import type { CohortFilter } from "../../api/statistics.ts";
import type { Context } from "../../engine/context.ts";
import { recentTags, tagsOfKey } from "../../store/history/statistics/releases.ts";
import { findPopulation } from "./cohorts.ts";

const KEYS_OFFERED = 4;
/** A key with more values than this among the newest evaluations holds ids, not releases. */
const MOST_VALUES = 50;
const NAMES_A_RELEASE = /release|version|build|commit|deploy|prompt|variant/i;

export interface Releases {
  key: string;
  /** The one that was judged last comes first. */
  values: string[];
}

/** The metadata keys that have two values or more to compare: `chosen`, then the likeliest. */
export async function listReleases(
  ctx: Context,
  ref: string,
  { purpose, evaluator }: CohortFilter,
  chosen?: string,
): Promise<Releases[]> {
  const { population } = await findPopulation(ctx, ref, { purpose, evaluator });
  const recent = await recentTags(ctx, population, MOST_VALUES);
  const rank = (key: string): number =>
    2 * Number(key === chosen) + Number(NAMES_A_RELEASE.test(key));
  const keys = [...new Set([chosen ?? [], recent.map(({ key }) => key)].flat())]
    .sort((a, b) => rank(b) - rank(a))
    .slice(0, 2 * KEYS_OFFERED);
  const older = await Promise.all(keys.map((key) => tagsOfKey(ctx, population, key, MOST_VALUES)));
  const tags = [...recent, ...older.flat()].sort((a, b) => (a.newest < b.newest ? 1 : -1));
  return keys
    .map((key) => ({
      key,
      values: [...new Set(tags.flatMap((tag) => (tag.key === key ? tag.value : [])))],
    }))
    .filter(({ values }) => values.length > 1)
    .slice(0, KEYS_OFFERED);
}
