import type { Overview, OverviewQuery } from "../../api/statistics.ts";
import { lastDays } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { nodes } from "../../rubric/tree.ts";
import { DRIFT_DAYS, DRIFT_THRESHOLD, RubricDrift, rubricDrift } from "../../stats/drift.ts";
import { summarise } from "../../stats/summary.ts";
import { measured } from "../../stats/tally.ts";
import { rubricsUsedSince } from "../../store/history/statistics/active-rubrics.ts";
import { readKeptFrom } from "../../store/history/statistics/population.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { versionsOf } from "../../store/rubrics.ts";
import { shownTallies } from "./blind-figures.ts";
import { cohortOf, showPopulation } from "./cohorts.ts";
import { findDrift } from "./drift.ts";

/** How each rubric in use has fared lately, on its latest major version. */
export async function overview(ctx: Context, query: OverviewQuery): Promise<Overview> {
  const period = lastDays(query.days);
  const used = await rubricsUsedSince(ctx, period.from, {
    limit: query.limit,
    cursor: nameIn("overview", query.cursor),
  });
  const { items: shown, nextCursor } = toPage(
    used,
    query.limit,
    ({ key }) => nameCursor("overview", key),
    (row) => row,
  );
  const versions = Map.groupBy(
    await versionsOf(
      ctx,
      shown.map(({ id }) => id),
    ),
    ({ rubricId }) => rubricId,
  );
  const studied = await Promise.all(
    shown.map((rubric) =>
      cohortOf(ctx, { rubric, versions: versions.get(rubric.id) ?? [] }, period),
    ),
  );
  const kind = {
    purpose: query.purpose,
    evaluator: query.evaluator,
    keptFrom: await readKeptFrom(ctx),
  };
  const tallies = await shownTallies(
    ctx,
    studied.flatMap(({ cohort }) => {
      const population = { ...cohort, ...kind };
      const fresh = { ...population, once: "ever" } as const;
      return [
        { population },
        { population, groupBy: "day" },
        { population: { ...fresh, ...lastDays(DRIFT_DAYS, DRIFT_DAYS) }, criteria: true },
        { population: { ...fresh, ...lastDays(DRIFT_DAYS) }, criteria: true },
      ];
    }),
  );
  const items = studied.map(async ({ rubric, body }) => {
    const [whole, days = [], previous, current] = tallies.splice(0, 4);
    const keys = nodes(body.criteria).map(({ key }) => key);
    const quick = rubricDrift(previous?.get(null), current?.get(null), keys, DRIFT_THRESHOLD);
    // The quick figures leave repeats out. Only the full drift report can tell whether they belong in.
    const isDoubtful = quick.alert && measured(current?.get(null), "repeats").n > 0;
    const drift = isDoubtful ? RubricDrift.parse(await findDrift(ctx, rubric.id, kind)) : quick;
    return {
      rubric,
      ...summarise(whole?.get(null)),
      days: Array.from(days, ([day, tally]) => ({ day: day ?? "", ...summarise(tally) })).sort(
        (a, b) => a.day.localeCompare(b.day),
      ),
      drift,
    };
  });
  return {
    ...period,
    population: showPopulation({ ...period, ...kind }),
    items: await Promise.all(items),
    nextCursor,
  };
}
