import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { Check } from "../rubric/checks.ts";
import { criteriaList, GivenCriterion, Statement } from "../rubric/own-criteria.ts";
import { criterionOfSentence, MISPLACED_POINTS } from "../rubric/sentence.ts";
import { PassConditions } from "../stats/run-decision.ts";
import { Subject } from "../subject/content.ts";
import { Label, pageFields } from "./common.ts";
import { choiceFields } from "./evaluations.ts";
import { RefOrRubric, SavedDraft } from "./rubrics.ts";

export const InlineJudge = strict({
  criteria: z
    .array(
      z.union(
        [Statement, strict({ description: Statement, weight: z.number().min(0).optional() })],
        {
          error: "A criterion is a sentence, or {description, weight}.",
        },
      ),
    )
    .max(LIMITS.criteria)
    .describe(
      "Each is answered Met or Not met. Its key is made from its words, and erasure keeps that.",
    ),
  strict: z.boolean().optional().describe("Every criterion must be Met."),
  ...choiceFields,
});
export type InlineJudge = z.infer<typeof InlineJudge>;

export const Oracle = z
  .discriminatedUnion("type", [
    strict({
      type: z.literal("rubric"),
      config: strict({ rubric: RefOrRubric.optional(), ...choiceFields }),
    }),
    strict({ type: z.literal("llm-judge"), config: InlineJudge }),
  ])
  .meta({ id: "Oracle" });
export type Oracle = z.infer<typeof Oracle>;

const sharedFields = {
  name: Label,
  description: z.string().max(2000).optional(),
  rubric: RefOrRubric.optional(),
  agent: Label.optional().describe("Its default link judges when nothing else names a rubric."),
};

export const CaseCriteria = criteriaList(
  z.preprocess((given, context) => {
    const criterion = typeof given === "string" ? criterionOfSentence(given) : given;
    if (given !== undefined && criterion === undefined) context.addIssue(MISPLACED_POINTS);
    return criterion;
  }, GivenCriterion),
).describe(
  "The case's own, which it must pass beside its rubric. A sentence is worth one point, or as in `[-3] Names a dose`.",
);

const caseFields = {
  ...sharedFields,
  critical: z.boolean().optional().describe("Its failure fails the run, whatever the gate says."),
  criteria: CaseCriteria.optional(),
  checks: criteriaList(Check).optional().describe("Rules in one line. Every one must hold."),
  oracles: z
    .array(Oracle)
    .refine(
      (oracles) => new Set(oracles.map(({ type }) => type)).size === oracles.length,
      "Give at most one oracle of each type.",
    )
    .optional(),
  inputDigest: Label.optional().describe(
    "A case is compared with a baseline's only when these are equal. Default: made from the case.",
  ),
};
/** A case without its input and output. */
export type CaseDefinition = z.infer<z.ZodObject<typeof caseFields>>;

export const TestCase = strict({
  ...caseFields,
  criteriaDigest: Label.optional().describe(
    "With sendOutputs, in place of criteria, which each output then brings. It changes when they do.",
  ),
  ...Subject.shape,
}).meta({ id: "TestCase" });
export type TestCase = z.infer<typeof TestCase>;

export const suiteFields = { ...sharedFields, ...choiceFields };
export type SuiteDefinition = z.infer<z.ZodObject<typeof suiteFields>>;

export interface WholeSuite extends SuiteDefinition {
  cases?: TestCase[];
  suites?: WholeSuite[];
}
export const WholeSuite: z.ZodType<WholeSuite> = strict({
  ...suiteFields,
  cases: z.array(TestCase).max(LIMITS.runCases).optional(),
  get suites(): z.ZodOptional<z.ZodArray<z.ZodType<WholeSuite>>> {
    return z.array(WholeSuite).optional();
  },
}).meta({ id: "WholeSuite" });

// `updatedAt` is accepted and ignored, so that a reply can be edited and sent back.
export const TestRequest = strict({
  ...caseFields,
  ...Subject.shape,
  suite: Label.nullish(),
  updatedAt: z.string().optional(),
});
export type TestRequest = z.infer<typeof TestRequest>;

export const TestSummary = z
  .object({ ...caseFields, suite: z.string().nullable(), updatedAt: z.string() })
  .meta({ id: "TestSummary" });
export type TestSummary = z.infer<typeof TestSummary>;

export const Test = z.object({ ...TestSummary.shape, ...Subject.shape }).meta({ id: "Test" });
export type Test = z.infer<typeof Test>;

export const TestFromEvaluation = strict({
  evaluationId: Label,
  suite: Label.optional().describe("It is made if it does not exist. Default: no suite."),
  name: Label.optional().describe("Default: made from the evaluation's id."),
  reference: z.string().optional().describe("The answer that should have been given."),
  critical: caseFields.critical,
});
export type TestFromEvaluation = z.infer<typeof TestFromEvaluation>;

export const AddedTest = Test.extend({
  added: z.boolean().describe("False if the evaluation was this test already."),
  suiteAdded: z.boolean().describe("Whether the suite was new."),
  warning: z.string().optional().describe("Set if people fail the output and the judge passes it."),
}).meta({ id: "AddedTest" });
export type AddedTest = z.infer<typeof AddedTest>;

/** What a case that is made from an evaluation is called. Erasure finds the copy by either. */
export function originOfCase(
  evaluationId: string,
  name = `from-${evaluationId.slice(-12)}`,
): { name: string; description: string } {
  return { name, description: `From evaluation ${evaluationId}.` };
}

export function evaluationBehind({ description = "" }: CaseDefinition): string | undefined {
  return /^From evaluation ([\da-f-]{36})\.$/.exec(description)?.[1];
}

/** Where a suite is named, this tells a file from a stored one. */
export function isSuiteFile(argument: string): boolean {
  return /\.(ya?ml|jsonc?)$/i.test(argument);
}

export const TestQuery = strict({ suite: z.string().optional(), ...pageFields });
export type TestQuery = z.infer<typeof TestQuery>;

export const Promotion = z.object({ test: TestSummary, rubric: SavedDraft });
export type Promotion = z.infer<typeof Promotion>;

export const SuiteRequest = strict({
  ...suiteFields,
  parent: Label.nullish(),
  gate: PassConditions.optional(),
  updatedAt: z.string().optional(),
});
export type SuiteRequest = z.infer<typeof SuiteRequest>;

export const Suite = z
  .object({ ...SuiteRequest.shape, parent: z.string().nullable(), updatedAt: z.string() })
  .meta({ id: "Suite" });
export type Suite = z.infer<typeof Suite>;
