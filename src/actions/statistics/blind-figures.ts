// A figure that rests on very few records gives away a withheld verdict among them.

import type { Context } from "../../engine/context.ts";
import { NO_SUMS, type Sums } from "../../stats/sums.ts";
import { isOfVerdicts, type Tally } from "../../stats/tally.ts";
import type { Population } from "../../store/history/statistics/population.ts";
import {
  readTallies,
  type Tallies,
  type TallyRequest,
} from "../../store/history/statistics/tallies.ts";
import { hidesAnyOf } from "../../store/history/withheld.ts";
import { blindOf } from "../evaluations/blind.ts";

const FEWEST_RECORDS = 5;

const isThin = ([measure, { n }]: [string, Sums]): boolean =>
  isOfVerdicts(measure) && n < FEWEST_RECORDS;

function withoutThinMeasures(tally: Tally): Tally {
  const kept = new Map([...tally].filter((entry) => !isThin(entry)));
  const n = tally.size - kept.size;
  return n === 0 ? tally : kept.set("withheld", { ...NO_SUMS, n });
}

/**
 * Tallies as the caller may see them. Every thin group is blanked, and not only the one with the
 * withheld verdict, which could otherwise be had by taking the rest from the whole.
 */
export async function shownTallies(
  ctx: Context,
  requests: readonly TallyRequest[],
): Promise<Tallies[]> {
  const [all, blind] = await Promise.all([readTallies(ctx, requests), blindOf(ctx)]);
  if (blind.length === 0) return all;
  return Promise.all(
    requests.map(async ({ population }, index) => {
      const tallies: Tallies = all[index] ?? new Map();
      const hasThin = [...tallies.values()].some((tally) => [...tally].some(isThin));
      if (!hasThin || !(await hidesAnyOf(ctx, blind, population))) return tallies;
      return new Map(Array.from(tallies, ([group, tally]) => [group, withoutThinMeasures(tally)]));
    }),
  );
}

/** A sample of a population's verdicts, or none of it if it is thin and one of them is withheld. */
export async function shownSample<Verdict>(
  ctx: Context,
  population: Population,
  sample: Verdict[],
): Promise<Verdict[]> {
  if (sample.length >= FEWEST_RECORDS) return sample;
  return (await hidesAnyOf(ctx, await blindOf(ctx), population)) ? [] : sample;
}
