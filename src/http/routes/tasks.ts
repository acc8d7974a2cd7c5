import { assignTask } from "../../actions/tasks/assign.ts";
import { cancelTask } from "../../actions/tasks/cancel.ts";
import { claimTask } from "../../actions/tasks/claim.ts";
import { fillQueue } from "../../actions/tasks/fill-queue.ts";
import { getTask } from "../../actions/tasks/get.ts";
import { listTasks } from "../../actions/tasks/list.ts";
import { nextTask } from "../../actions/tasks/next.ts";
import { openTask } from "../../actions/tasks/open.ts";
import { getQueue } from "../../actions/tasks/queue.ts";
import { saveTask } from "../../actions/tasks/save.ts";
import { skipTask } from "../../actions/tasks/skip.ts";
import { submitTask } from "../../actions/tasks/submit.ts";
import { pageOf } from "../../api/common.ts";
import {
  AsReviewer,
  Assignment,
  FilledQueue,
  NextRequest,
  NextTask,
  Queue,
  QueueRequest,
  SkipRequest,
  Task,
  TaskAnswers,
  TaskDetail,
  TaskQuery,
  TaskRequest,
} from "../../api/tasks.ts";
import { route } from "../route.ts";

export const taskRoutes = [
  route({
    method: "post",
    path: "/v1/tasks",
    summary: "Ask a person to score a subject",
    scopes: ["review"],
    body: TaskRequest,
    status: 201,
    reply: Task,
    handle: ({ ctx, body }) => openTask(ctx, body),
  }),
  route({
    method: "get",
    path: "/v1/tasks",
    summary: "List scoring tasks, oldest first",
    scopes: ["review", "read"],
    query: TaskQuery,
    reply: pageOf(Task),
    handle: ({ ctx, query }) => listTasks(ctx, query),
  }),
  route({
    method: "post",
    path: "/v1/tasks/next",
    summary: "Claim the next task",
    scopes: ["review"],
    body: NextRequest,
    reply: NextTask,
    handle: ({ ctx, body }) => nextTask(ctx, body),
  }),
  route({
    method: "get",
    path: "/v1/tasks/{id}",
    summary: "Show a task with its subject and rubric",
    scopes: ["review", "read"],
    query: AsReviewer,
    reply: TaskDetail,
    handle: ({ ctx, params, query }) => getTask(ctx, params.id, query),
  }),
  route({
    method: "delete",
    path: "/v1/tasks/{id}",
    summary: "Cancel a task that is not done",
    scopes: ["review"],
    reply: Task,
    handle: ({ ctx, params }) => cancelTask(ctx, params.id),
  }),
  route({
    method: "post",
    path: "/v1/tasks/{id}/assign",
    summary: "Assign a task, or free it",
    scopes: ["review"],
    body: Assignment,
    reply: Task,
    handle: ({ ctx, params, body }) => assignTask(ctx, params.id, body),
  }),
  route({
    method: "post",
    path: "/v1/tasks/{id}/claim",
    summary: "Hold a task for half an hour",
    scopes: ["review"],
    body: AsReviewer,
    reply: TaskDetail,
    handle: ({ ctx, params, body }) => claimTask(ctx, params.id, body),
  }),
  route({
    method: "post",
    path: "/v1/tasks/{id}/save",
    summary: "Keep half-done answers",
    scopes: ["review"],
    body: TaskAnswers,
    reply: Task,
    handle: ({ ctx, params, body }) => saveTask(ctx, params.id, body),
  }),
  route({
    method: "post",
    path: "/v1/tasks/{id}/skip",
    summary: "Leave a task to others",
    scopes: ["review"],
    body: SkipRequest,
    reply: Task,
    handle: ({ ctx, params, body }) => skipTask(ctx, params.id, body),
  }),
  route({
    method: "post",
    path: "/v1/tasks/{id}/submit",
    summary: "Submit a task's answers, and see the other verdicts",
    scopes: ["review"],
    body: TaskAnswers,
    reply: TaskDetail,
    handle: ({ ctx, params, body }) => submitTask(ctx, params.id, body),
  }),
  route({
    method: "get",
    path: "/v1/rubrics/{ref}/queue",
    summary: "Count a rubric's tasks",
    scopes: ["review", "read"],
    reply: Queue,
    handle: ({ ctx, params }) => getQueue(ctx, params.ref),
  }),
  route({
    method: "post",
    path: "/v1/rubrics/{ref}/queue",
    summary: "Add random and uncertain subjects to the review queue",
    scopes: ["review"],
    body: QueueRequest,
    reply: FilledQueue,
    handle: ({ ctx, params, body }) => fillQueue(ctx, params.ref, body),
  }),
];
