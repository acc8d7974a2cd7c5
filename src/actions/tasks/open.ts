import type { Task, TaskRequest } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { reason } from "../../engine/review/queue.ts";
import { newTask, writeTasks } from "../../engine/review/tasks.ts";
import { resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { transactKeepingPayloads } from "../../store/erasure/keep-payloads.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import { taskView } from "../../store/tasks.ts";

/** Starts a Human evaluation: a Draft and a task. Nothing is scored. */
export async function openTask(ctx: Context, request: TaskRequest): Promise<Task> {
  const version = await resolveVersion(ctx, request.rubric);
  const subject = await resolveSubject(ctx, request);
  await putNamedPayloads(ctx, [subject]);
  const reasons = [reason("requested")];
  const opened = newTask(ctx, version, {
    ...request,
    subject,
    lane: "requested",
    reasons,
    requestedBy: ctx.caller.id,
  });
  await transactKeepingPayloads(ctx, writeTasks([opened]), [subject]);
  return taskView(opened.task);
}
