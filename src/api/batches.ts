import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { GivenCriteria } from "../rubric/own-criteria.ts";
import { Settings } from "../rubric/settings.ts";
import { Subject } from "../subject/content.ts";
import { Label, Metadata } from "./common.ts";
import { judgingFields, Purpose, RubricPin, Usage } from "./evaluations.ts";
import { Paused } from "./models.ts";

export const BatchItem = strict({
  subjectId: Label.optional(),
  subject: z.unknown().optional(),
  criteria: GivenCriteria.optional(),
  error: z
    .string()
    .min(1)
    .max(1000)
    .optional()
    .describe("In place of a subject: why none was produced. The item is Failed `target_failed`."),
  contextId: Label.optional(),
  metadata: Metadata.optional(),
});
export type BatchItem = z.infer<typeof BatchItem>;

// Each item is checked by itself, so that a bad one fails alone.
const Items = z
  .array(z.unknown())
  .max(
    LIMITS.itemsPerRequest,
    `One request takes at most ${LIMITS.itemsPerRequest} items. Declare the total, and add the rest through /items.`,
  );
const documentedItems = { items: z.array(BatchItem.extend({ subject: Subject.optional() })) };

export const BatchRequest = strict({
  ...judgingFields,
  items: Items,
  total: z
    .int()
    .min(1)
    .max(LIMITS.batchItems)
    .optional()
    .describe("The number of items in all, when more will be added through /items."),
  concurrency: z
    .int()
    .min(1)
    .max(LIMITS.batchConcurrency)
    .default(20)
    .describe("Items judged at once."),
  subjectType: Label.optional(),
  metadata: Metadata.optional().describe("Given to every item, under its own."),
  purpose: Purpose.optional(),
});
export type BatchRequest = z.infer<typeof BatchRequest>;
export const BatchBody = BatchRequest.extend(documentedItems);

export const MoreItems = strict({
  offset: z.int().min(0).describe("The index of the first item. Items already held are skipped."),
  items: Items,
});
export type MoreItems = z.infer<typeof MoreItems>;
export const MoreItemsBody = MoreItems.extend(documentedItems);

export const BatchQuery = strict({
  waitMs: z.coerce
    .number()
    .int()
    .min(0)
    .max(30_000)
    .optional()
    .describe("Holds the reply for up to this long while items are being judged."),
});
export type BatchQuery = z.infer<typeof BatchQuery>;

export const Batch = z
  .object({
    id: z.string(),
    status: z.enum(["Running", "Done", "Cancelled"]),
    abandoned: z
      .literal(true)
      .optional()
      .describe("Cancelled only because its upload stopped. Sending the rest takes it up again."),
    paused: Paused.optional(),
    total: z.int(),
    received: z.int().describe("Items held so far; the next offset for /items."),
    submitted: z.int(),
    failed: z.int(),
    concurrency: z.int(),
    rubric: RubricPin,
    evaluator: z.object({ name: z.string(), type: z.string(), settings: Settings }),
    usage: Usage,
    purpose: Purpose,
    metadata: z.record(z.string(), z.unknown()),
    createdAt: z.string(),
  })
  .meta({ id: "Batch" });
export type Batch = z.infer<typeof Batch>;

export const BatchEstimate = z.object({
  items: z.int(),
  refused: z.array(z.object({ index: z.int(), message: z.string() })),
  calls: z
    .int()
    .describe("Without repairs and retries. For an Agent or a cascade, the most it may make."),
  inputTokens: z.int().describe("An estimate, by the script of the text."),
  inputCost: z.number().nullable().describe("Null without a routed model's price."),
});
export type BatchEstimate = z.infer<typeof BatchEstimate>;
