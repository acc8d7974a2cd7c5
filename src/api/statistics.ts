import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { RaterAgreement } from "../stats/agreement.ts";
import { Consensus, ConsensusMethod } from "../stats/consensus.ts";
import { Diagnosis } from "../stats/diagnostics.ts";
import { RubricDrift } from "../stats/drift.ts";
import { Cause, Example, Judge, JudgeChange, Slice } from "../stats/drift-cause.ts";
import { Interval } from "../stats/intervals.ts";
import { Summary } from "../stats/summary.ts";
import { Label, pageFields, Time } from "./common.ts";
import { historyFields, Purpose, RubricPin } from "./evaluations.ts";
import { ShownAs } from "./reviews.ts";

/** The purposes that are real traffic, as opposed to tests, self-checks and experiments. */
export const TRAFFIC_PURPOSES: readonly Purpose[] = ["Evaluation", "ProductionSampling"];

const populationFields = {
  purpose: Purpose.optional().describe("Default: Evaluation and ProductionSampling."),
  evaluator: z.string().min(1).optional().describe("Default: any but Human."),
};

export const PopulationShown = z
  .object({
    purposes: z.array(Purpose),
    evaluator: z.string().nullable().describe("Null: any but Human."),
    keptFrom: z
      .string()
      .nullable()
      .describe("Where retention cuts the period short. No figure covers what is older."),
    description: z.string().describe("Who is counted, in plain words."),
  })
  .meta({ id: "Population" });
export type PopulationShown = z.infer<typeof PopulationShown>;

const { from, to, metadata, agentId, model } = historyFields;

/** The fields of a query that narrow which evaluations a statistic counts. */
const cohortFields = { from, to, metadata, agentId, model, ...populationFields };
export type CohortFilter = z.infer<z.ZodObject<typeof cohortFields>>;

export const CohortRubric = RubricPin.extend({
  name: z.string(),
  major: z.int().nullable().describe("Every version of this major is covered. Null for a draft."),
}).meta({ id: "CohortRubric" });
export type CohortRubric = z.infer<typeof CohortRubric>;

const Days = z.coerce.number().int().min(1).max(LIMITS.periodDays);
const Drop = z.coerce.number().min(0).max(1);
const GROUPINGS = "day, model, version, evaluator, agent or metadata.KEY";

export const StatsQuery = strict({
  ...cohortFields,
  groupBy: z
    .string()
    .regex(/^(day|model|version|evaluator|agent|metadata\..+)$/, `Group by ${GROUPINGS}.`)
    .optional()
    .describe(`One of ${GROUPINGS}. Days are UTC.`),
});
export type StatsQuery = z.infer<typeof StatsQuery>;

export const RubricStats = Summary.extend({
  rubric: CohortRubric,
  population: PopulationShown,
  criteria: z.array(
    z.object({
      key: z.string(),
      name: z.string(),
      n: z.number().describe("Verdicts that scored it."),
      meanScore: z.number().nullable(),
      interval: Interval.nullable(),
    }),
  ),
  groups: z
    .array(Summary.extend({ value: z.string().nullable() }))
    .describe("With `groupBy`: days in order, anything else commonest first. Null is no value."),
  moreGroups: z
    .boolean()
    .describe(`Whether any past the first ${LIMITS.statisticsGroups} are cut.`),
}).meta({ id: "RubricStats" });
export type RubricStats = z.infer<typeof RubricStats>;

export const OverviewQuery = strict({
  days: Days.default(30),
  ...populationFields,
  ...pageFields,
});
export type OverviewQuery = z.infer<typeof OverviewQuery>;

export const RubricOverview = Summary.extend({
  rubric: CohortRubric,
  days: z.array(Summary.extend({ day: z.string() })).describe("The days that have evaluations."),
  drift: RubricDrift.describe("The last 7 days against the 7 before."),
}).meta({ id: "RubricOverview" });
export type RubricOverview = z.infer<typeof RubricOverview>;

export const Overview = z
  .object({
    from: z.string(),
    to: z.string(),
    population: PopulationShown,
    items: z.array(RubricOverview).describe("The rubrics used in the period, by key."),
    nextCursor: z.string().nullable(),
  })
  .meta({ id: "Overview" });
export type Overview = z.infer<typeof Overview>;

export const ConsensusQuery = strict({
  rubric: z.string().min(1),
  subjectType: Label.default("content"),
  subjectId: Label,
  contextId: Label.optional().describe("Without it, only evaluations that have none."),
  subjectDigest: z.string().optional().describe("Default: that of the content judged last."),
  method: ConsensusMethod.default("mean"),
});
export type ConsensusQuery = z.infer<typeof ConsensusQuery>;

export const SubjectConsensus = Consensus.extend({
  rubric: CohortRubric,
  subjectDigest: z.string().nullable(),
  failed: z.number().describe("Evaluations that could not be judged, and are left out."),
  raters: z.array(
    z.object({ rater: z.string(), shownAs: ShownAs, score: z.number(), evaluationId: z.string() }),
  ),
}).meta({ id: "Consensus" });
export type SubjectConsensus = z.infer<typeof SubjectConsensus>;

export const AgreementQuery = strict({
  from,
  to,
  metadata,
  agentId,
  raters: z.enum(["all", "human", "automated"]).default("all"),
});
export type AgreementQuery = z.infer<typeof AgreementQuery>;

const failed = z.number().describe("Of the evaluations looked at, those that could not be judged.");

export const RubricAgreement = RaterAgreement.extend({
  rubric: CohortRubric,
  failed,
  criteria: z.array(RaterAgreement.extend({ key: z.string() })),
}).meta({ id: "RubricAgreement" });
export type RubricAgreement = z.infer<typeof RubricAgreement>;

export const DiagnosticsQuery = strict(cohortFields);

export const RubricDiagnostics = z
  .object({
    rubric: CohortRubric,
    population: PopulationShown,
    n: z.number().describe("The newest verdicts, which the diagnosis is drawn from."),
    failed,
    criteria: z.array(Diagnosis),
  })
  .meta({ id: "RubricDiagnostics" });
export type RubricDiagnostics = z.infer<typeof RubricDiagnostics>;

export const DriftQuery = strict({
  ...cohortFields,
  days: Days.optional().describe(
    "The length of the current period, in place of `from`. Default 7.",
  ),
  previousFrom: Time.optional().describe("Default: as long a period as the current one."),
  previousTo: Time.optional().describe("Default: where the current period starts."),
  key: z.string().min(1).optional().describe("A metadata key, to compare two of its values."),
  previous: z.string().optional().describe("The earlier value of `key`."),
  current: z.string().optional().describe("The later value of `key`."),
  threshold: Drop.optional().describe("The least drop. Default 0.05."),
  passRateThreshold: Drop.optional().describe(
    "The same for the pass rate. Default 0.05, or none where `threshold` is given.",
  ),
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
