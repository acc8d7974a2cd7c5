import { importLabels } from "../../actions/reviews/import.ts";
import { submitReview } from "../../actions/reviews/reviews.ts";
import { fillQueue, getQueue } from "../../actions/tasks/queue.ts";
import {
  assignTask,
  cancelTask,
  claimTask,
  getTask,
  listTasks,
  nextTask,
  openTask,
  saveTask,
  skipTask,
  submitTask,
} from "../../actions/tasks/tasks.ts";
import { pageOf } from "../../api/common.ts";
import { Evaluation } from "../../api/evaluations.ts";
import {
  AsReviewer,
  Assignment,
  FilledQueue,
  LabelImport,
  LabelImportResult,
  NextRequest,
  NextTask,
  Queue,
  QueueRequest,
  ReviewRequest,
  SkipRequest,
  Task,
  TaskAnswers,
  TaskDetail,
  TaskQuery,
  TaskRequest,
} from "../../api/reviews.ts";
import { route } from "../route.ts";

export const taskRoutes = [
  route.post("/v1/tasks", {
    summary: "Ask a person to score a subject",
    scopes: ["review"],
    body: TaskRequest,
    status: 201,
    reply: Task,
    handle: ({ ctx, body }) => openTask(ctx, body),
  }),
  route.get("/v1/tasks", {
    summary: "List scoring tasks, oldest first",
    scopes: ["review", "read"],
    query: TaskQuery,
    reply: pageOf(Task),
    handle: ({ ctx, query }) => listTasks(ctx, query),
  }),
  route.post("/v1/tasks/next", {
    summary: "Claim the next task",
    scopes: ["review"],
    body: NextRequest,
    reply: NextTask,
    handle: ({ ctx, body }) => nextTask(ctx, body),
  }),
  route.get("/v1/tasks/{id}", {
    summary: "Show a task with its subject and rubric",
    scopes: ["review", "read"],
    query: AsReviewer,
    reply: TaskDetail,
    handle: ({ ctx, params, query }) => getTask(ctx, params.id, query),
  }),
  route.delete("/v1/tasks/{id}", {
    summary: "Cancel a task that is not done",
    scopes: ["review"],
    reply: Task,
    handle: ({ ctx, params }) => cancelTask(ctx, params.id),
  }),
  route.post("/v1/tasks/{id}/assign", {
    summary: "Assign a task, or free it",
    scopes: ["review"],
    body: Assignment,
    reply: Task,
    handle: ({ ctx, params, body }) => assignTask(ctx, params.id, body),
  }),
  route.post("/v1/tasks/{id}/claim", {
    summary: "Hold a task for half an hour",
    scopes: ["review"],
    body: AsReviewer,
    reply: TaskDetail,
    handle: ({ ctx, params, body }) => claimTask(ctx, params.id, body),
  }),
  route.post("/v1/tasks/{id}/save", {
    summary: "Keep half-done answers",
    scopes: ["review"],
    body: TaskAnswers,
    reply: Task,
    handle: ({ ctx, params, body }) => saveTask(ctx, params.id, body),
  }),
  route.post("/v1/tasks/{id}/skip", {
    summary: "Leave a task to others",
    scopes: ["review"],
    body: SkipRequest,
    reply: Task,
    handle: ({ ctx, params, body }) => skipTask(ctx, params.id, body),
  }),
  route.post("/v1/tasks/{id}/submit", {
    summary: "Submit a task's answers, and see the other verdicts",
    scopes: ["review"],
    body: TaskAnswers,
    reply: TaskDetail,
    handle: ({ ctx, params, body }) => submitTask(ctx, params.id, body),
  }),
  route.get("/v1/rubrics/{ref}/queue", {
    summary: "Count a rubric's tasks",
    scopes: ["review", "read"],
    reply: Queue,
    handle: ({ ctx, params }) => getQueue(ctx, params.ref),
  }),
  route.post("/v1/rubrics/{ref}/queue", {
    summary: "Add random and uncertain subjects to the review queue",
    scopes: ["review"],
    body: QueueRequest,
    reply: FilledQueue,
    handle: ({ ctx, params, body }) => fillQueue(ctx, params.ref, body),
  }),
  route.post("/v1/reviews", {
    summary: "Submit a person's answers",
    scopes: ["review"],
    body: ReviewRequest,
    status: 201,
    reply: Evaluation,
    handle: ({ ctx, body }) => submitReview(ctx, body),
  }),
  route.post("/v1/reviews/import", {
    summary: "Import labels that were made elsewhere",
    scopes: ["review"],
    body: LabelImport,
    reply: LabelImportResult,
    handle: ({ ctx, body }) => importLabels(ctx, body),
  }),
];
