// Two tabs may hold one review. A tab may replace only the answers that it last saw or wrote.
import type { TaskAnswers, TaskDetail } from "../../../api/reviews.ts";
import { hashOf } from "../../../core/hash.ts";
import { NewTab } from "../../components/fields.tsx";
import { Notice } from "../../components/notices.tsx";
import { at, type Form, type View } from "../../page.tsx";

type Answers = Pick<TaskAnswers, "answers"> & { explanation?: string | null };

export function stampOf(given: Answers | null): Promise<string> {
  return hashOf([given?.answers ?? [], given?.explanation ?? ""]);
}

/** What stands on the server: the submitted review, or else the half-done answers. */
export async function presentStamp({ status, evaluationId, saved }: TaskDetail): Promise<string> {
  return status === "Done" ? evaluationId : stampOf(saved);
}

/** A refusal, if storing the form would erase what another tab has stored. `retry` is its target. */
export async function refusalOfStale(
  task: TaskDetail,
  form: Form,
  given: Answers,
  retry: string,
): Promise<View | undefined> {
  const seen = form.optional("over") ?? form.optional("seen");
  const present = await presentStamp(task);
  if (!seen || [seen, await stampOf(given)].includes(present)) return undefined;
  const body = (
    <div class="stale">
      <Notice tone="bad" title="Not saved: this review was changed in another tab.">
        Your answers are still here.{" "}
        <NewTab to={at`/review/${task.id}`}>See the other answers</NewTab>{" "}
        <button type="submit" formaction={retry} formnovalidate name="over" value={present}>
          Keep mine
        </button>
      </Notice>
    </div>
  );
  return { title: "Not saved", body, status: 409, part: true };
}
