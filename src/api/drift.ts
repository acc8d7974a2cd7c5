import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { RubricDrift } from "../stats/drift.ts";
import { Cause, Judge, JudgeChange } from "../stats/drift-cause.ts";
import { Example, Slice } from "../stats/drift-slices.ts";
import { Summary } from "../stats/summary.ts";
import { Time } from "./common.ts";
import { PopulationShown } from "./population.ts";
import { CohortRubric, cohortFields } from "./statistics.ts";

export const DriftQuery = strict({
  ...cohortFields,
  days: z.coerce
    .number()
    .int()
    .min(1)
    .max(LIMITS.periodDays)
    .optional()
    .describe("The length of the current period, in place of `from`. Default 7."),
  previousFrom: Time.optional().describe("Default: as long a period as the current one."),
  previousTo: Time.optional().describe("Default: where the current period starts."),
  key: z.string().min(1).optional().describe("A metadata key, to compare two of its values."),
  previous: z.string().optional().describe("The earlier value of `key`."),
  current: z.string().optional().describe("The later value of `key`."),
  threshold: z.coerce.number().min(0).max(1).optional().describe("The least drop. Default 0.05."),
  passRateThreshold: z.coerce
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("The same for the pass rate. Default 0.05, or none where `threshold` is given."),
});
export type DriftQuery = z.infer<typeof DriftQuery>;

const Side = Summary.extend({
  from: z.string().nullable(),
  to: z.string().nullable(),
  value: z.string().nullable().describe("Of the metadata key, when two values are compared."),
  judges: z.array(Judge).describe("Each way in which it was judged, commonest first."),
});

export const DriftReport = RubricDrift.extend({
  rubric: CohortRubric,
  population: PopulationShown,
  agentId: z.string().nullable(),
  key: z.string().nullable(),
  threshold: z.number(),
  previous: Side,
  current: Side,
  message: z.string().describe("The finding in plain words."),
  judgeChanges: z.array(JudgeChange),
  cause: Cause.nullable().describe("Null unless a score or the pass rate fell."),
  focus: z
    .string()
    .nullable()
    .describe("The criterion that cause, slices and examples are about. Null: the overall score."),
  slices: z.array(Slice).describe("From a sample of up to 2,000 verdicts a side."),
  examples: z.array(Example).describe("The lowest current verdicts in that sample."),
}).meta({ id: "DriftReport" });
export type DriftReport = z.infer<typeof DriftReport>;
