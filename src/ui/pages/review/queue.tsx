import { getCookie, setCookie } from "hono/cookie";
import type { FC } from "hono/jsx";
import type { Excerpts } from "../../../actions/excerpts.ts";
import { correctTask } from "../../../actions/tasks/lifecycle.ts";
import { fillQueue } from "../../../actions/tasks/queue.ts";
import {
  getTask,
  listTasks,
  nextTask,
  saveTask,
  skipTask,
  submitTask,
} from "../../../actions/tasks/tasks.ts";
import {
  QueueRequest,
  Reviewer,
  SkipRequest,
  type Task,
  TaskAnswers,
  type TaskDetail,
  TaskQuery,
  type TaskStatus,
} from "../../../api/reviews.ts";
import type { RubricSummary } from "../../../api/rubrics.ts";
import { AssayError } from "../../../core/errors.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { leaves } from "../../../rubric/tree.ts";
import { Input, Outlet, RubricField, rubricChoices } from "../../components/fields.tsx";
import { Card, Heading, Tabs } from "../../components/layout.tsx";
import { SubjectLink, wordsFor } from "../../components/subject-link.tsx";
import { Listing, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { pinName } from "../../components/verdict.tsx";
import { plural } from "../../format.ts";
import {
  at,
  goTo,
  type PageInput,
  type PageRoute,
  page,
  queryOf,
  type View,
  withQuery,
} from "../../page.tsx";
import { answersFrom } from "./answers.tsx";
import { refusalOfStale, stampOf } from "./stale.tsx";
import { giveSecondOpinion, submittedView } from "./submitted.tsx";

const STATUS_NAMES: Record<TaskStatus, string> = {
  Open: "Waiting",
  Claimed: "Begun",
  Skipped: "Skipped",
  Done: "Done",
};

const TaskTable: FC<{ rows: Task[]; excerpts: Excerpts }> = ({ rows, excerpts }) => (
  <Table<Task>
    label="Tasks"
    rows={rows}
    columns={[
      {
        head: "Subject",
        cell: (task) => <SubjectLink to={at`/review/${task.id}`} of={task} excerpts={excerpts} />,
      },
      { head: "Rubric", cell: ({ rubric }) => <span class="clip">{pinName(rubric)}</span> },
      remarkColumn("Why", ({ reasons, skips }) => skips.at(-1)?.note ?? reasons[0]?.message),
      rows.some((task) => task.reviewer ?? task.assignee) && {
        head: "Reviewer",
        cell: (task) => <span class="clip">{task.reviewer ?? task.assignee}</span>,
      },
      timeColumn("Added", ({ createdAt }) => createdAt),
    ]}
  />
);

const FillForm: FC<{ rubrics: RubricSummary[]; rubric?: string }> = ({ rubrics, rubric }) => (
  <form class="stack tight" method="post" action="/review/fill">
    <RubricField rubrics={rubrics} value={rubric} />
    <div class="fields">
      <Input label="At random" name="random" type="number" min="0" value="20" required />
      <Input label="Judge unsure" name="uncertain" type="number" min="0" value="10" required />
    </div>
    <p class="note">
      Random subjects measure the judge fairly. Those that it was unsure of find its faults sooner.
    </p>
    <Outlet />
    <button type="submit">Add to the queue</button>
  </form>
);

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

function isAboutDoneTask(error: unknown): boolean {
  return error instanceof AssayError && error.details.code === "task_done";
}

/** A form's target that stores its answers, unless they would erase newer ones. */
function answering(
  verb: "save" | "submit" | "correct",
  store: (input: PageInput, task: TaskDetail, answers: TaskAnswers) => Promise<View | Response>,
): PageRoute {
  return page.post(`/review/{id}/${verb}`, ["review"], async (input) => {
    const { ctx, form, params, url } = input;
    const reviewer = reviewerOf(input);
    const task = await getTask(ctx, params.id, { reviewer });
    const typed = {
      reviewer,
      answers: answersFrom(form, leaves(task.rubricBody)),
      explanation: form.optional("explanation"),
    };
    const given = parseOrRefuse(TaskAnswers, typed, "The review");
    const mayClash =
      (task.status === "Done") === (verb === "correct") && !form.has("secondOpinion");
    const refusal = mayClash && (await refusalOfStale(task, form, given, withQuery(url, {})));
    if (refusal) return refusal;
    try {
      return await store(input, task, given);
    } catch (error) {
      if (!isAboutDoneTask(error)) throw error;
      const done = await getTask(ctx, task.id, { reviewer });
      return submittedView(ctx, done, reviewer, input.http.req.query("rubric"));
    }
  });
}

function backToTask({ http }: PageInput, id: string, done?: "corrected" | "saved"): Response {
  return goTo(http, withQuery(at`/review/${id}`, { rubric: http.req.query("rubric") }), done);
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

function whyNoneAdded({ random }: QueueRequest, drawn: number): string {
  if (random === 0) return "The judge was unsure of no other subject. Add some at random.";
  if (drawn === random) {
    return `The draw fell on ${plural(drawn, "subject")} with a label or a task already, which now count as random ones. Add again to draw others.`;
  }
  return "Every subject judged with this rubric is waiting or labelled already, or there are none.";
}

export const queuePages = [
  page.get("/review", ["review"], async (input) => {
    const { ctx, url, http } = input;
    const { status = "Open", ...query } = queryOf(http, TaskQuery);
    const [listed, rubrics] = await Promise.all([
      listTasks(ctx, { ...query, status }),
      rubricChoices(ctx),
    ]);
    const excerpts = await wordsFor(ctx, listed.items);
    const tabs = Object.entries(STATUS_NAMES).map(([value, name]): [string, string] => [
      name,
      withQuery(url, { status: value, cursor: null }),
    ]);
    const body = (
      <>
        <Heading
          title="Review"
          lead="Score subjects yourself, to learn how far to trust the judge."
        />
        <Tabs label="Tasks" tabs={tabs} active={STATUS_NAMES[status]} />
        <div class="split major verdict-first">
          <div class="stack">
            <Listing
              url={url}
              page={listed}
              table={({ rows }) => <TaskTable rows={rows} excerpts={excerpts} />}
              none={`Nothing is ${STATUS_NAMES[status].toLowerCase()}`}
            >
              {status === "Open" && "Add subjects that have been judged to the queue."}
            </Listing>
          </div>
          <div class="stack">
            <Card>
              <form class="stack tight" method="post" action="/review/next">
                <Input label="Reviewing as" name="reviewer" value={reviewerOf(input)} required />
                <RubricField rubrics={rubrics} value={query.rubric} none="Any" />
                <Outlet />
                <button type="submit" class="primary" data-key="n">
                  Start reviewing <kbd>N</kbd>
                </button>
              </form>
            </Card>
            <Card>
              <details open={listed.items.length === 0 && status === "Open"}>
                <summary>Add subjects to the queue</summary>
                <FillForm rubrics={rubrics} rubric={query.rubric ?? listed.items[0]?.rubric.key} />
              </details>
            </Card>
          </div>
        </div>
      </>
    );
    return { title: "Review", body, script: "review.js" };
  }),
  page.post("/review/fill", ["review"], async ({ ctx, form, http }) => {
    const typed = { random: form.number("random"), uncertain: form.number("uncertain") };
    const rubric = form.text("rubric");
    const request = parseOrRefuse(QueueRequest, typed, "The form");
    const { added, drawn } = await fillQueue(ctx, rubric, request);
    const tasks = added.random + added.uncertain + added.requested;
    if (tasks > 0) return goTo(http, withQuery("/review", { rubric }), "filled", tasks);
    throw new AssayError(409, {
      code: "nothing_to_queue",
      message: "No task was added.",
      hint: whyNoneAdded(request, drawn),
    });
  }),
  page.post("/review/next", ["review"], (input) => {
    const typed = input.form.optional("reviewer");
    const reviewer = typed ? rememberReviewer(input, typed) : reviewerOf(input);
    return goToNext(input, reviewer, input.form.optional("rubric"));
  }),
  answering("save", async ({ ctx }, { id }, given) => {
    await saveTask(ctx, id, given);
    const body = <span data-seen={await stampOf(given)}>Draft saved</span>;
    return { title: "Draft saved", body, part: true };
  }),
  answering("submit", async (input, { id }, given) => {
    await submitTask(input.ctx, id, given);
    return backToTask(input, id);
  }),
  answering("correct", async (input, task, given) => {
    if (input.form.has("secondOpinion")) {
      await giveSecondOpinion(input.ctx, task, given);
      return backToTask(input, task.id, "saved");
    }
    await correctTask(input.ctx, task.id, given);
    return backToTask(input, task.id, "corrected");
  }),
  page.post("/review/{id}/skip", ["review"], async (input) => {
    const reviewer = reviewerOf(input);
    const typed = { reviewer, note: input.form.optional("explanation") };
    const request = parseOrRefuse(SkipRequest, typed, "The comment");
    await skipTask(input.ctx, input.params.id, request).catch((error: unknown) => {
      // One that has been submitted meanwhile needs no skipping.
      if (!isAboutDoneTask(error)) throw error;
    });
    return goToNext(input, reviewer, input.http.req.query("rubric"));
  }),
];
