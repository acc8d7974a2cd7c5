import { RE2JS } from "re2js";
import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { Label, pageFields } from "./common.ts";
import { choiceFields } from "./evaluations.ts";
import { changesTo, IntegrationName, integrationFields, Secret } from "./integrations.ts";
import { RefOrRubric } from "./rubrics.ts";

export const Scalar = z.union([z.string(), z.number(), z.boolean()]);

export const SampleRate = z.number().min(0).max(1).describe("The share of subjects to judge.");

export const MetadataFilter = z
  .record(z.string(), z.union([Scalar, z.array(Scalar).min(1)]))
  .describe("Metadata that a subject must have. A list allows any of its values.");
export type MetadataFilter = z.infer<typeof MetadataFilter>;

export const DailyCap = z.int().min(0).describe("The most subjects to judge in one UTC day.");

export const HttpUrl = z
  .url({ protocol: /^https?$/, error: "Give a full address that starts with http:// or https://." })
  .max(2000)
  .refine((url) => !/^https?:\/\/[^/?#]*@/i.test(url), "Leave the password out of the address.");

const Pattern = z
  .string()
  .max(1000)
  .superRefine((pattern, context) => {
    try {
      if (RE2JS.compile(pattern).matches("")) {
        context.addIssue("This pattern matches empty text. Use + in place of *.");
      }
    } catch (error) {
      context.addIssue(
        `${(error as Error).message}. Patterns use RE2 syntax: no backreferences or lookaround.`,
      );
    }
  });

export const Redaction = strict({
  fields: z
    .array(z.string().min(1).max(200))
    .max(100)
    .optional()
    .describe("Names or dotted paths, matched at any depth and in any case. * is any one name."),
  patterns: z.array(Pattern).max(50).optional().describe("Replaced in every text and number."),
}).meta({ id: "Redaction" });
export type Redaction = z.infer<typeof Redaction>;

const Path = z.string().min(1).max(200);

const Mapping = strict({
  id: Path.optional(),
  type: Path.optional().describe("The event's type, for `events`."),
  input: Path.optional(),
  output: Path.optional(),
  context: Path.optional(),
  reference: Path.optional(),
  messages: Path.optional().describe("A list of turns, alone or before `output`."),
  role: Path.optional().describe("Within each turn. Defaults to `role`."),
  content: Path.optional().describe("Within each turn. Defaults to `content`."),
  metadata: z.record(z.string(), Path).optional(),
})
  .refine(
    (mapping) => (mapping.output ?? mapping.messages) !== undefined,
    "Map `output`, `messages` or both.",
  )
  .meta({ id: "Mapping", description: "Where each part of the subject is, as dotted paths." });
export type Mapping = z.infer<typeof Mapping>;

const SpanChoice = strict({
  name: z.string().min(1).max(200).optional(),
  kind: z.string().min(1).max(200).optional().describe("Such as AGENT, LLM, invoke_agent or chat."),
  attributes: z
    .record(z.string().min(1).max(200), z.union([z.string().max(1000), z.number(), z.boolean()]))
    .refine((attributes) => Object.keys(attributes).length <= 20, "Name at most 20 attributes.")
    .optional()
    .describe("Values that the span must have, by attribute. A list must include its value."),
});
export type SpanChoice = z.infer<typeof SpanChoice>;

/** Settings that only some kinds of source take. Each kind lists its own. */
export const KindOptions = z.object({
  events: z.array(z.string().min(1).max(200)).min(1).optional().describe("Event types to judge."),
  mapping: Mapping.optional(),
  signatureHeader: z
    .string()
    .regex(/^[\w-]{1,100}$/, "Give a header's name, such as X-Signature.")
    .optional()
    .describe("The header that holds an HMAC-SHA256 of the body."),
  baseUrl: HttpUrl.optional().describe("Where responses are fetched from."),
  allowedHosts: z
    .array(z.string().regex(/^[\w.-]+(:\d+)?$/, "Give a host alone, such as files.example.com."))
    .max(20)
    .optional()
    .describe("Hosts that a payload may point to for its inputs and outputs."),
  span: SpanChoice.optional().describe("Which span of a trace is judged."),
  settleMs: z
    .int()
    .min(0)
    .max(600_000)
    .optional()
    .describe("How long a finished trace waits for late spans."),
  sessionIdleMs: z
    .int()
    .min(1)
    .max(86_400_000)
    .optional()
    .describe(
      "Traces that share a session id are judged as one conversation, once none has come for this long.",
    ),
});
export type KindOptions = z.infer<typeof KindOptions> & { apiKey?: string };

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

export const SourceChanges = changesTo(SourceRequest, "SourceChanges");

export const SourceConfig = z.object({ rubrics: z.array(z.string()), ...configFields });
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
