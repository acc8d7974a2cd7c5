import type { z } from "zod";
import { check } from "../core/shapes.ts";
import { isRecord } from "../core/values.ts";
import { Criterion, Rubric, Scale } from "./schema.ts";
import { FlatCriterion, FlatRubric } from "./shorthand.ts";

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

export function salvageRubric(input: Record<string, unknown>): {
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

export function salvageShorthand(input: Record<string, unknown>): FlatRubric {
  const criteria = listOf(input.criteria).map((node) => ({
    id: "",
    description: "",
    ...readableFields(FlatCriterion, node),
  }));
  return { name: "", ...readableFields(FlatRubric, input), criteria };
}
