import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { RaterAgreement } from "../stats/agreement.ts";
import { Consensus, ConsensusMethod } from "../stats/consensus.ts";
import { Diagnosis } from "../stats/diagnostics.ts";
import { RubricDrift } from "../stats/drift.ts";
import { Interval } from "../stats/intervals.ts";
import { Summary } from "../stats/summary.ts";
import { Label, pageFields } from "./common.ts";
import { historyFields, RubricPin } from "./evaluations.ts";
import { PopulationShown, populationFields } from "./population.ts";
import { ShownAs } from "./reviews.ts";

const { from, to, metadata, agentId, model } = historyFields;

/** The fields of a query that narrow which evaluations a statistic counts. */
export const cohortFields = { from, to, metadata, agentId, model, ...populationFields };
export type CohortFilter = z.infer<z.ZodObject<typeof cohortFields>>;

export const CohortRubric = RubricPin.extend({
  name: z.string(),
  major: z.int().nullable().describe("Every version of this major is covered. Null for a draft."),
}).meta({ id: "CohortRubric" });
export type CohortRubric = z.infer<typeof CohortRubric>;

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
  days: z.coerce.number().int().min(1).max(LIMITS.periodDays).default(30),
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
