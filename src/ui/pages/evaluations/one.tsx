import type { FC } from "hono/jsx";
import { reviewsBeside } from "../../../actions/evaluations/beside.ts";
import {
  getEvaluation,
  getJudgedSubject,
  listCalls,
  listEvaluations,
  withdrawEvaluation,
} from "../../../actions/evaluations/evaluations.ts";
import { getRubric } from "../../../actions/rubrics.ts";
import { openTask } from "../../../actions/tasks/tasks.ts";
import { PageQuery } from "../../../api/common.ts";
import type { CascadeRecord, Evaluation, ModelCall } from "../../../api/evaluations.ts";
import { may } from "../../../core/caller.ts";
import type { Context } from "../../../engine/context.ts";
import { sentAgain } from "../../../subject/content.ts";
import { Code, Facts, Messages, Time } from "../../components/facts.tsx";
import { ButtonLink, Post } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty, Notice, PausedNotice } from "../../components/notices.tsx";
import { Caveats, marksOf, VerdictCard } from "../../components/results.tsx";
import { SideBySide } from "../../components/side-by-side.tsx";
import { SubjectView } from "../../components/subject.tsx";
import { titleOf, wordsFor } from "../../components/subject-link.tsx";
import { Pager } from "../../components/table.tsx";
import { EvaluationTable, pinName } from "../../components/verdict.tsx";
import { asText, clip, count, money, plural, words } from "../../format.ts";
import { at, goTo, page, queryOf, unlessMissing, withQuery } from "../../page.tsx";
import { addTestPage, testCardOf } from "./add-test.tsx";
import { historyWith } from "./traffic.tsx";

const Tags: FC<{ of: Evaluation }> = ({ of }) => (
  <div class="row">
    {Object.entries(of.metadata).map(([key, value]) => {
      const text = asText(value, 0);
      if (typeof value === "object") return <code>{`${key}: ${text}`}</code>;
      return (
        <a class="chip" href={historyWith(of, { [`metadata.${key}`]: text })}>
          {clip(`${key}: ${text}`)}
        </a>
      );
    })}
  </div>
);

function stageText({ model, usage }: CascadeRecord["first"]): string {
  return usage.calls > 0
    ? `${model}: ${plural(usage.calls, "call")}, ${money(usage.cost)}`
    : "Not asked";
}

