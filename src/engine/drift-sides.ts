import type { DriftQuery } from "../api/drift.ts";
import { invalid } from "../core/errors.ts";
import { addDays, lastDays } from "../core/periods.ts";
import { DRIFT_DAYS } from "../stats/drift.ts";
import type { Sides } from "../stats/drift-slices.ts";
import type { Cohort } from "../store/statistics/cohort.ts";
import { requireOrdered } from "./cohorts.ts";

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The comparison", [{ path, message }]);
}

function twoPeriods(cohort: Cohort, query: DriftQuery): Sides<Cohort> {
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
  return { previous: { ...cohort, ...previous }, current: { ...cohort, from, to } };
}

function twoValues(cohort: Cohort, query: DriftQuery): Sides<Cohort> {
  const { key, previous, current, days, to } = query;
  if (key === undefined || previous === undefined || current === undefined) {
    refuse("key", "To compare two values of a metadata key, give key, previous and current.");
  }
  if (previous === current) refuse("current", "Give two different values.");
  if (query.previousFrom ?? query.previousTo) {
    refuse("previousFrom", "Compare two periods or two values of a key, not both.");
  }
  const from = days === undefined ? query.from : addDays(to ?? lastDays(days).to, -days);
  const side = (value: string): Cohort => ({
    ...cohort,
    from,
    metadata: { ...cohort.metadata, [key]: value },
  });
  return { previous: side(previous), current: side(current) };
}

/** The two parts of a cohort that a query compares. */
export function driftSides(cohort: Cohort, query: DriftQuery): Sides<Cohort> {
  if (query.days !== undefined && query.from !== undefined)
    refuse("days", "Give days or from, not both.");
  const byValue = (query.key ?? query.previous ?? query.current) !== undefined;
  return (byValue ? twoValues : twoPeriods)(cohort, query);
}
