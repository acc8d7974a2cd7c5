import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Answer, Warning } from "../rubric/result.ts";
import { Settings } from "../rubric/settings.ts";
import { ErrorDetails, Metadata, pageFields } from "./common.ts";
import { PromptPins, RubricPin, Usage } from "./evaluations.ts";
import { RefOrRubric } from "./rubrics.ts";

const Output = z
  .unknown()
  .refine((output): boolean => output != null, "Give the output to compare.");

export const Pair = z
  .object({
    input: z.unknown().optional().describe("What both outputs answer."),
    context: z.unknown().optional(),
    reference: z.unknown().optional(),
    a: Output,
    b: Output,
  })
  .meta({ id: "Pair" });
export type Pair = z.infer<typeof Pair>;

export const ComparisonRequest = strict({
  rubric: RefOrRubric,
  ...Pair.shape,
  settings: Settings.optional(),
  metadata: Metadata.optional(),
}).meta({ id: "ComparisonRequest" });
export type ComparisonRequest = z.infer<typeof ComparisonRequest>;

const Winner = z.enum(["a", "b", "tie"]);

const preferenceFields = {
  winner: Winner.nullable(),
  score: z.number().nullable().describe("For a: 1 is a clean win, 0.5 even, 0 a clean loss."),
};
export type Preference = z.infer<z.ZodObject<typeof preferenceFields>>;

const verdictFields = {
  ...preferenceFields,
  consistent: z.boolean().nullable().describe("Both orders agreed. Otherwise the winner is a tie."),
};
export type Verdict = z.infer<z.ZodObject<typeof verdictFields>>;

const inBothOrders = <Shape extends z.ZodType>(
  shape: Shape,
): z.ZodObject<Record<"ab" | "ba", Shape>> =>
  z.object({ ab: shape, ba: shape }).describe("With a shown first, and with b shown first.");

const { rationale, quotes, confidence } = Answer.shape;

const ComparedCriterion = z.object({
  key: z.string(),
  ...verdictFields,
  orders: inBothOrders(z.object({ ...preferenceFields, rationale, quotes, confidence })),
});

export const ComparisonSummary = z
  .object({
    id: z.string(),
    status: z.enum(["Submitted", "Failed"]),
    ...verdictFields,
    error: z.object({ code: z.string(), message: z.string() }).nullable(),
    warnings: z.array(Warning),
    rubric: RubricPin,
    settings: Settings,
    prompts: PromptPins,
    model: z.string().nullable(),
    usage: Usage,
    metadata: z.record(z.string(), z.unknown()),
    createdAt: z.string(),
  })
  .meta({ id: "ComparisonSummary" });
export type ComparisonSummary = z.infer<typeof ComparisonSummary>;

export const Comparison = ComparisonSummary.extend({
  orders: inBothOrders(
    z.object({ ...preferenceFields, explanation: z.string().optional() }),
  ).nullable(),
  criteria: z.array(ComparedCriterion).describe("Every node, in tree order."),
}).meta({ id: "Comparison" });
export type Comparison = z.infer<typeof Comparison>;

export const FailedComparison = z.object({ error: ErrorDetails, comparison: Comparison });

export const ComparisonQuery = strict({
  rubric: z.string().optional().describe("A ref. Every version of it is listed."),
  ...pageFields,
});
export type ComparisonQuery = z.infer<typeof ComparisonQuery>;
