import {
  getEvaluation,
  getJudgedSubject,
  listEvaluations,
  withdrawEvaluation,
} from "../../../actions/evaluations/evaluations.ts";
import { getRubric } from "../../../actions/rubrics/rubrics.ts";
import { openTask } from "../../../actions/tasks/tasks.ts";
import type { Evaluation } from "../../../api/evaluations.ts";
import { may } from "../../../core/caller.ts";
import type { Context } from "../../../engine/context.ts";
import { EvaluationTable, pinName, titleOf } from "../../components/evaluation-table.tsx";
import { Time } from "../../components/facts.tsx";
import { ButtonLink, Post } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty, Notice, PausedNotice } from "../../components/notices.tsx";
import { Caveats, quotesOf } from "../../components/results.tsx";
import { SubjectView } from "../../components/subject.tsx";
import { at, withQuery } from "../../links.ts";
import { page, unlessMissing } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { Provenance } from "./provenance.tsx";
import { VerdictCard } from "./verdict-card.tsx";

const OTHERS_SHOWN = 10;
const WITHDRAW = "Withdraw this verdict? It is kept for audit, and leaves all statistics for good.";

async function othersOn(ctx: Context, { id, subjectDigest }: Evaluation): Promise<Evaluation[]> {
  if (!subjectDigest) return [];
  const { items } = await listEvaluations(ctx, { subjectDigest, limit: OTHERS_SHOWN });
  return items.filter((other) => other.id !== id);
}

export const evaluationPages = [
  page.get("/evaluations/{id}", ["read", "evaluate"], async ({ ctx, params: { id } }) => {
    const evaluation = await getEvaluation(ctx, id);
    const { rubric: pin, status, usage } = evaluation;
    const [content, rubric, others] = await Promise.all([
      unlessMissing(getJudgedSubject(ctx, id)),
      may(ctx.caller, "read") ? getRubric(ctx, `${pin.id}@${pin.versionId}`) : undefined,
      othersOn(ctx, evaluation),
    ]);
    const title = titleOf(evaluation);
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
                <SubjectView content={content} quotes={quotesOf(evaluation)} />
              ) : (
                <Empty title={evaluation.subjectDigest ? "Erased" : "No usable subject"} />
              )}
            </Card>
          </div>
          <VerdictCard evaluation={evaluation} rubric={rubric} />
        </div>
        {others.length > 0 && (
          <Card title="Other verdicts on this subject">
            <EvaluationTable evaluations={others} />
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
    const { text, data, files } = await getJudgedSubject(ctx, id);
    await openTask(ctx, {
      rubric: `${rubric.id}@${rubric.versionId}`,
      subject: { text, data, files },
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
];
