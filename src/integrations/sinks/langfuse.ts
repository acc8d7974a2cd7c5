import type { Evaluation } from "../../api/evaluations.ts";
import { textAt } from "../json.ts";
import { postJson, urlUnder } from "../outbound.ts";
import type { SinkKind } from "./contract.ts";
import { scoresOf } from "./scores.ts";

/** Scores on a Langfuse trace. A repeat overwrites the score of the same id and timestamp. */
export const langfuse: SinkKind = {
  options: ["url", "publicKey", "perCriterion"],
  required: ["publicKey"],
  targetKey: "traceId",

  async send({ data, timestamp }, options) {
    const { url = "https://cloud.langfuse.com", publicKey, secret, perCriterion } = options;
    const headers = { authorization: `Basic ${btoa(`${publicKey}:${secret}`)}` };
    const target = {
      traceId: textAt(data, "metadata.traceId"),
      observationId: textAt(data, "metadata.spanId"),
    };
    for (const score of scoresOf(data as Evaluation, perCriterion)) {
      const body = JSON.stringify({ ...score, ...target, timestamp, dataType: "NUMERIC" });
      await postJson(urlUnder(url, "/api/public/scores"), body, headers);
    }
  },
};
