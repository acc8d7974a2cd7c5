import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { Answer } from "../rubric/result.ts";
import { pageFields } from "./common.ts";
import { EvaluationRequest, GivenSubject, PromptPins, RubricPin } from "./evaluations.ts";

export const PromptKind = z.enum(["frame", "judge", "criterion"]);

const PromptName = z
  .string()
  // Not `.regex`, for the reason given at `Label`.
  .refine(
    (name) => /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,99}$/u.test(name),
    "A name is up to 100 letters, digits and the marks _ . : -, such as support-judge.",
  );

const SHAPES = "{subject, answers}, {subjectDigest, answers} or {evaluationId}";

const Taught = z
  .literal(true)
  .optional()
  .describe(
    "Picked from an alignment's `mistakes`. The judge is measured on the labels set aside.",
  );

export const ExampleRequest = strict({
  subject: GivenSubject.optional().describe("As in an evaluation."),
  subjectDigest: z
    .string()
    .regex(/^[0-9a-f]{64}$/, "A digest is 64 hexadecimal digits.")
    .optional()
    .describe("Of content that is stored already."),
  evaluationId: z.string().optional().describe("A Human evaluation: its subject and answers."),
  answers: z.array(Answer).min(1).max(LIMITS.criteria).optional(),
  taught: Taught,
})
  .refine(({ subject, subjectDigest, evaluationId, answers }) => {
    const sources = [subject, subjectDigest, evaluationId].filter((given) => given !== undefined);
    return sources.length === 1 && (evaluationId === undefined) !== (answers === undefined);
  }, `An example is ${SHAPES}.`)
  .meta({ id: "ExampleRequest", description: `A person's verdict on a subject: ${SHAPES}.` });
export type ExampleRequest = z.infer<typeof ExampleRequest>;

export const PromptRequest = strict({
  kind: PromptKind.default("judge"),
  name: PromptName,
  from: z
    .string()
    .max(200)
    .optional()
    .describe("The name or name@revision whose fields fill those left out. Default: this name."),
  template: z.string().optional().describe("Mustache."),
  models: z
    .array(z.string().min(1).max(200))
    .max(LIMITS.promptModels)
    .optional()
    .describe('A judge\'s candidates under modelSelection "Judge", in order.'),
  examples: z.array(ExampleRequest).max(LIMITS.promptExamples).optional(),
}).meta({ id: "PromptRequest" });
export type PromptRequest = z.infer<typeof PromptRequest>;

export const PromptRevision = z
  .object({
    kind: PromptKind,
    name: z.string(),
    revision: z.int(),
    hash: z.string().describe("Of the template, the models and the examples."),
    shipped: z.boolean().describe("This revision came with Assay."),
    template: z.string(),
    models: z.array(z.string()),
    examples: z.array(
      z.object({ subjectDigest: z.string(), answers: z.array(Answer), taught: Taught }),
    ),
    createdAt: z.string(),
  })
  .meta({ id: "Prompt" });
export type PromptRevision = z.infer<typeof PromptRevision>;

export const PromptQuery = strict({ kind: PromptKind.optional(), ...pageFields });
export type PromptQuery = z.infer<typeof PromptQuery>;

export const PreviewRequest = EvaluationRequest.meta({
  id: "PreviewRequest",
  description: "An evaluation's request. Without a subject, a placeholder stands in.",
});
export type PreviewRequest = z.infer<typeof PreviewRequest>;

const Message = z.looseObject({ role: z.string(), content: z.unknown() });

export const Preview = z
  .object({
    rubric: RubricPin,
    evaluator: z.string(),
    prompts: PromptPins,
    messages: z.array(Message).describe("Those of the first call."),
    calls: z
      .array(
        z.object({
          label: z.string(),
          times: z.int().describe("How many samples and panel members are sent it."),
          messages: z.array(Message),
          replySchema: z.record(z.string(), z.unknown()).optional(),
          tools: z.array(z.unknown()).optional(),
          maxTokens: z.int(),
          temperature: z.number().optional(),
        }),
      )
      .describe("Each different request that judging opens with."),
  })
  .meta({ id: "Preview" });
export type Preview = z.infer<typeof Preview>;
