import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { pageFields } from "./common.ts";
import { IntegrationName, integrationFields, Secret } from "./integrations.ts";
import { HttpUrl } from "./sources.ts";

export const SinkKindName = z.enum(["webhook", "langfuse", "langsmith"]);
export type SinkKindName = z.infer<typeof SinkKindName>;

export const SinkEvent = z.enum([
  "evaluation.submitted",
  "evaluation.failed",
  "batch.done",
  "drift.found",
]);
export type SinkEvent = z.infer<typeof SinkEvent>;

const Names = z.array(z.string().min(1).max(400)).min(1).max(100);

/** Settings that only some kinds of sink take. Each kind lists its own. */
export const SinkOptions = z.object({
  url: HttpUrl.optional().describe("A webhook's address, or the platform's base address."),
  events: z.array(SinkEvent).min(1).optional().describe("For a webhook. Default: all."),
  publicKey: Secret.optional().describe("For Langfuse, beside its secret key."),
  workspaceId: Secret.optional().describe("For a LangSmith key that spans workspaces."),
  perCriterion: z.boolean().optional().describe("Also write a score for each criterion."),
});
export type SinkOptions = z.infer<typeof SinkOptions>;

export const SinkConfig = z.object({
  ...SinkOptions.shape,
  rubrics: Names.optional().describe("Send only what concerns these rubrics."),
  sources: Names.optional().describe("Of evaluations, send only those from these sources."),
});
export type SinkConfig = z.infer<typeof SinkConfig>;

export const SinkRequest = strict({
  name: IntegrationName,
  kind: SinkKindName,
  secret: Secret.describe("A signing secret, Langfuse's secret key or LangSmith's API key."),
  enabled: z.boolean().default(true).describe("While false, nothing is queued or sent."),
  ...SinkConfig.shape,
});
export type SinkRequest = z.infer<typeof SinkRequest>;

export const Sink = z
  .object({
    ...integrationFields,
    kind: SinkKindName,
    enabled: z.boolean(),
    ...SinkConfig.shape,
    counts: z.object({ pending: z.int(), failed: z.int() }),
    lastDeliveredAt: z.string().nullable(),
  })
  .meta({ id: "Sink" });
export type Sink = z.infer<typeof Sink>;

export const SinkDeliveryStatus = z
  .enum(["Pending", "Delivered", "Skipped", "Failed"])
  .describe("Skipped: its evaluation was withdrawn or deleted first. Failed: given up.");
export type SinkDeliveryStatus = z.infer<typeof SinkDeliveryStatus>;

export const SinkDelivery = z
  .object({
    id: z.string().describe("The webhook-id, the same on every attempt."),
    type: SinkEvent,
    about: z.string().describe("The id of the evaluation or batch, or a name for the drift."),
    status: SinkDeliveryStatus,
    attempts: z.int().describe("Without those that the receiver asked to wait."),
    error: z.string().nullable().describe("Of the last attempt."),
    createdAt: z.string(),
    attemptedAt: z.string().nullable(),
    nextAttemptAt: z.string().nullable(),
  })
  .meta({ id: "SinkDelivery" });
export type SinkDelivery = z.infer<typeof SinkDelivery>;

export const SinkDeliveryQuery = strict({ status: SinkDeliveryStatus.optional(), ...pageFields });
export type SinkDeliveryQuery = z.infer<typeof SinkDeliveryQuery>;
