import type { Task, TaskAnswers } from "../../api/tasks.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { holdTask, requireTask } from "../../engine/review/tasks.ts";
import { acceptAnswers } from "../../rubric/answers.ts";
import { versionBody } from "../../store/rubrics.ts";
import { taskAnswers } from "../../store/tables/tasks.ts";
import { taskView } from "../../store/tasks.ts";

/** Keeps half-done answers, for their author alone, and renews the claim. Nothing is scored. */
export async function saveTask(ctx: Context, id: string, request: TaskAnswers): Promise<Task> {
  const { reviewer = ctx.caller.name, answers, explanation = null } = request;
  const { rubric, subjectDigest } = await requireTask(ctx, id);
  acceptAnswers(await versionBody(ctx, rubric.versionId), answers);
  const task = await holdTask(ctx, id, reviewer);
  const saved = { answers, explanation, savedAt: now() };
  await ctx.db
    .insert(taskAnswers)
    .values({ taskId: id, savedBy: ctx.caller.id, reviewer, subjectDigest, ...saved })
    .onConflictDoUpdate({
      target: [taskAnswers.taskId, taskAnswers.savedBy, taskAnswers.reviewer],
      set: saved,
    });
  return taskView(task);
}
