import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Answer } from "../rubric/result.ts";
import { Rubric } from "../rubric/schema.ts";
import { FlatRubric } from "../rubric/shorthand.ts";
import { Bump } from "../rubric/version.ts";
import { Share } from "./common.ts";

export const RubricBody = z.union([Rubric, FlatRubric]);
export type RubricBody = z.input<typeof RubricBody>;

// A whole rubric is left to the rubric parser, which reports problems in its form's own terms.
export const RefOrRubric = z
  .union([z.string().min(1), z.record(z.string(), z.unknown())], {
    error: "Give a rubric's id, key or name, or a whole rubric.",
  })
  .describe("A ref such as `support-reply@1.2.0`, or a whole Rubric or FlatRubric.");
export type RefOrRubric = z.infer<typeof RefOrRubric>;

export const VersionStatus = z.enum(["Draft", "Discarded", "Published", "Retired"]);
export type VersionStatus = z.infer<typeof VersionStatus>;

export const VersionSummary = z
  .object({
    id: z.string().describe("The rubric's id."),
    key: z.string(),
    name: z.string(),
    versionId: z.string(),
    version: z.string().nullable().describe("Null until it is published."),
    status: VersionStatus,
    bump: Bump.nullable(),
    createdAt: z.string(),
    publishedAt: z.string().nullable(),
  })
  .meta({ id: "VersionSummary" });
export type VersionSummary = z.infer<typeof VersionSummary>;

export const RubricVersion = z
  .object({ ...Rubric.shape, ...VersionSummary.shape })
  .meta({ id: "RubricVersion" });
export type RubricVersion = z.infer<typeof RubricVersion>;

export const RubricSummary = z
  .object({
    ...VersionSummary.shape,
    hasDraft: z.boolean(),
  })
  .meta({
    id: "RubricSummary",
    description: "A rubric at its latest Published version, or failing that its newest.",
  });
export type RubricSummary = z.infer<typeof RubricSummary>;

const Problems = z.array(z.object({ path: z.string(), message: z.string() }));

export const RubricCheck = z.object({ valid: z.boolean(), problems: Problems, warnings: Problems });
export type RubricCheck = z.infer<typeof RubricCheck>;

export const SavedDraft = z.object({
  ...VersionSummary.shape,
  problems: Problems.describe("What must be fixed before it can be published."),
  warnings: Problems,
});
export type SavedDraft = z.infer<typeof SavedDraft>;

export const DraftQuery = z.object({
  replaces: z
    .string()
    .optional()
    .describe("The versionId that the edit began from. If another is newer, 409 draft_changed."),
});
export type DraftQuery = z.infer<typeof DraftQuery>;

export const PublishRequest = strict({
  bump: Bump.exclude(["None"]).optional().describe("Raises the computed bump."),
});
export type PublishRequest = z.infer<typeof PublishRequest>;

export const DiffRequest = strict({ base: RefOrRubric, draft: RefOrRubric });
export type DiffRequest = z.infer<typeof DiffRequest>;

export const DiffQuery = strict({
  from: z.string().optional().describe("A version. Default: the one published before `to`."),
  to: z.string().optional().describe("A version or `draft`. Default: the draft, or the latest."),
});
export type DiffQuery = z.infer<typeof DiffQuery>;

export const ScoreRequest = strict({
  rubric: RefOrRubric,
  answers: z.array(Answer),
  passThreshold: Share.optional(),
});
export type ScoreRequest = z.infer<typeof ScoreRequest>;
