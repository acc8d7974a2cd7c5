import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Label } from "./common.ts";

export const ErasureScope = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("subject"),
    subjectType: z.string(),
    subjectId: z.string(),
    follows: z
      .string()
      .optional()
      .describe("The erasure of the subject that this test was made from."),
  }),
  z.object({
    kind: z.literal("retention"),
    eraseBefore: z.string(),
    removeBefore: z.string().nullable(),
    archiveBefore: z.string().optional(),
  }),
  z
    .object({ kind: z.literal("archive"), archiveBefore: z.string() })
    .describe("A run of retention that only archives, and erases nothing."),
  z
    .object({ kind: z.literal("example"), prompt: z.string(), revision: z.int() })
    .describe("The raw calls that showed an erased subject to the judge as an example."),
  z
    .object({ kind: z.literal("leftovers") })
    .describe("What earlier erasures kept, after an upgrade or once a key is no longer safe."),
]);
export type ErasureScope = z.infer<typeof ErasureScope>;

export const ErasureCounts = z.object({
  erased: z.int().describe("Evaluations that lost their words and kept their scores."),
  removed: z.int().describe("Evaluations removed whole."),
  records: z.int().describe("Stored records removed, replaced ones included."),
  comparisons: z.int().describe("Comparisons removed."),
});
export type ErasureCounts = z.infer<typeof ErasureCounts>;

export const Erasure = z
  .object({
    id: z.string(),
    status: z.enum(["Running", "Done"]),
    scope: ErasureScope,
    ...ErasureCounts.shape,
    tests: z.int().describe("Stored tests that were made from the subject, and erased with it."),
    shared: z.int().describe("Payloads that stay, as another named subject has the same content."),
    createdAt: z.string(),
    finishedAt: z.string().nullable(),
  })
  .meta({ id: "Erasure" });
export type Erasure = z.infer<typeof Erasure>;

const Days = z.int().min(1).max(36_500).nullable().default(null);

const ages = {
  eraseAfterDays: Days.describe("Content older than this is erased. Null keeps it."),
  removeAfterDays: Days.describe("Evaluations older than this are removed. Null keeps them."),
};

const ArchiveDays = z.int().min(0).max(36_500).nullable();

const SafeKeys = z.array(Label).max(200);

export const Retention = strict({
  ...ages,
  archiveAfterDays: ArchiveDays.describe(
    "Evaluations older than this move to R2. Null leaves it to the size of the history.",
  ),
  safeMetadataKeys: SafeKeys.describe("The metadata keys that erasure and retention keep."),
}).meta({ id: "Retention" });
export type Retention = z.infer<typeof Retention>;

export const RetentionRequest = strict({
  ...ages,
  archiveAfterDays: ArchiveDays.optional().describe("Left out, it stays as it is."),
  safeMetadataKeys: SafeKeys.optional().describe("Left out, the list stays as it is."),
});
export type RetentionRequest = z.infer<typeof RetentionRequest>;

export const RetentionPreview = z.object({
  ...ErasureCounts.shape,
  kept: z.int().describe("Evaluations old enough to be removed, which labels or runs rest on."),
});
export type RetentionPreview = z.infer<typeof RetentionPreview>;
