import type { FC } from "hono/jsx";
import type { Evaluation } from "../../../api/evaluations.ts";
import { Facts } from "../../components/facts.tsx";
import { asText, clip, count, money, plural, words } from "../../format.ts";
import { at, withQuery } from "../../links.ts";

const Tags: FC<{ metadata: Evaluation["metadata"] }> = ({ metadata }) => (
  <div class="row">
    {Object.entries(metadata).map(([key, value]) => {
      const text = asText(value, 0);
      if (typeof value === "object") return <code>{`${key}: ${text}`}</code>;
      return (
        <a class="chip" href={withQuery("/evaluations", { [`metadata.${key}`]: text })}>
          {clip(`${key}: ${text}`)}
        </a>
      );
    })}
  </div>
);

/** All that is needed to explain a verdict later. */
export const Provenance: FC<{ evaluation: Evaluation }> = ({ evaluation }) => {
  const { id, evaluator, usage, model, metadata, subjectDigest, batchId, reusedFrom } = evaluation;
  const prompts = Object.entries(evaluation.prompts).map(
    ([kind, pin]) => `${kind} ${pin.name}@${pin.revision}`,
  );
  const tokens = `${count(usage.inputTokens)} tokens in, ${count(usage.outputTokens)} out`;
  const hasSettings = Object.keys(evaluator.settings).length > 0;
  return (
    <Facts
      facts={[
        ["Metadata", Object.keys(metadata).length > 0 && <Tags metadata={metadata} />],
        ["Evaluator", evaluator.name],
        ["Reviewer", evaluator.type === "Human" && evaluation.rater],
        ["Model", model],
        ["Model chosen", evaluation.modelReason],
        ["Settings", hasSettings && <code>{asText(evaluator.settings, 0)}</code>],
        ["Prompts", prompts.length > 0 && prompts.join(", ")],
        ["Usage", usage.calls > 0 && `${plural(usage.calls, "call")}, ${tokens}`],
        ["Cost", usage.calls > 0 && money(usage.cost)],
        ["Purpose", words(evaluation.purpose)],
        ["Context", evaluation.contextId],
        ["Agent", evaluation.agentId],
        ["Batch", batchId && <a href={at`/batches/${batchId}`}>{batchId}</a>],
        ["Reused from", reusedFrom && <a href={at`/evaluations/${reusedFrom}`}>{reusedFrom}</a>],
        ["Subject", `${evaluation.subjectType} / ${evaluation.subjectId}`],
        ["Digest", subjectDigest && <code>{subjectDigest}</code>],
        ["Evaluation id", <code>{id}</code>],
      ]}
    />
  );
};
