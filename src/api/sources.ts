import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { Label, pageFields } from "./common.ts";
import { choiceFields } from "./evaluations.ts";
import { IntegrationName, integrationFields, Secret } from "./integrations.ts";
import { RefOrRubric } from "./rubrics.ts";
import { DailyCap, MetadataFilter, SampleRate } from "./sampling.ts";
import { KindOptions, Redaction } from "./source-options.ts";

export const SourceKindName = z.enum([
  "standard",
  "svix",
  "openai",
  "langsmith",
  "elevenlabs",
  "retell",
  "vapi",
  "generic",
  "otlp",
]);
export type SourceKindName = z.infer<typeof SourceKindName>;

const configFields = {
  ...choiceFields,
  sampleRate: SampleRate.default(1),
  filter: MetadataFilter.optional(),
  dailyCap: DailyCap.optional(),
  redact: Redaction.optional(),
  subjectType: Label.optional().describe("Of its evaluations. Default: content."),
  agentId: Label.optional().describe("The agent that its evaluations are counted under."),
  ...KindOptions.shape,
};

export const SourceRequest = strict({
  name: IntegrationName.describe("Deliveries go to /v1/hooks/{name}."),
  kind: SourceKindName,
  secret: Secret.optional().describe("What deliveries are verified with. An otlp source has none."),
  apiKey: Secret.optional().describe("For an openai source, to fetch responses with."),
  rubric: RefOrRubric.optional(),
  rubrics: z
    .array(RefOrRubric)
    .min(1)
    .max(LIMITS.sourceRubrics)
    .optional()
    .describe("Several, in place of `rubric`."),
  ...configFields,
});
export type SourceRequest = z.infer<typeof SourceRequest>;

const SourceConfig = z.object({ rubrics: z.array(z.string()), ...configFields });
export type SourceConfig = z.infer<typeof SourceConfig>;

export const DeliveryStatus = z
  .enum(["Waiting", "Sampled", "Unsampled", "Filtered", "Capped", "Ignored", "Failed"])
  .describe("Sampled has evaluations. Ignored held nothing to judge. Failed is kept for replay.");
export type DeliveryStatus = z.infer<typeof DeliveryStatus>;

export const SourceCounts = z
  .object({
    received: z.int().describe("Distinct events or traces."),
    duplicates: z.int(),
    waiting: z.int(),
    sampled: z.int(),
    unsampled: z.int(),
    filtered: z.int(),
    capped: z.int(),
    ignored: z.int(),
    failed: z.int(),
    agentFailed: z
      .int()
      .describe(
        "Runs that crashed or ran out of turns. Their deliveries are Failed, as agent_failed.",
      ),
    discarded: z.int().describe("Failed, and then deleted or not replayed in time."),
  })
  .describe("Since the source was made.");
export type SourceCounts = z.infer<typeof SourceCounts>;

export const Source = z
  .object({
    ...integrationFields,
    kind: SourceKindName,
    path: z.string().describe("Where the platform posts to."),
    ...SourceConfig.shape,
    counts: SourceCounts,
    failedEvaluations: z.int().describe("Those that a replay would judge again."),
    lastReceivedAt: z.string().nullable(),
  })
  .meta({ id: "Source" });
export type Source = z.infer<typeof Source>;

export const DeliveryError = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string().optional(),
});
export type DeliveryError = z.infer<typeof DeliveryError>;

export const SourceDelivery = z
  .object({
    id: z.string().describe("The event's id at the platform, or the trace's."),
    type: z.string().nullable(),
    subjectId: z.string().nullable(),
    status: DeliveryStatus,
    error: DeliveryError.nullable().describe("Why it is Failed or Ignored, or was put off."),
    evaluationIds: z.array(z.string()),
    receivedAt: z.string(),
  })
  .meta({ id: "SourceDelivery" });
export type SourceDelivery = z.infer<typeof SourceDelivery>;

export const KeptDelivery = SourceDelivery.extend({
  payload: z.unknown().describe("Redacted. Null unless the delivery is Waiting or Failed."),
});
export type KeptDelivery = z.infer<typeof KeptDelivery>;

export const SourceDeliveryQuery = strict({ status: DeliveryStatus.optional(), ...pageFields });
export type SourceDeliveryQuery = z.infer<typeof SourceDeliveryQuery>;

export const Receipt = z.object({
  received: z.int().describe("Events that were new."),
  duplicates: z.int(),
});
export type Receipt = z.infer<typeof Receipt>;

export const SourceTrial = z.object({
  items: z.array(
    z.object({
      ...SourceDelivery.pick({ id: true, type: true, subjectId: true, error: true }).shape,
      status: DeliveryStatus.describe("What would become of it, the daily cap aside."),
      subject: z.unknown().describe("Null when there is none."),
      metadata: z.record(z.string(), z.unknown()),
      rubrics: z.array(z.string()).describe("Those that it is sampled for."),
    }),
  ),
});
export type SourceTrial = z.infer<typeof SourceTrial>;
