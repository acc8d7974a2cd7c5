import { getTask } from "../../../actions/tasks/tasks.ts";
import { may } from "../../../core/caller.ts";
import { ButtonLink } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty, Notice } from "../../components/notices.tsx";
import { quotesOf } from "../../components/results.tsx";
import { SubjectView } from "../../components/subject.tsx";
import { subjectName } from "../../format.ts";
import { at, withQuery } from "../../links.ts";
import { page } from "../../page.ts";
import { Reveal } from "./reveal.tsx";
import { KeyHelp, ScoringForm } from "./scoring.tsx";
import { reviewerOf } from "./steps.ts";

export const taskPage = page.get("/review/{id}", ["review"], async (input) => {
  const { ctx, params, http } = input;
  const reviewer = reviewerOf(input);
  const rubric = http.req.query("rubric");
  const task = await getTask(ctx, params.id, { reviewer });
  const isDone = task.status === "Done";
  const holder = task.status === "Claimed" ? task.reviewer : null;
  const title = `Review ${subjectName(task.subjectId)}`;
  const why = task.reasons.map(({ message }) => message).join(" ");
  const quotes = [task.review ?? [], task.others ?? []].flat().flatMap(quotesOf);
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
          <ScoringForm task={task} reviewer={reviewer} rubric={rubric} />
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
