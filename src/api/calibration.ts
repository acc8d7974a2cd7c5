import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { Answer } from "../rubric/result.ts";
import { RaterAgreement } from "../stats/agreement.ts";
import { AgreementChange } from "../stats/agreement-change.ts";
import { CalibrationReport } from "../stats/calibration-report.ts";
import { Figure } from "../stats/intervals.ts";
import { Share } from "./common.ts";
import { PromptPins, RubricPin, Usage } from "./evaluations.ts";
import { ShownAs } from "./reviews.ts";
import { PopulationShown } from "./statistics.ts";

export const OFF_SCALE = "A score runs from 0 to 1.";
const Score = z.number().min(0, OFF_SCALE).max(1, OFF_SCALE);

export const CalibrationRequest = strict({
  threshold: Score.optional().describe("The score that passes. Default 0.6."),
  samples: z
    .array(
      z.object({
        id: z.coerce
          .string()
          .meta({ type: ["string", "number", "null"] })
          .optional(),
        expected: Score.describe("The score that people gave."),
        actual: Score.describe("The score that the judge gave."),
      }),
    )
    .max(LIMITS.calibrationSamples),
  unlabelled: z
    .array(Score)
    .max(LIMITS.unlabelledScores)
    .optional()
    .describe("The judge's scores for the rest of the traffic, for the corrected estimate."),
}).meta({ id: "CalibrationRequest" });

export const StoredCalibrationQuery = strict({
  threshold: z.string().min(1).pipe(z.coerce.number()).pipe(Share).optional(),
  fingerprint: z.string().optional().describe("Report on this judge configuration."),
  wording: z.string().optional().describe("Report on a judge that was given this wording."),
  model: z.string().optional().describe("Report on a configuration with this model."),
  judge: z.string().optional().describe("The same, by judge prompt: name or name@revision."),
  rescore: z
    .stringbool()
    .optional()
    .describe("False leaves out verdicts given under another major version. Default: true."),
});
export type StoredCalibrationQuery = z.infer<typeof StoredCalibrationQuery>;

export const CalibrationPair = z
  .object({
    subjectType: z.string(),
    subjectId: z.string(),
    subjectDigest: z.string(),
    expected: z.number().describe("The mean of people's scores."),
    actual: z.number().describe("The judge's score."),
    peopleVeto: z.boolean().describe("Half of the people or more fail it whatever its score."),
    judgeVeto: z.boolean().describe("The judge fails it whatever its score, as by a gate."),
    evaluationId: z.string().describe("The judge's evaluation."),
    reviewIds: z
      .array(z.string())
      .describe("People's evaluations, the nearest to their mean first."),
  })
  .meta({ id: "CalibrationPair" });
export type CalibrationPair = z.infer<typeof CalibrationPair>;

export const Basis = z
  .enum(["random", "all", "chosen"])
  .describe(
    "The labels that the figures rest on. Random ones, and those of all the traffic, speak for the traffic. Chosen ones describe their own subjects alone.",
  );
export type Basis = z.infer<typeof Basis>;

export const Measures = CalibrationReport.pick({
  n: true,
  bias: true,
  mae: true,
  correlation: true,
  spearman: true,
  kendall: true,
  agreement: true,
  kappa: true,
  failureRecall: true,
  failurePrecision: true,
  intervals: true,
});

export const JudgeCalibration = Measures.extend({
  evaluator: z.string(),
  model: z.string().nullable(),
  prompts: PromptPins,
  fingerprint: z.string().nullable(),
  wording: z.string().describe("A hash of the rules and words that the rubric gave it."),
  version: z.string().nullable().describe("Of the rubric, at its newest verdict."),
  basis: Basis,
  failed: z.int().describe("Evaluations of labelled subjects that could not be judged."),
  examples: z.int().describe("Labelled subjects left out as this judge's own examples."),
  tunedOn: z.int().describe("Further ones left out, on which `assay align` tuned it."),
}).meta({ id: "JudgeCalibration" });
export type JudgeCalibration = z.infer<typeof JudgeCalibration>;

export const PeopleAgreement = RaterAgreement.extend({
  agreement: Figure.describe("How often two people agree on pass or fail."),
}).meta({ id: "PeopleAgreement", description: "The most to expect of a judge." });
export type PeopleAgreement = z.infer<typeof PeopleAgreement>;

const ReportOnLabels = CalibrationReport.extend({
  basis: Basis,
  chosen: Measures.nullable().describe("The labels that were not drawn at random, shown apart."),
  people: PeopleAgreement,
});
export type ReportOnLabels = z.infer<typeof ReportOnLabels>;

export const StoredCalibration = ReportOnLabels.extend({
  rubric: RubricPin,
  population: PopulationShown,
  judge: JudgeCalibration.nullable().describe("The configuration that the report is about."),
  isPresentJudge: z.boolean().describe("The rubric, asked with no settings, would use it now."),
  judges: z.array(JudgeCalibration).describe("Every one that judged a labelled subject."),
  failed: z.int(),
  labels: z.object({
    subjects: z.int().describe("Subjects that people have labelled."),
    random: z.int().describe("Pairs with a known chance of being drawn."),
    skipped: z.int().describe("Drawn, and left without a label to use. They widen the intervals."),
    notJudged: z.int().describe("Left out: this judge has no usable verdict on them."),
    partial: z.int().describe("Left out of the overall figures: criteria are unlabelled."),
    stranded: z.int().describe("Subjects with a label on a scale that has since changed."),
    rescored: z.int().describe("Pairs whose verdict was given under another major version."),
  }),
  criteria: z.array(ReportOnLabels.extend({ key: z.string(), name: z.string() })),
  pairs: z
    .array(CalibrationPair)
    .describe(`The ${LIMITS.pairsShown} widest gaps, among all labels.`),
}).meta({
  id: "StoredCalibration",
  description: "A disagreement's `id` is that of the judge's evaluation.",
});
export type StoredCalibration = z.infer<typeof StoredCalibration>;

export const LabelledSubject = z
  .object({
    subjectType: z.string(),
    subjectId: z.string(),
    subjectDigest: z.string(),
    erased: z.boolean(),
    reviews: z.array(
      z.object({
        evaluationId: z.string(),
        reviewer: z.string(),
        shownAs: ShownAs,
        answers: z.array(Answer),
      }),
    ),
    stranded: z.array(z.string()).describe("Criteria labelled only on a scale that has changed."),
  })
  .meta({ id: "LabelledSubject" });
export type LabelledSubject = z.infer<typeof LabelledSubject>;

export const AlignmentRequest = strict({
  baseline: z.string().describe("A batch in which the present judge judged labelled subjects."),
  candidates: z.array(z.string()).max(LIMITS.alignCandidates).describe("A batch for each."),
});
export type AlignmentRequest = z.infer<typeof AlignmentRequest>;

const Contender = JudgeCalibration.extend({ batchId: z.string(), rubric: RubricPin, usage: Usage });

export const Alignment = z
  .object({
    baseline: Contender.extend({
      mistakes: z
        .array(CalibrationPair)
        .describe(
          "Where it and people part on pass or fail, widest first, among the labels that are not set aside.",
        ),
    }),
    candidates: z
      .array(Contender.extend({ paired: AgreementChange }))
      .describe("The greatest gain first. Cases fixed and broken are named by subject id."),
  })
  .meta({ id: "Alignment" });
export type Alignment = z.infer<typeof Alignment>;
