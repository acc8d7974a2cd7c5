import { invalid, type Problem } from "../core/errors.ts";
import { check, problemsOf } from "../core/shapes.ts";
import { isRecord } from "../core/values.ts";
import { limitProblem } from "./bounds.ts";
import { namingProblems, reservedNameProblems } from "./names.ts";
import { salvageRubric, salvageShorthand } from "./salvage.ts";
import { Rubric } from "./schema.ts";
import { expandShorthand, FlatRubric, isShorthand, shorthandPath } from "./shorthand.ts";
import { tidy } from "./tidy.ts";
import { type Validation, validateRubric } from "./validate.ts";

export { rubricKey, slug } from "./names.ts";

interface ParsedRubric {
  /** With shape problems, only the parts that could be read, if any. */
  rubric?: Rubric;
  shapeProblems: Problem[];
  unreadScales?: string[];
  isFlat?: boolean;
}

function readShorthand(written: Record<string, unknown>): ParsedRubric {
  const input = tidy(FlatRubric, written) as Record<string, unknown>;
  const { data, error } = check(FlatRubric, input);
  const naming = namingProblems({ key: input.id, name: input.name }, "id");
  return {
    rubric: expandShorthand(data ?? salvageShorthand(input)),
    shapeProblems: [...naming, ...(error ? problemsOf(error) : [])],
    isFlat: true,
  };
}

function readFullForm(written: Record<string, unknown>): ParsedRubric {
  const input = tidy(Rubric, written) as Record<string, unknown>;
  const { data, error } = check(Rubric, input);
  const reserved = reservedNameProblems(input);
  return {
    ...(data && reserved.length === 0 ? { rubric: data } : salvageRubric(input)),
    shapeProblems: [
      ...namingProblems(input, "key"),
      ...reserved,
      ...(error ? problemsOf(error) : []),
    ],
  };
}

/** Ignored on input, so that a fetched rubric can be saved again. `$schema` is for editors. */
const ADDED_WHEN_FETCHED = [
  "$schema",
  "id",
  "versionId",
  "version",
  "status",
  "bump",
  "createdAt",
  "publishedAt",
];

function read(input: unknown): ParsedRubric {
  if (!isRecord(input)) {
    const message = "A rubric is an object with a name and criteria.";
    return { shapeProblems: [{ path: "", message }] };
  }
  const added = "versionId" in input ? ADDED_WHEN_FETCHED : ["$schema"];
  const written = Object.fromEntries(
    Object.entries(input).filter(([name]) => !added.includes(name)),
  );
  const pastLimit = limitProblem(written);
  if (pastLimit) return { shapeProblems: [pastLimit] };
  return isShorthand(written) ? readShorthand(written) : readFullForm(written);
}

/** Whether `paths` has the path, or the path of a field that contains it. */
function isWithin(path: string, paths: ReadonlySet<string>): boolean {
  // A quoted name is one step, whatever dots it holds.
  const steps = path.matchAll(/\["(?:[^"\\]|\\.)*"\]|[.[]|$/g);
  return [...steps].some(({ index }) => paths.has(path.slice(0, index)));
}

function validate({ rubric, shapeProblems, unreadScales, isFlat }: ParsedRubric): Validation {
  if (!rubric) return { problems: shapeProblems, warnings: [] };
  const misshapen = new Set(shapeProblems.map((problem) => problem.path));
  const asWritten = (found: Problem[]): Problem[] =>
    found
      .map(({ path, message }) => ({ path: isFlat ? shorthandPath(path) : path, message }))
      .filter(({ path }) => !isWithin(path, misshapen));
  const { problems, warnings } = validateRubric(rubric, unreadScales);
  return { problems: [...shapeProblems, ...asWritten(problems)], warnings: asWritten(warnings) };
}

function accept(parsed: ParsedRubric, problems: Problem[]): Rubric {
  if (parsed.rubric && problems.length === 0) return parsed.rubric;
  throw invalid("invalid_rubric", "The rubric", problems);
}

/** Reads either form into the full one. Only its shape must be right: a draft may be unfinished. */
export function parseRubric(input: unknown): Rubric {
  const parsed = read(input);
  return accept(parsed, parsed.shapeProblems.length > 0 ? validate(parsed).problems : []);
}

/** Reads a rubric that is fit to publish and to score with, or refuses it with every problem. */
export function parseValidRubric(input: unknown): Rubric {
  const parsed = read(input);
  return accept(parsed, validate(parsed).problems);
}

/** Every problem at once, each with a path into the input as it was written. */
export function checkRubric(input: unknown): Validation & { valid: boolean } {
  const validation = validate(read(input));
  return { valid: validation.problems.length === 0, ...validation };
}
