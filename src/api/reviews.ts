import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { byteLength } from "../core/values.ts";
import { Answer } from "../rubric/result.ts";
import { Label } from "./common.ts";
import { subjectFields } from "./evaluations.ts";

/** Normalises a name, so that stray spaces or Unicode forms do not make a second person. */
export function tidyName(name: string): string {
  return name.normalize("NFKC").replace(/\s+/g, " ").trim();
}

export const Reviewer = z.string().overwrite(tidyName).pipe(Label);

export const RubricRef = z.string().min(1).describe("A ref.");

export const answerFields = {
  answers: z
    .array(Answer)
    .refine(
      (answers) => byteLength(JSON.stringify(answers)) <= LIMITS.reviewBytes,
      `The answers are over the limit of ${LIMITS.reviewBytes} bytes.`,
    ),
  explanation: z.string().max(LIMITS.reviewExplanationLength).optional(),
};

const reviewFields = {
  ...subjectFields,
  contextId: Label.optional().describe("The occasion. It separates consensus cohorts."),
  reviewer: Reviewer.describe("The person. Their newer answers replace their older ones."),
  ...answerFields,
};

export const ReviewRequest = strict({
  rubric: RubricRef,
  ...reviewFields,
  taskId: z.string().optional().describe("The task that this finishes."),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

export const ImportedLabel = strict(reviewFields);
export type ImportedLabel = z.infer<typeof ImportedLabel>;

export const LabelImport = strict({
  rubric: RubricRef,
  labels: z.array(ImportedLabel).min(1).max(LIMITS.labelsPerRequest),
  random: z
    .boolean()
    .optional()
    .describe("These subjects were drawn at random, so they may enter the corrected estimate."),
  dryRun: z.boolean().optional().describe("Check and count, and store nothing."),
});
export type LabelImport = z.infer<typeof LabelImport>;

export const LabelImportResult = z.object({
  imported: z.int(),
  unchanged: z.int().describe("Labels that an earlier import brought already."),
});
export type LabelImportResult = z.infer<typeof LabelImportResult>;

export const ShownAs = z
  .string()
  .describe("Who gave it. People who share a name have their key's name after it.");
