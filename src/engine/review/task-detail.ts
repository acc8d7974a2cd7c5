import { and, desc, eq, ne, or } from "drizzle-orm";
import type { TaskDetail } from "../../api/tasks.ts";
import { may, onlyMadeBy } from "../../core/caller.ts";
import { findEvaluation, unindexed } from "../../store/evaluations.ts";
import { aboutSubjects, isJudges } from "../../store/labels.ts";
import { getPayload } from "../../store/payloads.ts";
import { versionBody } from "../../store/rubrics.ts";
import { evaluations } from "../../store/tables/evaluations.ts";
import { type TaskRow, taskAnswers } from "../../store/tables/tasks.ts";
import { taskView } from "../../store/tasks.ts";
import { evaluationView } from "../../store/views.ts";
import { taskHiding } from "../../store/withheld.ts";
import type { Context } from "../context.ts";
import { blindOf } from "./blind.ts";

const OTHERS_SHOWN = 20;

async function verdictsOn(
  ctx: Context,
  task: TaskRow,
): Promise<Pick<TaskDetail, "review" | "others">> {
  const shown = task.submittedBy === ctx.caller.id || may(ctx.caller, "read");
  if (task.status !== "Done" || !shown) return { review: null, others: null };
  const review = await findEvaluation(ctx, task.evaluationId);
  const own = { review: review ? evaluationView(review) : null, others: null };
  if (taskHiding(await blindOf(ctx), task)) return own;
  // Asking for a task oneself opens nothing that other keys have made.
  const maker = task.requestedBy === ctx.caller.id ? onlyMadeBy(ctx.caller) : undefined;
  const others = await ctx.db
    .select()
    .from(evaluations)
    .where(
      and(
        aboutSubjects(task.rubricId, [task.subjectDigest]),
        eq(unindexed(evaluations.status), "Submitted"),
        or(isJudges, eq(evaluations.evaluatorType, "Human")),
        ne(evaluations.id, task.evaluationId),
        maker === undefined ? undefined : eq(evaluations.createdBy, maker),
      ),
    )
    .orderBy(desc(unindexed(evaluations.id)))
    .limit(OTHERS_SHOWN);
  return { ...own, others: others.map(evaluationView) };
}

/** What a reviewer works from. Other verdicts appear only once this one has been submitted. */
export async function taskDetail(
  ctx: Context,
  task: TaskRow,
  reviewer: string,
): Promise<TaskDetail> {
  const { answers, explanation, savedAt } = taskAnswers;
  const [rubricBody, subject = null, saved = null, verdicts] = await Promise.all([
    versionBody(ctx, task.rubric.versionId),
    getPayload(ctx, task.subjectDigest),
    ctx.db
      .select({ answers, explanation, savedAt })
      .from(taskAnswers)
      .where(
        and(
          eq(taskAnswers.taskId, task.id),
          eq(taskAnswers.savedBy, ctx.caller.id),
          eq(taskAnswers.reviewer, reviewer),
        ),
      )
      .get(),
    verdictsOn(ctx, task),
  ]);
  return { ...taskView(task), rubricBody, subject, saved, ...verdicts };
}
