import type { RubricStats, StatsQuery } from "../../api/statistics.ts";
import { LIMITS } from "../../core/limits.ts";
import { findCohort } from "../../engine/cohorts.ts";
import type { Context } from "../../engine/context.ts";
import { nodes } from "../../rubric/tree.ts";
import { summarise } from "../../stats/summary.ts";
import { meanOf, measured } from "../../stats/tally.ts";
import { readTallies } from "../../store/statistics/tallies.ts";

export async function rubricStats(
  ctx: Context,
  ref: string,
  query: StatsQuery = {},
): Promise<RubricStats> {
  const { groupBy } = query;
  const { rubric, body, cohort } = await findCohort(ctx, ref, query);
  const [whole, grouped = []] = await readTallies(ctx, [
    { cohort, criteria: true },
    ...(groupBy ? [{ cohort, groupBy }] : []),
  ]);
  const tally = whole?.get(null);
  const groups = Array.from(grouped, ([value, part]) => ({ value, ...summarise(part) })).sort(
    (a, b) =>
      (groupBy === "day" ? 0 : b.count + b.failed - a.count - a.failed) ||
      ((a.value ?? "") < (b.value ?? "") ? -1 : 1),
  );
  const shown = groupBy === "day" ? groups : groups.slice(0, LIMITS.statisticsGroups);
  return {
    rubric,
    ...summarise(tally),
    criteria: nodes(body.criteria).map(({ key, name }) => {
      const { value, n, interval } = meanOf(measured(tally, `criterion:${key}`));
      return { key, name, n, meanScore: value, interval };
    }),
    groups: shown,
    moreGroups: shown.length < groups.length,
  };
}
