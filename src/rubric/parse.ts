import type { z } from "zod";
import { invalid, type Problem } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { check, problemsOf } from "../core/shapes.ts";
import { byteLength, isRecord, nestsDeeperThan } from "../core/values.ts";
import { namingProblems, reservedNameProblems } from "./names.ts";
import { Criterion, Rubric, Scale } from "./schema.ts";
import {
  expandShorthand,
  FlatCriterion,
  FlatRubric,
  isShorthand,
  shorthandPath,
} from "./shorthand.ts";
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

// A rubric of the wrong shape still has parts that can be validated. These functions keep the
// readable parts at their paths, so that the author learns of every problem at once.

const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The value without unknown fields, if those are all that is wrong with it. */
function readable<T>(schema: z.ZodType<T>, value: unknown): T | undefined {
  const issues = check(schema, value).error?.issues ?? [];
  return issues.every((issue) => issue.code === "unrecognized_keys") ? (value as T) : undefined;
}

function readableFields<Schema extends z.ZodObject>(
  schema: Schema,
  value: unknown,
): Partial<z.infer<Schema>> {
  const fields = Object.entries(schema.shape)
    .filter(([name]) => name !== "criteria")
    .map(([name, field]) => [name, readable(field, recordOf(value)[name])]);
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}

function salvageCriterion(value: unknown): Criterion {
  const { criteria } = recordOf(value);
  const children = criteria === undefined ? undefined : listOf(criteria).map(salvageCriterion);
  return { key: "", name: "", ...readableFields(Criterion, value), criteria: children };
}

function salvageRubric(input: Record<string, unknown>): {
  rubric: Rubric;
  unreadScales: string[];
} {
  const written = Object.entries(recordOf(input.scales));
  const scales = Object.fromEntries(written.filter(([, scale]) => readable(Scale, scale)));
  const rubric = {
    name: "",
    ...readableFields(Rubric, input),
    scales: scales as Rubric["scales"],
    criteria: listOf(input.criteria).map(salvageCriterion),
  };
  const unreadScales = written.map(([name]) => name).filter((name) => !Object.hasOwn(scales, name));
  return { rubric, unreadScales };
}

function salvageShorthand(input: Record<string, unknown>): FlatRubric {
  const criteria = listOf(input.criteria).map((node) => ({
    id: "",
    description: "",
    ...readableFields(FlatCriterion, node),
  }));
  return { name: "", ...readableFields(FlatRubric, input), criteria };
}

function childrenOf(node: unknown): unknown[] {
  return isRecord(node) && Array.isArray(node.criteria) ? node.criteria : [];
}

function treeProblem(input: unknown): string | undefined {
  let count = 0;
  let level = childrenOf(input);
  for (let depth = 1; level.length > 0; depth++) {
    count += level.length;
    if (depth > LIMITS.nesting) return `Criteria nest over ${LIMITS.nesting} deep. Flatten them.`;
    if (count > LIMITS.criteria)
      return `There are over ${LIMITS.criteria} criteria. Split them up.`;
    level = level.flatMap(childrenOf);
  }
  return undefined;
}

function longListProblem(input: Record<string, unknown>): Problem | undefined {
  const named = isRecord(input.scales) ? input.scales : {};
  const scales = Object.values(named);
  const lengthOf = (list: unknown): number => (Array.isArray(list) ? list.length : 0);
  if (scales.length > LIMITS.criteria) {
    return { path: "scales", message: `There are over ${LIMITS.criteria} scales.` };
  }
  if (Object.keys(named).some((name) => [...name].length > LIMITS.keyLength)) {
    return { path: "scales", message: `A scale's name is over ${LIMITS.keyLength} characters.` };
  }
  if (scales.some((scale) => isRecord(scale) && lengthOf(scale.levels) > LIMITS.levels)) {
    return {
      path: "scales",
      message: `A scale has over ${LIMITS.levels} levels. Make it numeric.`,
    };
  }
  if (lengthOf(input.bands) > LIMITS.levels) {
    return { path: "bands", message: `There are over ${LIMITS.levels} bands.` };
  }
  return undefined;
}

/** The size or depth limit that raw input breaks. Checked before any code recurses into it. */
export function limitProblem(input: Record<string, unknown>): Problem | undefined {
  const message = treeProblem(input);
  if (message) return { path: "criteria", message };
  if (nestsDeeperThan(input, LIMITS.jsonDepth)) {
    return { path: "", message: `The rubric nests over ${LIMITS.jsonDepth} levels deep.` };
  }
  if (byteLength(JSON.stringify(input)) > LIMITS.rubricBytes) {
    return { path: "", message: `The rubric is over the limit of ${LIMITS.rubricBytes} bytes.` };
  }
  return longListProblem(input);
}
