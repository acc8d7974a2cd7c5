import { invalid, type Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/values.ts";
import { Findings } from "../../rubric/findings.ts";
import { namingProblems } from "../../rubric/names.ts";
import type { Rubric } from "../../rubric/schema.ts";
import {
  expandShorthand,
  type FlatRubric,
  isShorthand,
  shorthandPath,
} from "../../rubric/shorthand.ts";
import { validateRubric } from "../../rubric/validate.ts";
import { conform } from "./conform.ts";
import { SHAPES, type Shape } from "./shapes.ts";

/** The fields that the API adds to a rubric, which may then be defined again as it was fetched. */
const FETCHED = /^(id|versionId|version|status|bump|createdAt|publishedAt)$/;

function refuseAny(problems: Problem[]): void {
  if (problems.length > 0) throw invalid("invalid_rubric", "The rubric", problems);
}

/**
 * `defineRubric` without zod. It gives the same rubric, and leaves rules, paths and sizes for the
 * server to check.
 */
export function defineRubric(definition: unknown): Rubric {
  const given = isRecord(definition) ? definition : {};
  const written = Object.fromEntries(
    Object.entries(given).filter(
      ([name]) => name !== "$schema" && !("versionId" in given && FETCHED.test(name)),
    ),
  );
  const isFlat = isShorthand(written);
  const found = new Findings();
  const read = conform(found, [], SHAPES[isFlat ? "FlatRubric" : "Rubric"] as Shape, written);
  refuseAny(found.problems);
  const rubric = isFlat ? expandShorthand(read as FlatRubric) : (read as Rubric);
  refuseAny(
    [...namingProblems(rubric, "key"), ...validateRubric(rubric).problems].map((problem) =>
      isFlat ? { ...problem, path: shorthandPath(problem.path) } : problem,
    ),
  );
  return rubric;
}
