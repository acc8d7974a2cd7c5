import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { pageFields } from "./common.ts";
import { changesTo, IntegrationName, integrationFields, Secret } from "./integrations.ts";
import { HttpUrl } from "./sources.ts";

export const SinkKindName = z.enum(["webhook", "slack", "langfuse", "langsmith"]);
export type SinkKindName = z.infer<typeof SinkKindName>;

export const SinkEvent = z
  .enum(["evaluation.submitted", "evaluation.failed", "batch.done", "drift.found"])
  .describe(
    "An evaluation is sent with its quotes and rationales, and so is each item of a batch.",
  );
export type SinkEvent = z.infer<typeof SinkEvent>;

/** The alert's events go to a sink that has an `alert`, whatever its `events` are. */
export const DeliveryType = z.enum([...SinkEvent.options, "alert.fired", "alert.cleared"]);
export type DeliveryType = z.infer<typeof DeliveryType>;

export const Counting = z.enum(["both", "failures", "couldNotJudge"]);
export type Counting = z.infer<typeof Counting>;

export const Alert = strict({
  moreThan: z.int().min(0).max(10_000).describe("It fires when an hour holds more than this many."),
  counting: Counting.optional().describe(
    "Verdicts that did not pass, subjects that could not be judged, or both added up. Default: both.",
  ),
}).meta({ id: "Alert", description: "Counts traffic alone, fires once, and says when it clears." });
export type Alert = z.infer<typeof Alert>;

const Names = z.array(z.string().min(1).max(400)).min(1).max(100);

/** Settings that only some kinds of sink take. Each kind lists its own. */
export const SinkOptions = z.object({
  url: HttpUrl.optional().describe(
    "A webhook's address, or the platform's base address. Slack's is stored encrypted, and never returned.",
  ),
  events: z
    .array(SinkEvent)
    .optional()
    .describe("For a webhook or Slack. Default: all. With none, only the alert is sent."),
  alert: Alert.optional(),
  linkBase: HttpUrl.optional().describe(
    "Where people open Assay's pages. Default: the address at which the sink was last saved.",
  ),
  publicKey: Secret.optional().describe("For Langfuse, beside its secret key."),
  workspaceId: Secret.optional().describe("For a LangSmith key that spans workspaces."),
  perCriterion: z.boolean().optional().describe("Also write a score for each criterion."),
});
export type SinkOptions = z.infer<typeof SinkOptions>;

export const SinkConfig = z.object({
  ...SinkOptions.shape,
  onlyFailing: z
    .boolean()
    .optional()
    .describe(
      "Send only verdicts that did not pass or could not be judged, batches that hold one, and drift.",
    ),
  rubrics: Names.optional().describe("Send only what concerns these rubrics."),
  sources: Names.optional().describe("Of evaluations, send only those from these sources."),
});
export type SinkConfig = z.infer<typeof SinkConfig>;

export const SinkRequest = strict({
  name: IntegrationName,
  kind: SinkKindName,
  secret: Secret.optional().describe(
    "A signing secret, Langfuse's secret key or LangSmith's API key. Slack takes none.",
  ),
  enabled: z.boolean().default(true).describe("While false, nothing is queued or sent."),
  ...SinkConfig.shape,
});
export type SinkRequest = z.infer<typeof SinkRequest>;

export const SinkChanges = changesTo(SinkRequest, "SinkChanges");

export const Sink = z
  .object({
    ...integrationFields,
    kind: SinkKindName,
    enabled: z.boolean(),
    ...SinkConfig.shape,
    linksTo: z.string().optional().describe("The address that links in its messages begin with."),
    firingSince: z.string().optional().describe("Set while its alert is firing."),
    counts: z.object({ pending: z.int(), failed: z.int() }),
    lastDeliveredAt: z.string().nullable(),
  })
  .meta({ id: "Sink" });
export type Sink = z.infer<typeof Sink>;

export const SinkTrial = z
  .object({
    delivered: z.boolean(),
    error: z.string().nullable().describe("Why the receiver does not have the message."),
  })
  .meta({ id: "SinkTrial" });
export type SinkTrial = z.infer<typeof SinkTrial>;

export const SinkDeliveryStatus = z
  .enum(["Pending", "Delivered", "Skipped", "Failed"])
  .describe("Skipped: its evaluation was withdrawn or deleted first. Failed: given up.");
export type SinkDeliveryStatus = z.infer<typeof SinkDeliveryStatus>;

export const SinkDelivery = z
  .object({
    id: z.string().describe("The webhook-id, the same on every attempt."),
    type: DeliveryType,
    about: z
      .string()
      .describe(
        "The id of the evaluation or batch, a name for the drift, or when the alert fired.",
      ),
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

/**
 * How an evaluation ended, as migration 0018 works it out. `scored` had no threshold or gate to
 * fail. `partlyJudged` is Submitted and `notJudged` is Failed, and both are "could not judge".
 */
export type Standing = "passed" | "scored" | "failure" | "partlyJudged" | "notJudged";

/** Some evaluations of one rubric that ended alike. */
export interface Tally {
  rubricKey: string;
  standing: Standing;
  count: number;
  /** When the earliest of them was made. */
  from: string;
}

/** What is stored of `alert.fired` and `alert.cleared`. It holds nothing of any subject. */
export interface AlertReport extends Required<Alert> {
  firedAt: string;
  clearedAt: string | null;
  /** Of the hour before it fired or cleared. */
  tallies: Tally[];
}
