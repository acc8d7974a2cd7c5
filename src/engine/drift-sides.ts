import type { DriftQuery } from "../api/drift.ts";
import { invalid } from "../core/errors.ts";
import { addDays, lastDays } from "../core/periods.ts";
import { DRIFT_DAYS } from "../stats/drift.ts";
import type { Sides } from "../stats/drift-slices.ts";
import type { Population } from "../store/statistics/population.ts";
import { requireOrdered } from "./cohorts.ts";

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The comparison", [{ path, message }]);
}

function twoPeriods(population: Population, query: DriftQuery): Sides<Population> {
  const { days = DRIFT_DAYS, to = lastDays(days).to, from = addDays(to, -days) } = query;
  const previousTo = query.previousTo ?? from;
  const length = Date.parse(to) - Date.parse(from);
  const previousFrom =
    query.previousFrom ?? new Date(Date.parse(previousTo) - length).toISOString();
  const previous = { from: previousFrom, to: previousTo };
  requireOrdered({ from, to });
  requireOrdered(previous, "previousFrom");
  if (Date.parse(previousTo) > Date.parse(from)) {
    refuse("previousTo", `The previous period must end by ${from}, where the current one starts.`);
  }
  return { previous: { ...population, ...previous }, current: { ...population, from, to } };
}

function twoValues(population: Population, query: DriftQuery): Sides<Population> {
  const { key, previous, current, days, to } = query;
  if (key === undefined || previous === undefined || current === undefined) {
    refuse("key", "To compare two values of a metadata key, give key, previous and current.");
  }
  if (previous === current) refuse("current", "Give two different values.");
  if (query.previousFrom ?? query.previousTo) {
    refuse("previousFrom", "Compare two periods or two values of a key, not both.");
  }
  const from = days === undefined ? query.from : addDays(to ?? lastDays(days).to, -days);
  const side = (value: string): Population => ({
    ...population,
    from,
    metadata: { ...population.metadata, [key]: value },
  });
  return { previous: side(previous), current: side(current) };
}

/** The two parts of a population that a query compares. */
export function driftSides(population: Population, query: DriftQuery): Sides<Population> {
  if (query.days !== undefined && query.from !== undefined)
    refuse("days", "Give days or from, not both.");
  const byValue = (query.key ?? query.previous ?? query.current) !== undefined;
  return (byValue ? twoValues : twoPeriods)(population, query);
}
