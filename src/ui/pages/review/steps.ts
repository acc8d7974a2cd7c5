import { getCookie, setCookie } from "hono/cookie";
import { getTask, nextTask, saveTask, skipTask, submitTask } from "../../../actions/tasks/tasks.ts";
import { Reviewer } from "../../../api/reviews.ts";
import { SkipRequest, TaskAnswers } from "../../../api/tasks.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { leaves } from "../../../rubric/tree.ts";
import { at, withQuery } from "../../links.ts";
import { type PageInput, page } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { answersFrom } from "./answers.tsx";

type Asking = Pick<PageInput, "ctx" | "http">;

const YEAR_SECONDS = 365 * 86_400;
const cookieOf = ({ ctx }: Asking): string => `assay_reviewer_${ctx.caller.id}`;

/** The key's name, unless the person gave their own, as those who share a key must. */
export function reviewerOf(input: Asking): string {
  return Reviewer.safeParse(getCookie(input.http, cookieOf(input))).data ?? input.ctx.caller.name;
}

function rememberReviewer(input: Asking, typed: string): string {
  const name = parseOrRefuse(Reviewer, typed, "The name");
  const options = { httpOnly: true, sameSite: "Lax", maxAge: YEAR_SECONDS } as const;
  setCookie(input.http, cookieOf(input), name, options);
  return name;
}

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
  page.post("/review/next", ["review"], (input) => {
    const typed = input.form.optional("reviewer");
    const reviewer = typed ? rememberReviewer(input, typed) : reviewerOf(input);
    return goToNext(input, reviewer, input.form.optional("rubric"));
  }),
  page.post("/review/{id}/save", ["review"], async (input) => {
    await saveTask(input.ctx, input.params.id, await answersTo(input.params.id, input));
    return { title: "Draft saved", body: "Draft saved", part: true };
  }),
  page.post("/review/{id}/submit", ["review"], async (input) => {
    const { ctx, params, http } = input;
    await submitTask(ctx, params.id, await answersTo(params.id, input));
    return goTo(http, withQuery(at`/review/${params.id}`, { rubric: http.req.query("rubric") }));
  }),
  page.post("/review/{id}/skip", ["review"], async (input) => {
    const reviewer = reviewerOf(input);
    const typed = { reviewer, note: input.form.optional("explanation") };
    await skipTask(input.ctx, input.params.id, parseOrRefuse(SkipRequest, typed, "The comment"));
    return goToNext(input, reviewer, input.http.req.query("rubric"));
  }),
];
