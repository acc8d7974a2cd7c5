import { Webhook } from "standardwebhooks";
import type { Evaluation } from "../api/evaluations.ts";
import type { DeliveryType, SinkKindName, SinkOptions } from "../api/sinks.ts";
import { stableId } from "../core/ids.ts";
import { textAt } from "./json.ts";
import { OutboundError, postJson, urlUnder } from "./outbound.ts";
import type { Credentials } from "./secrets.ts";
import { checkStandardSecret } from "./sources/signatures.ts";

interface Message {
  /** The same on every attempt. */
  id: string;
  type: DeliveryType | "sink.test";
  timestamp: string;
  /** An evaluation, a batch or a drift report, as the API shows them, or an alert. */
  data: object;
}

interface SinkKind {
  options: readonly (keyof SinkOptions)[];
  required?: readonly (keyof SinkOptions)[];
  /** Set where the sink takes scores: the metadata key that says what to attach one to. */
  targetKey?: string;
  /** Why this text cannot be a secret of this kind. */
  checkSecret?(secret: string): string | undefined;
}

/** A kind that sends each delivery by itself, for a program to read. */
interface Forwarder extends SinkKind {
  /**
   * The requests that carry a message, in the same order on every attempt. Each throws an
   * `OutboundError` unless the receiver has it, and a repeat must do no harm.
   */
  requests(message: Message, options: SinkOptions & Credentials): (() => Promise<void>)[];
}

/** A Standard Webhooks message. */
const webhook: Forwarder = {
  options: ["url", "events", "alert", "linkBase"],
  required: ["url"],
  checkSecret: checkStandardSecret,

  requests({ id, ...message }, { url = "", secret, previousSecret }) {
    const body = JSON.stringify(message);
    const sentAt = new Date();
    const signatures = [secret, previousSecret].flatMap((one) =>
      one ? new Webhook(one).sign(id, sentAt, body) : [],
    );
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
      "webhook-signature": signatures.join(" "),
    };
    return [() => postJson(url, body, headers)];
  },
};

interface Score {
  /** A UUID that is the same on every attempt, so that the platform keeps one. */
  id: string;
  name: string;
  value: number;
  comment?: string;
  metadata: Record<string, unknown>;
}

/** What a platform is told of a verdict. "Could not judge" gives nothing. */
function scoresOf(evaluation: Evaluation, perCriterion = false): Score[] {
  const { id, status, unjudged, rubric, score, explanation, outcome, model } = evaluation;
  if (status !== "Submitted" || unjudged) return [];
  const metadata = { evaluationId: id, rubricVersion: rubric.version, outcome, model };
  const criteria = (perCriterion ? evaluation.criteria : []).map((criterion) => ({
    name: `${rubric.key}.${criterion.key}`,
    value: criterion.score,
    comment: criterion.rationale,
  }));
  return [{ name: rubric.key, value: score, comment: explanation }, ...criteria].flatMap(
    ({ name, value, comment }) =>
      value === null
        ? []
        : { id: stableId(`${id} ${name}`), name, value, comment: comment ?? undefined, metadata },
  );
}

/** The names that Langfuse accepts. It files a score without one under `default`. */
const ENVIRONMENT = /^(?!langfuse)[a-z0-9_-]{1,40}$/;

function environmentOf(evaluation: object): string | undefined {
  return textAt(evaluation, "metadata.environment")?.toLowerCase().match(ENVIRONMENT)?.[0];
}

/** Scores on a Langfuse trace. A repeat overwrites the score of the same id and timestamp. */
const langfuse: Forwarder = {
  options: ["url", "publicKey", "perCriterion"],
  required: ["publicKey"],
  targetKey: "traceId",

  requests({ data, timestamp }, options) {
    const { url = "https://cloud.langfuse.com", publicKey, secret, perCriterion } = options;
    const headers = { authorization: `Basic ${btoa(`${publicKey}:${secret}`)}` };
    const target = {
      traceId: textAt(data, "metadata.traceId"),
      observationId: textAt(data, "metadata.spanId"),
      environment: environmentOf(data),
    };
    return scoresOf(data as Evaluation, perCriterion).map((score) => () => {
      const body = JSON.stringify({ ...score, ...target, timestamp, dataType: "NUMERIC" });
      return postJson(urlUnder(url, "/api/public/scores"), body, headers);
    });
  },
};

/** LangSmith accepts no more decimals than this. */
const DECIMALS = 4;

function unlessKnownAlready(error: unknown): void {
  if (!(error instanceof OutboundError && error.status === 409)) throw error;
}

/** Feedback on a LangSmith run. */
const langsmith: Forwarder = {
  options: ["url", "workspaceId", "perCriterion"],
  targetKey: "runId",

  requests({ data }, options) {
    const { url = "https://api.smith.langchain.com", secret = "", workspaceId } = options;
    const headers = { "x-api-key": secret, ...(workspaceId && { "x-tenant-id": workspaceId }) };
    return scoresOf(data as Evaluation, options.perCriterion).map((score) => () => {
      const body = JSON.stringify({
        id: score.id,
        run_id: textAt(data, "metadata.runId"),
        trace_id: textAt(data, "metadata.traceId"),
        session_id: textAt(data, "metadata.projectId"),
        key: score.name,
        score: Number(score.value.toFixed(DECIMALS)),
        comment: score.comment,
        feedback_source: { type: "api", metadata: score.metadata },
        // Feedback would otherwise move the trace to LangSmith's dearer retention tier.
        extend_trace_retention: false,
      });
      return postJson(urlUnder(url, "/feedback"), body, headers).catch(unlessKnownAlready);
    });
  },
};

export const FORWARDERS = { webhook, langfuse, langsmith };

/** Messages for people, which `slack/` writes and posts. The address is the sink's secret. */
const slack: SinkKind = { options: webhook.options, required: ["url"] };

export const SINK_KINDS: Record<SinkKindName, SinkKind> = { ...FORWARDERS, slack };
