import type { Evaluation } from "../../api/evaluations.ts";
import { textAt } from "../json.ts";
import { postJson, urlUnder } from "../outbound.ts";
import type { SinkKind } from "./contract.ts";
import { scoresOf } from "./scores.ts";

/** The names that Langfuse accepts. It files a score without one under `default`. */
const ENVIRONMENT = /^(?!langfuse)[a-z0-9_-]{1,40}$/;

function environmentOf(evaluation: object): string | undefined {
  return textAt(evaluation, "metadata.environment")?.toLowerCase().match(ENVIRONMENT)?.[0];
}

/** Scores on a Langfuse trace. A repeat overwrites the score of the same id and timestamp. */
export const langfuse: SinkKind = {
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
