import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Settings } from "./settings.ts";

// These schemas check shape alone. Ranges and cross-references are checked in validate.ts,
// so that an unfinished draft can be saved.

export const NotApplicablePolicy = z.enum([
  "ExcludeAndRedistribute",
  "CountAsZero",
  "FailEvaluation",
  "NotAllowed",
]);
export type NotApplicablePolicy = z.infer<typeof NotApplicablePolicy>;

export const LevelsScale = strict({
  type: z.literal("levels"),
  levels: z.array(strict({ label: z.string(), value: z.number() })),
});
export type LevelsScale = z.infer<typeof LevelsScale>;

export const NumericScale = strict({
  type: z.literal("numeric"),
  min: z.number(),
  max: z.number(),
  step: z.number().optional(),
  higherIsBetter: z.boolean().optional(),
});
export type NumericScale = z.infer<typeof NumericScale>;

export const Scale = z.discriminatedUnion("type", [LevelsScale, NumericScale]);
export type Scale = z.infer<typeof Scale>;

const RuleOutcome = z
  .union([z.string(), z.number()])
  .describe("Left out, the criterion is unanswered when the rule goes that way.");

const CallMatch = strict({
  order: z.enum(["exact", "any"]).optional(),
  extraCalls: z.enum(["forbidden", "allowed"]).optional(),
  arguments: z.enum(["exact", "subset", "ignored"]).optional(),
  failedCalls: z.enum(["counted", "ignored"]).optional(),
  tools: z.array(z.string()).optional().describe("Looks at these tools alone, on both sides."),
}).describe("How tool calls are compared. The first choice of each field is its default.");

export const Rule = strict({
  path: z.string().describe("Dotted, into the subject's data."),
  operator: z.enum([
    "equals",
    "notEquals",
    "in",
    "notIn",
    "contains",
    "exists",
    "isJson",
    "lengthBetween",
    "gte",
    "lte",
    "between",
    "matches",
    "matchesSchema",
    "callsMatch",
    "noRepeatedCalls",
  ]),
  values: z.array(z.unknown()).optional(),
  each: z
    .enum(["any", "all"])
    .optional()
    .describe("Asks about the elements of a list. Of an empty one, all is true and any is false."),
  match: CallMatch.optional(),
  levelWhenTrue: RuleOutcome.optional(),
  levelWhenFalse: RuleOutcome.optional(),
  notApplicableWhenMissing: z.boolean().optional(),
});
export type Rule = z.infer<typeof Rule>;

export const PartKind = z.enum(["claim", "referenceClaim", "document"]);
export type PartKind = z.infer<typeof PartKind>;

export const SubjectField = z.enum(["input", "context", "reference", "output"]);
export type SubjectField = z.infer<typeof SubjectField>;

export const Criterion = strict({
  key: z.string().describe("Stays the same across versions."),
  name: z.string(),
  description: z.string().optional(),
  weight: z.number().optional(),
  advisory: z.boolean().optional().describe("Shown, never counted."),
  gate: strict({ minimum: z.number().optional() }).optional(),
  rollup: z.enum(["WeightedMean", "Minimum", "Maximum"]).optional(),
  get criteria() {
    return z.array(Criterion).optional();
  },
  scale: z.string().optional(),
  notApplicablePolicy: NotApplicablePolicy.optional(),
  anchors: z.record(z.string(), z.string()).optional(),
  hints: z.union([z.string(), z.array(z.string())]).optional(),
  rationaleRequired: z.boolean().optional(),
  evidenceRequired: z.boolean().optional(),
  passScore: z.number().optional(),
  rule: Rule.optional(),
  askOfEach: PartKind.optional().describe(
    "Asks this of each claim in the output or the reference, or each document in the context. The answer is the share that meet it.",
  ),
  against: z
    .array(SubjectField)
    .optional()
    .describe("What the judge sees beside the parts. Default: context, or input for documents."),
}).meta({ id: "Criterion" });
export type Criterion = z.infer<typeof Criterion>;

export const Requires = z
  .array(z.union([z.string(), strict({ anyOf: z.array(z.string()) })]))
  .describe("Fields without which a subject is refused: paths, or `{anyOf}` for alternatives.");

export const Rubric = strict({
  key: z.string().optional(),
  name: z.string(),
  instructions: z.string().optional(),
  requires: Requires.optional(),
  passThreshold: z.number().optional(),
  minimumCompleteness: z.number().optional(),
  notApplicablePolicy: NotApplicablePolicy.optional(),
  bands: z.array(strict({ label: z.string(), min: z.number(), max: z.number() })).optional(),
  displayRange: strict({ min: z.number(), max: z.number() }).optional(),
  scales: z.record(z.string(), Scale),
  criteria: z.array(Criterion),
  evaluator: z.string().optional(),
  settings: Settings.optional(),
}).meta({ id: "Rubric" });
export type Rubric = z.infer<typeof Rubric>;

type Requirement = NonNullable<Rubric["requires"]>[number];

/** A subject meets the requirement if it has any one of these paths. */
export function pathsOf(requirement: Requirement): string[] {
  return typeof requirement === "string" ? [requirement] : requirement.anyOf;
}

/** For example "input; and one of context, toolResults". */
export function describeRequirements(requirements: readonly Requirement[]): string {
  return requirements
    .map(pathsOf)
    .map((paths) => (paths.length > 1 ? `one of ${paths.join(", ")}` : paths[0]))
    .join("; and ");
}
