import type { FC } from "hono/jsx";
import { createEvaluation, getJudgedSubject } from "../../../actions/evaluations/evaluations.ts";
import type { Excerpts } from "../../../actions/excerpts.ts";
import { previewPrompt } from "../../../actions/prompts.ts";
import type { Evaluation, EvaluationRequest } from "../../../api/evaluations.ts";
import type { Context } from "../../../engine/context.ts";
import { parseValidRubric } from "../../../rubric/parse.ts";
import type { Rubric } from "../../../rubric/schema.ts";
import { sentAgain } from "../../../subject/content.ts";
import { Messages } from "../../components/facts.tsx";
import { type Option, Select } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { Caveats, marksOf, VerdictCard } from "../../components/results.tsx";
import { SubjectView } from "../../components/subject.tsx";
import {
  ownCriteriaFrom,
  refuseNoSubject,
  SubjectFields,
  subjectFrom,
} from "../../components/subject-fields.tsx";
import { titleOf } from "../../components/subject-link.tsx";
import { slowView } from "../../components/waiting.tsx";
import { clip, decimal, plural } from "../../format.ts";
import { type Form, page } from "../../page.tsx";
import { draftFrom } from "./draft.ts";

export const Trial: FC<{ past: Evaluation[]; excerpts: Excerpts }> = ({ past, excerpts }) => {
  const usable = past.filter(({ subjectDigest, erasedAt }) => subjectDigest && !erasedAt);
  const options = [...Map.groupBy(usable, ({ subjectDigest }) => subjectDigest).values()].map(
    (verdicts): Option => {
      const newest = verdicts[0] as Evaluation;
      const { id, score } = newest;
      const scored = score === null ? "no score" : `scored ${decimal(score)}`;
      return [id, `${clip(titleOf(newest, excerpts))}, ${scored}`];
    },
  );
  return (
    <div class="stack tight trial">
      {options.length > 0 && (
        <Select label="Subject" name="past" options={[["", "Paste one below"], ...options]} />
      )}
      <div class="stack tight pasted">
        <SubjectFields />
      </div>
      <div class="row">
        <button
          type="submit"
          formaction="/editor/try"
          data-outlet="trial"
          data-wait="/editor/waiting"
        >
          Try the draft
        </button>
        <button type="submit" formaction="/editor/preview" data-outlet="trial" class="quiet">
          Preview the prompt
        </button>
      </div>
    </div>
  );
};

/** The draft goes inline and as an Experiment, so nothing is saved and no statistic moves. */
async function trialOf(ctx: Context, form: Form): Promise<EvaluationRequest & { rubric: Rubric }> {
  const rubric = parseValidRubric(draftFrom(form).value);
  const past = form.optional("past");
  if (!past)
    return {
      rubric,
      purpose: "Experiment",
      subject: subjectFrom(form),
      criteria: ownCriteriaFrom(form),
    };
  return { rubric, purpose: "Experiment", ...sentAgain(await getJudgedSubject(ctx, past)) };
}

export const trialPages = [
  page.post("/editor/try", ["admin"], async ({ ctx, form }) => {
    const request = await trialOf(ctx, form);
    if (request.subject === undefined) refuseNoSubject();
    const evaluation = await createEvaluation(ctx, request);
    const content = await getJudgedSubject(ctx, evaluation.id);
    const body = (
      <div class="stack">
        <Caveats evaluation={evaluation} />
        <VerdictCard evaluation={evaluation} rubric={request.rubric} />
        <Card title="Subject">
          <SubjectView content={content} {...marksOf(evaluation, request.rubric)} />
        </Card>
      </div>
    );
    return { title: "Trial", body, part: true };
  }),
  page.post("/editor/waiting", ["admin"], async ({ ctx, form }) =>
    slowView(ctx, await trialOf(ctx, form)),
  ),
  page.post("/editor/preview", ["admin"], async ({ ctx, form }) => {
    const { calls, messages, evaluator } = await previewPrompt(ctx, await trialOf(ctx, form));
    const body =
      calls.length === 0 ? (
        <Notice tone="info">With this rubric, {evaluator} sends no prompt.</Notice>
      ) : (
        <Card title="Prompt" aside={calls.length > 1 && `First of ${plural(calls.length, "call")}`}>
          <Messages messages={messages} />
        </Card>
      );
    return { title: "Prompt", body, part: true };
  }),
];
