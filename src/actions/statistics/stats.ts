import type { RubricStats, StatsQuery } from "../../api/statistics.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { findPopulation, showPopulation } from "../../engine/populations.ts";
import { shownTallies } from "../../engine/review/blind-figures.ts";
import { nodes } from "../../rubric/tree.ts";
import { meanFromSums } from "../../stats/intervals.ts";
import { summarise } from "../../stats/summary.ts";
import { allowingForMissing, measured } from "../../stats/tally.ts";

export async function rubricStats(
  ctx: Context,
  ref: string,
  query: StatsQuery = {},
): Promise<RubricStats> {
  const { groupBy } = query;
  const { rubric, body, population } = await findPopulation(ctx, ref, query);
  const [whole, grouped = []] = await shownTallies(ctx, [
    { population, criteria: true },
    ...(groupBy ? [{ population, groupBy }] : []),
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
    population: showPopulation(population),
    ...summarise(tally),
    criteria: nodes(body.criteria).map(({ key, name }) => {
      const mean = meanFromSums(measured(tally, `criterion:${key}`));
      const { value, n, interval } = allowingForMissing(mean, tally);
      return { key, name, n, meanScore: value, interval };
    }),
    groups: shown,
    moreGroups: shown.length < groups.length,
  };
}