/** All that is needed to explain a verdict later. */
const Provenance: FC<{ evaluation: Evaluation }> = ({ evaluation }) => {
  const { id, evaluator, usage, model, metadata, subjectDigest, batchId, reusedFrom } = evaluation;
  const prompts = Object.entries(evaluation.prompts).map(
    ([kind, pin]) => `${kind} ${pin.name}@${pin.revision}`,
  );
  const tokens = `${count(usage.inputTokens)} tokens in, ${count(usage.outputTokens)} out`;
  const { cascade } = evaluation;
  const hasSettings = Object.keys(evaluator.settings).length > 0;
  return (
    <Facts
      facts={[
        ["Metadata", Object.keys(metadata).length > 0 && <Tags of={evaluation} />],
        ["Evaluator", evaluator.name],
        ["Reviewer", evaluator.type === "Human" && evaluation.rater],
        ["Model", model],
        ["Model chosen", evaluation.modelReason],
        ["Settings", hasSettings && <code>{asText(evaluator.settings, 0)}</code>],
        ["Prompts", prompts.length > 0 && prompts.join(", ")],
        ["Usage", usage.calls > 0 && `${plural(usage.calls, "call")}, ${tokens}`],
        ["Cost", usage.calls > 0 && money(usage.cost)],
        ["First model", cascade && stageText(cascade.first)],
        ["Usual judge", cascade && stageText(cascade.judge)],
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

const OTHERS_SHOWN = 10;
const WITHDRAW = "Withdraw this verdict? It is kept for audit, and leaves all statistics for good.";

async function othersOn(ctx: Context, { id, subjectDigest }: Evaluation): Promise<Evaluation[]> {
  if (!subjectDigest) return [];
  const { items } = await listEvaluations(ctx, { subjectDigest, limit: OTHERS_SHOWN });
  return items.filter((other) => other.id !== id);
}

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

export const evaluationPages = [
  page.get("/evaluations/{id}", ["read", "evaluate"], async ({ ctx, params: { id } }) => {
    const evaluation = await getEvaluation(ctx, id);
    const { rubric: pin, status, usage } = evaluation;
    const [content, rubric, others, reviews] = await Promise.all([
      unlessMissing(getJudgedSubject(ctx, id)),
      may(ctx.caller, "read") ? getRubric(ctx, `${pin.id}@${pin.versionId}`) : undefined,
      othersOn(ctx, evaluation),
      reviewsBeside(ctx, evaluation),
    ]);
    const [excerpts, testCard] = await Promise.all([
      wordsFor(ctx, [evaluation, ...others]),
      content && status !== "Pending" && testCardOf(ctx, evaluation),
    ]);
    const title = titleOf(evaluation, excerpts);
    const rubricPage = withQuery(at`/rubrics/${pin.key}`, { version: pin.versionId });
    const lead = (
      <>
        {rubric ? (
          <a href={rubricPage}>{`${rubric.name} ${pin.version ?? "(unpublished)"}`}</a>
        ) : (
          pinName(pin)
        )}{" "}
        · {evaluation.model ?? evaluation.evaluator.name} · <Time at={evaluation.createdAt} />
      </>
    );
    const body = (
      <div class="stack" data-refresh={status === "Pending" ? "" : undefined}>
        <Heading title={title} lead={lead} under={["Evaluations", "/evaluations"]}>
          {usage.calls > 0 && (
            <ButtonLink to={at`/evaluations/${id}/calls`}>Prompt and reply</ButtonLink>
          )}
          {content && pin.version && status !== "Draft" && may(ctx.caller, "review") && (
            <Post to={at`/evaluations/${id}/review`}>Ask for a review</Post>
          )}
          {status === "Submitted" && may(ctx.caller, "admin") && (
            <Post to={at`/evaluations/${id}/withdraw`} confirm={WITHDRAW}>
              Withdraw
            </Post>
          )}
        </Heading>
        <PausedNotice paused={evaluation.paused} />
        {status === "Pending" && !evaluation.paused && (
          <Notice tone="info">It is being judged.</Notice>
        )}
        <Caveats evaluation={evaluation} />
        <div class="split verdict-first">
          <div class="pinned">
            <Card title="Subject">
              {content ? (
                <SubjectView content={content} {...marksOf(evaluation, rubric)} />
              ) : (
                <Empty title={evaluation.subjectDigest ? "Erased" : "No usable subject"} />
              )}
            </Card>
          </div>
          <div class="stack">
            {reviews.length > 0 && (
              <Card title="The judge beside people">
                <SideBySide verdicts={[evaluation, ...reviews]} rubric={rubric} />
              </Card>
            )}
            <VerdictCard evaluation={evaluation} rubric={rubric} />
            {testCard}
          </div>
        </div>
        {others.length > 0 && (
          <Card title="Other verdicts on this subject">
            <EvaluationTable evaluations={others} excerpts={excerpts} />
          </Card>
        )}
        <Card title="How it was judged">
          <Provenance evaluation={evaluation} />
        </Card>
      </div>
    );
    return { title, body };
  }),
  page.post("/evaluations/{id}/review", ["review"], async ({ ctx, params: { id }, http }) => {
    const { rubric, subjectType, subjectId, contextId } = await getEvaluation(ctx, id);
    await openTask(ctx, {
      rubric: `${rubric.id}@${rubric.versionId}`,
      ...sentAgain(await getJudgedSubject(ctx, id)),
      subjectType,
      subjectId,
      contextId: contextId ?? undefined,
    });
    return goTo(http, at`/evaluations/${id}`, "queued");
  }),
  page.post("/evaluations/{id}/withdraw", ["admin"], async ({ ctx, params: { id }, http }) => {
    await withdrawEvaluation(ctx, id);
    return goTo(http, at`/evaluations/${id}`, "withdrawn");
  }),
  page.get(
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
  ),
  addTestPage,
];
