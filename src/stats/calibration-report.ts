import { z } from "zod";
import { Adjustment } from "./adjustment.ts";
import { Confusion } from "./confusion.ts";
import { Estimate } from "./estimate.ts";
import { Interval } from "./intervals.ts";

const measure = (description: string): z.ZodNullable<z.ZodNumber> =>
  z.number().nullable().describe(description);

const Measures = z.object({
  bias: measure("Mean of judge minus people; positive is lenient."),
  mae: measure("Mean absolute difference."),
  correlation: measure("Pearson's r."),
  spearman: measure("Spearman's rho."),
  kendall: measure("Kendall's tau-b."),
  agreement: measure("The share where both pass or both fail."),
  kappa: measure("Cohen's kappa on pass and fail."),
  failureRecall: measure("Of what people fail, the share that the judge fails."),
  failurePrecision: measure("Of what the judge fails, the share that people fail."),
});
export type Measure = keyof z.infer<typeof Measures>;

export const Statement = z.object({
  code: z.enum([
    "no_labels",
    "too_few_labels",
    "one_class",
    "few_of_one_class",
    "judge_one_class",
    "no_better_than_constant",
    "not_shown_better_than_constant",
    "chosen_labels",
    "other_judge",
    "labels_missing",
    "verdicts_missing",
    "traffic_unreached",
    "misses_failures",
  ]),
  message: z.string(),
});
export type Statement = z.infer<typeof Statement>;

export const CalibrationReport = z
  .object({
    n: z.number(),
    threshold: z.number(),
    cutoff: z.number().describe("Where the judge passes: `judgeThreshold`, or else the threshold."),
    ...Measures.shape,
    confusion: Confusion,
    confusionShares: Confusion.optional().describe(
      "Where subjects weigh unequally: each cell's share of the traffic, from which the measures come.",
    ),
    constantAgreement: measure("What always passing, or always failing, would agree."),
    recommendedThreshold: z.number().describe("Threshold plus bias. Prefer `adjustment`."),
    assessment: z.enum(["well-calibrated", "usable-with-adjustment", "needs-attention"]),
    statements: z.array(Statement).describe("Reasons not to take the figures at face value."),
    intervals: z.record(Measures.keyof(), Interval.nullable()),
    adjustment: Adjustment,
    estimate: Estimate.nullable(),
    thresholds: z
      .array(
        Measures.pick({
          agreement: true,
          kappa: true,
          failureRecall: true,
          failurePrecision: true,
        }).extend({ threshold: z.number() }),
      )
      .describe("The measures as the judge's cutoff moves and people's threshold stays."),
    points: z
      .array(z.object({ expected: z.number(), actual: z.number(), count: z.number() }))
      .describe("For a plot: the samples gathered into cells of 0.05, each at its mean."),
    disagreements: z
      .array(
        z.object({
          index: z.number().describe("The sample's position, from 0."),
          id: z.string().optional(),
          expected: z.number(),
          actual: z.number(),
          difference: z.number(),
          mistake: z.enum(["missedFailure", "falseAlarm"]).nullable().describe("On pass or fail."),
        }),
      )
      .describe("The widest gaps, those that cross the threshold first."),
  })
  .meta({ id: "CalibrationReport" });
export type CalibrationReport = z.infer<typeof CalibrationReport>;

/** Goes with the shares, wherever a table shows them beside its counts. */
export const WHY_SHARES_DIFFER =
  "The counts take each labelled subject once. The percentages, like agreement and failures caught, weigh it by the traffic that it stands for: an output given on two occasions counts twice, and a label counts for more where fewer were drawn.";

/** Words shown in place of any assessment, the gravest first. */
const DOUBTS: [Statement["code"], string][] = [
  ["other_judge", "Present judge unproven"],
  ["no_labels", "Not enough evidence"],
  ["too_few_labels", "Not enough evidence"],
  ["one_class", "Not enough evidence"],
  ["chosen_labels", "Chosen labels only"],
];
/** Words shown in place of "well-calibrated" only. */
const DOUBTS_OF_PRAISE: typeof DOUBTS = [
  ["misses_failures", "Misses failures"],
  ["few_of_one_class", "Not enough evidence"],
  ["traffic_unreached", "Labels out of date"],
];

/** Why a report's assessment is not to be shown as it stands, in a few words. */
export function doubtAbout({ assessment, statements }: CalibrationReport): string | undefined {
  const doubts = assessment === "well-calibrated" ? [...DOUBTS, ...DOUBTS_OF_PRAISE] : DOUBTS;
  return doubts.find(([code]) => statements.some((one) => one.code === code))?.[1];
}
