import type { Problem } from "../core/errors.ts";
import { Findings, type Path } from "./findings.ts";
import { round } from "./round.ts";
import type { Rubric, Scale } from "./schema.ts";
import { checkCriteria } from "./validate-criteria.ts";
import { checkPath } from "./validate-rule.ts";

export interface Validation {
  problems: Problem[];
  warnings: Problem[];
}

function checkScale(found: Findings, at: Path, scale: Scale): void {
  if (scale.type === "numeric") {
    found.requireRange(at, scale);
    if (scale.step !== undefined && scale.step <= 0) {
      found.refuse([...at, "step"], "The step must be above 0. Leave it out to allow any value.");
    }
    return;
  }
  const path = [...at, "levels"];
  if (scale.levels.length < 2) found.refuse(path, "A scale needs at least two levels.");
  found.requireDistinctLabels(path, scale.levels);
  for (const [index, level] of scale.levels.entries()) {
    found.requireFraction([...path, index, "value"], level.value);
  }
}

function checkBands(found: Findings, bands: NonNullable<Rubric["bands"]>): void {
  found.requireDistinctLabels(["bands"], bands);
  const ascending = bands
    .map(({ min, max }, index) => ({ min: round(min), max: round(max), at: ["bands", index] }))
    .sort((a, b) => a.min - b.min);
  let covered = 0;
  for (const { min, max, at } of ascending) {
    found.requireFraction([...at, "min"], min);
    found.requireFraction([...at, "max"], max);
    found.requireRange(at, { min, max });
    if (min > covered) {
      found.refuse([...at, "min"], `The bands leave a gap from ${covered} to ${min}.`);
    } else if (min < covered && covered > 0) {
      found.refuse([...at, "min"], `This band overlaps another, which runs to ${covered}.`);
    }
    covered = Math.max(covered, max);
  }
  const last = ascending.at(-1);
  if (last && covered < 1) {
    found.refuse([...last.at, "max"], `The bands leave a gap from ${covered} to 1.`);
  }
}

function checkRequires(found: Findings, requires: NonNullable<Rubric["requires"]>): void {
  for (const [index, required] of requires.entries()) {
    if (typeof required === "string") {
      checkPath(found, ["requires", index], required);
      continue;
    }
    const at = ["requires", index, "anyOf"];
    if (required.anyOf.length === 0) found.refuse(at, "Name at least one field.");
    for (const [place, path] of required.anyOf.entries()) checkPath(found, [...at, place], path);
  }
}

/**
 * Everything that stops a well-shaped rubric from being published. `unreadScales` names scales that
 * were dropped for having the wrong shape, so that their leaves are not blamed as well.
 */
export function validateRubric(rubric: Rubric, unreadScales: readonly string[] = []): Validation {
  const found = new Findings();
  const brokenScales = new Set(unreadScales);
  found.requireFraction(["passThreshold"], rubric.passThreshold);
  found.requireFraction(["minimumCompleteness"], rubric.minimumCompleteness);
  if (rubric.displayRange) found.requireRange(["displayRange"], rubric.displayRange);
  checkBands(found, rubric.bands ?? []);
  checkRequires(found, rubric.requires ?? []);
  for (const [name, scale] of Object.entries(rubric.scales)) {
    const before = found.problems.length;
    checkScale(found, ["scales", name], scale);
    if (scale.type === "numeric" && found.problems.length > before) brokenScales.add(name);
  }
  checkCriteria(found, rubric, brokenScales);
  return { problems: found.problems, warnings: found.warnings };
}
