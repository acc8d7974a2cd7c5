import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Subject } from "../subject/inline.ts";
import { Evaluation, EvaluationRequest } from "./evaluations.ts";

const { subject, subjectType, subjectId, contextId, metadata } = EvaluationRequest.shape;

export const SelfCheckRequest = strict({
  subject,
  subjectType,
  subjectId,
  contextId,
  metadata,
  attempt: z
    .int()
    .min(1)
    .default(1)
    .describe("1 for the first draft, 2 after one Retry, and so on."),
});
export type SelfCheckRequest = z.infer<typeof SelfCheckRequest>;

/** For the API description. The subject itself is checked later, when it is shaped. */
export const SelfCheckBody = SelfCheckRequest.extend({ subject: Subject.optional() });
export type SelfCheckBody = z.input<typeof SelfCheckBody>;

const FailedCriterion = z.object({
  rubric: z.string().describe("The rubric's key."),
  key: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  score: z.number().nullable(),
  rationale: z.string().nullable(),
});
export type FailedCriterion = z.infer<typeof FailedCriterion>;

export const SelfCheck = z
  .object({
    decision: z.enum(["Accept", "Retry", "Fail", "CouldNotCheck"]),
    retriesLeft: z.int().describe("How many more drafts may follow this one."),
    failedCriteria: z.array(FailedCriterion),
    feedback: z.string().nullable().describe("The failed criteria, worded for the agent's model."),
    error: Evaluation.shape.error.describe("Why a rubric could not be checked."),
    evaluations: z.array(Evaluation).describe("One for each SelfCheck link."),
  })
  .meta({ id: "SelfCheck" });
export type SelfCheck = z.infer<typeof SelfCheck>;
