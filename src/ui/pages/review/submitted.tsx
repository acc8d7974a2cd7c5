// A tab may hold answers to a task that has been submitted elsewhere since it was opened.
import { submitReview } from "../../../actions/reviews/reviews.ts";
import { submittedByCaller } from "../../../actions/tasks/lifecycle.ts";
import type { TaskAnswers, TaskDetail } from "../../../api/reviews.ts";
import type { Context } from "../../../engine/context.ts";
import { sentAgain } from "../../../subject/content.ts";
import { NewTab } from "../../components/fields.tsx";
import { Notice } from "../../components/notices.tsx";
import { at, type View, withQuery } from "../../page.tsx";

/** People who share a key are told apart by name. */
export async function isSubmitter(
  ctx: Context,
  task: TaskDetail,
  reviewer: string,
): Promise<boolean> {
  const isNamed = task.review?.rater?.toLowerCase() === reviewer.toLowerCase();
  return isNamed && submittedByCaller(ctx, task.id);
}

/** The form keeps its answers, and is offered the one way in which they can still count. */
export async function submittedView(
  ctx: Context,
  task: TaskDetail,
  reviewer: string,
  rubric?: string,
): Promise<View> {
  const isOwn = await isSubmitter(ctx, task, reviewer);
  const who = isOwn
    ? "you have already submitted this review, in another tab"
    : `${task.reviewer} has already submitted this task`;
  const target = withQuery(at`/review/${task.id}/correct`, { rubric });
  const body = (
    <div class="stale">
      <Notice tone="warn" title={`Not saved: ${who}.`}>
        Your answers are still here.{" "}
        {isOwn && <NewTab to={at`/review/${task.id}`}>See what you submitted</NewTab>}
        {isOwn ? (
          <button type="submit" formaction={target} name="over" value={task.evaluationId}>
            Save these as a correction
          </button>
        ) : (
          <button type="submit" formaction={target} name="secondOpinion">
            Save these as a second opinion
          </button>
        )}
      </Notice>
    </div>
  );
  return { title: "Not saved", body, status: 409, part: true };
}

/** A review of the task's subject, which stands beside the one that finished the task. */
export async function giveSecondOpinion(
  ctx: Context,
  task: TaskDetail,
  given: TaskAnswers,
): Promise<void> {
  const { rubric, subject, subjectType, subjectId, contextId } = task;
  await submitReview(ctx, {
    ...given,
    reviewer: given.reviewer ?? ctx.caller.name,
    rubric: `${rubric.id}@${rubric.versionId}`,
    ...sentAgain(subject ?? {}),
    subjectType,
    subjectId,
    contextId: contextId ?? undefined,
  });
}
