import type { Evaluation } from "../../api/evaluations.ts";
import { textAt } from "../json.ts";
import { OutboundError, postJson, urlUnder } from "../outbound.ts";
import type { SinkKind } from "./contract.ts";
import { scoresOf } from "./scores.ts";

/** LangSmith accepts no more decimals than this. */
const DECIMALS = 4;

function unlessKnownAlready(error: unknown): void {
  if (!(error instanceof OutboundError && error.status === 409)) throw error;
}

/** Feedback on a LangSmith run. */
export const langsmith: SinkKind = {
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
