import type { FC } from "hono/jsx";
import { getTask } from "../../../actions/tasks/tasks.ts";
import type { TaskDetail, TaskVerdict } from "../../../api/reviews.ts";
import { may } from "../../../core/caller.ts";
import { byKey } from "../../../rubric/checklist.ts";
import { leaves } from "../../../rubric/tree.ts";
import { ButtonLink, Outlet, Submit, TextArea } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty, Notice } from "../../components/notices.tsx";
import { Caveats, quotesOf } from "../../components/results.tsx";
import { raterName, SideBySide } from "../../components/side-by-side.tsx";
import { SubjectView } from "../../components/subject.tsx";
import { needsWords } from "../../components/subject-link.tsx";
import { at, page, withQuery } from "../../page.tsx";
import { AnswerFields } from "./answers.tsx";
import { reviewerOf } from "./queue.tsx";
import { presentStamp } from "./stale.tsx";
import { isSubmitter } from "./submitted.tsx";

const KEYS = [
  [["1", "2", "…"], "answer"],
  [["J", "K"], "move"],
  [["R"], "rationale"],
  [["[", "]"], "select a sentence"],
  [["E"], "quote the selection"],
  [["Esc"], "leave a box"],
] as const;

const KeyHelp: FC = () => (
  <p class="keys note">
    {KEYS.map(([keys, effect]) => (
      <span>
        {keys.map((key) => (key === "…" ? key : <kbd>{key}</kbd>))} {effect}
      </span>
    ))}
  </p>
);

interface Props {
  task: TaskDetail;
  reviewer: string;
  /** The rubric that the reviewer is keeping to, if any. */
  rubric?: string;
}

/** With a submitted review, it is the form that corrects it. */
const ScoringForm: FC<Props & { seen: string }> = ({ task, reviewer, rubric, seen }) => {
  const { id, rubricBody, subject, review } = task;
  const saved = review ? { answers: review.criteria, explanation: review.explanation } : task.saved;
  const target = (verb: string): string => withQuery(at`/review/${id}/${verb}`, { rubric });
  return (
    <Card>
      <form
        id="scoring"
        class="stack"
        method="post"
        action={target(review ? "correct" : "submit")}
        data-save={review ? undefined : target("save")}
        data-draft={`${review?.id ?? id} ${reviewer}`}
      >
        <input type="hidden" name="seen" value={seen} />
        {rubricBody.instructions && <p class="text muted">{rubricBody.instructions}</p>}
        {leaves({ ...rubricBody, own: byKey(subject?.criteria) }).map((leaf, index) => (
          <AnswerFields
            leaf={leaf}
            index={index}
            saved={saved?.answers.find(({ key }) => key === leaf.key)}
          />
        ))}
        <TextArea
          label="Comment"
          hint="Optional. If you skip, say why"
          name="explanation"
          text={saved?.explanation ?? ""}
          rows={1}
        />
        <Outlet />
        <div class="row">
          <Submit>
            {review ? "Save the correction" : "Submit"} <kbd>Enter</kbd>
          </Submit>
          {review ? (
            <ButtonLink to={withQuery(at`/review/${id}`, { rubric })}>Cancel</ButtonLink>
          ) : (
            <button type="submit" formaction={target("skip")} formnovalidate data-key="s">
              Skip <kbd>S</kbd>
            </button>
          )}
          <div id="saved" class="note push" />
        </div>
      </form>
    </Card>
  );
};

/** The review beside the other verdicts, each judge's newest, once it has been submitted. */
const Reveal: FC<{ task: TaskDetail }> = ({ task: { review, others, rubricBody } }) => {
  if (!review)
    return (
      <Card>
        <Empty title="Someone else has reviewed this" />
      </Card>
    );
  // Two people may go by one name.
  const raterOf = (one: TaskVerdict): string =>
    one.evaluator.type === "Human" ? one.id : raterName(one);
  const newest = [...Map.groupBy(others ?? [], raterOf).values()].flatMap(([one]) => one ?? []);
  const alone = others
    ? "No other verdict to show"
    : "The others are hidden until your other task on this is done";
  const title = newest.length > 0 ? "Beside the other verdicts" : alone;
  return (
    <Card title={title}>
      <Caveats evaluation={review} />
      <SideBySide verdicts={[review, ...newest]} rubric={rubricBody} />
    </Card>
  );
};

export const taskPage = page.get("/review/{id}", ["review"], async (input) => {
  const { ctx, params, url, http } = input;
  const reviewer = reviewerOf(input);
  const rubric = http.req.query("rubric");
  const task = await getTask(ctx, params.id, { reviewer });
  const isOwn = task.subject && (await isSubmitter(ctx, task, reviewer));
  const isDone = task.status === "Done" && !(isOwn && url.searchParams.has("correct"));
  const holder = task.status === "Claimed" ? task.reviewer : null;
  const title = `Review ${needsWords(task) ? "this subject" : task.subjectId}`;
  const why = task.reasons.map(({ message }) => message).join(" ");
  const quotes = (isDone ? [task.review ?? [], task.others ?? []] : []).flat().flatMap(quotesOf);
  const body = (
    <>
      <Heading
        title={title}
        lead={`${task.rubricBody.name} ${task.rubric.version ?? ""} · ${why}`}
        under={["Queue", withQuery("/review", { rubric })]}
      >
        {isDone && may(ctx.caller, "read") && (
          <ButtonLink to={at`/rubrics/${task.rubric.key}/calibration`}>Calibration</ButtonLink>
        )}
        {isDone && isOwn && (
          <ButtonLink to={withQuery(url, { correct: 1 })}>Correct my review</ButtonLink>
        )}
        {isDone && (
          <form method="post" action="/review/next">
            <input type="hidden" name="rubric" value={rubric} />
            <button type="submit" class="primary" data-key="n">
              Next task <kbd>N</kbd>
            </button>
          </form>
        )}
      </Heading>
      {holder && holder.toLowerCase() !== reviewer.toLowerCase() && (
        <Notice tone="warn">{holder} is working on this task.</Notice>
      )}
      <div class="split">
        <div class="pinned stack tight">
          <Card title="Subject">
            {task.subject ? (
              <SubjectView content={task.subject} quotes={quotes} />
            ) : (
              <Empty title="Erased" />
            )}
          </Card>
          {!isDone && <KeyHelp />}
        </div>
        {isDone ? (
          <Reveal task={task} />
        ) : (
          <ScoringForm
            task={task}
            reviewer={reviewer}
            rubric={rubric}
            seen={await presentStamp(task)}
          />
        )}
      </div>
      {!isDone && (
        <button type="button" id="quote" class="primary floating" hidden>
          Quote the selection as evidence
        </button>
      )}
    </>
  );
  return { title, body, script: "review.js" };
});
