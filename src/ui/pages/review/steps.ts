import { getTask, nextTask, saveTask, skipTask, submitTask } from "../../../actions/tasks/tasks.ts";
import { SkipRequest, TaskAnswers } from "../../../api/tasks.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { leaves } from "../../../rubric/tree.ts";
import { at, withQuery } from "../../links.ts";
import { type PageInput, page } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { answersFrom } from "./answers.tsx";
import { rememberReviewer, reviewerOf } from "./reviewer.ts";

async function answersTo(id: string, input: PageInput): Promise<TaskAnswers> {
  const reviewer = reviewerOf(input);
  const { rubricBody } = await getTask(input.ctx, id, { reviewer });
  const answers = answersFrom(input.form, leaves(rubricBody));
  const explanation = input.form.optional("explanation");
  return parseOrRefuse(TaskAnswers, { reviewer, answers, explanation }, "The review");
}

async function goToNext(
  { ctx, http }: PageInput,
  reviewer: string,
  rubric?: string,
): Promise<Response> {
  const { task } = await nextTask(ctx, { reviewer, rubric });
  if (task) return goTo(http, withQuery(at`/review/${task.id}`, { rubric }));
  return goTo(http, withQuery("/review", { rubric }), "finished");
}

export const stepPages = [
  page({
    method: "post",
    path: "/review/next",
    scopes: ["review"],
    handle(input) {
      const typed = input.form.optional("reviewer");
      const reviewer = typed ? rememberReviewer(input, typed) : reviewerOf(input);
      return goToNext(input, reviewer, input.form.optional("rubric"));
    },
  }),
  page({
    method: "post",
    path: "/review/{id}/save",
    scopes: ["review"],
    async handle(input) {
      await saveTask(input.ctx, input.params.id, await answersTo(input.params.id, input));
      return { title: "Draft saved", body: "Draft saved", part: true };
    },
  }),
  page({
    method: "post",
    path: "/review/{id}/submit",
    scopes: ["review"],
    async handle(input) {
      const { ctx, params, http } = input;
      await submitTask(ctx, params.id, await answersTo(params.id, input));
      return goTo(http, withQuery(at`/review/${params.id}`, { rubric: http.req.query("rubric") }));
    },
  }),
  page({
    method: "post",
    path: "/review/{id}/skip",
    scopes: ["review"],
    async handle(input) {
      const reviewer = reviewerOf(input);
      const typed = { reviewer, note: input.form.optional("explanation") };
      await skipTask(input.ctx, input.params.id, parseOrRefuse(SkipRequest, typed, "The comment"));
      return goToNext(input, reviewer, input.http.req.query("rubric"));
    },
  }),
];
