import type { FC } from "hono/jsx";
import { listCalls } from "../../../actions/evaluations/evaluations.ts";
import { PageQuery } from "../../../api/common.ts";
import type { ModelCall } from "../../../api/evaluations.ts";
import { Code, Messages } from "../../components/facts.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty, Notice } from "../../components/notices.tsx";
import { Pager } from "../../components/table.tsx";
import { count } from "../../format.ts";
import { at } from "../../links.ts";
import { page, queryOf } from "../../page.ts";

const Call: FC<{ call: ModelCall }> = ({ call }) => {
  const { messages, ...parameters } = call.request;
  const response = call.response as { choices?: { message?: { content?: unknown } }[] } | null;
  const reply = response?.choices?.[0]?.message?.content;
  const facts = [
    call.model,
    call.status === null ? "no answer" : `HTTP ${call.status}`,
    `${count(Math.round(call.durationMs))} ms`,
    `${count(call.inputTokens)} tokens in, ${count(call.outputTokens)} out`,
  ];
  return (
    <Card title={call.label} aside={facts.join(" · ")}>
      <div class="split">
        <div class="stack tight">
          {Array.isArray(messages) && <Messages messages={messages} />}
          <details open={!messages}>
            <summary>The rest of the request</summary>
            <Code value={parameters} />
          </details>
        </div>
        <div class="stack tight">
          {call.error && <Notice tone="unjudged">{call.error}</Notice>}
          {reply != null && <Messages messages={[{ role: "reply", content: reply }]} />}
          {response != null && (
            <details open={reply == null}>
              <summary>The whole response</summary>
              <Code value={response} />
            </details>
          )}
        </div>
      </div>
    </Card>
  );
};

export const callsPage = page.get(
  "/evaluations/{id}/calls",
  ["read", "evaluate"],
  async ({ ctx, params: { id }, url, http }) => {
    const { items, nextCursor } = await listCalls(ctx, id, queryOf(http, PageQuery));
    const title = "Prompt and reply";
    const body = (
      <>
        <Heading
          title={title}
          lead="Every model call exactly as it was made, retries and repairs included."
          under={["Evaluation", at`/evaluations/${id}`]}
        />
        {items.length === 0 && (
          <Card>
            <Empty title="No model calls">It made none, or they have been erased.</Empty>
          </Card>
        )}
        {items.map((call) => (
          <Call call={call} />
        ))}
        <Pager url={url} next={nextCursor} />
      </>
    );
    return { title, body };
  },
);
