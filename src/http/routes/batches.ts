import { estimateBatch } from "../../actions/batch-estimate.ts";
import {
  addItems,
  cancelBatch,
  createBatch,
  getBatch,
  listBatches,
  retryBatch,
} from "../../actions/batches.ts";
import { listEvaluations } from "../../actions/evaluations/evaluations.ts";
import { exportEvaluations } from "../../actions/evaluations/export.ts";
import { batchPoints } from "../../actions/points.ts";
import {
  Batch,
  BatchBody,
  BatchEstimate,
  BatchQuery,
  BatchRequest,
  MoreItems,
  MoreItemsBody,
} from "../../api/batches.ts";
import { PageQuery, pageFields, pageOf } from "../../api/common.ts";
import { Evaluation, ExportFormat, historyFields } from "../../api/evaluations.ts";
import { SubjectsPlace } from "../../api/subjects-place.ts";
import { strict } from "../../core/shapes.ts";
import { PointsReport } from "../../stats/points.ts";
import { download, downloadReply } from "../replies.ts";
import { route } from "../route.ts";

const { status, outcome } = historyFields;

export const batchRoutes = [
  route.post("/v1/batches", {
    summary: "Judge many subjects in the background",
    scopes: ["evaluate"],
    body: BatchRequest,
    documentedBody: BatchBody,
    itemised: true,
    idempotent: true,
    status: 202,
    reply: Batch,
    async handle({ ctx, body, idempotency, http }) {
      const batch = await createBatch(ctx, body, idempotency);
      http.header("Location", `/v1/batches/${batch.id}`);
      return batch;
    },
  }),
  route.post("/v1/batches/estimate", {
    summary: "Estimate a batch's calls and tokens, calling no model",
    scopes: ["read", "evaluate"],
    body: BatchRequest,
    documentedBody: BatchBody,
    itemised: true,
    reply: BatchEstimate,
    handle: ({ ctx, body }) => estimateBatch(ctx, body),
  }),
  route.post("/v1/batches/{id}/items", {
    summary: "Add the next items to a batch that declared its total",
    scopes: ["evaluate"],
    body: MoreItems,
    documentedBody: MoreItemsBody,
    itemised: true,
    status: 202,
    reply: Batch,
    handle: ({ ctx, params, body }) => addItems(ctx, params.id, body),
  }),
  route.get("/v1/batches", {
    summary: "List batches, newest first",
    scopes: ["read", "evaluate"],
    query: PageQuery,
    reply: pageOf(Batch),
    handle: ({ ctx, query }) => listBatches(ctx, query),
  }),
  route.get("/v1/batches/{id}", {
    summary: "Show a batch's progress",
    scopes: ["read", "evaluate"],
    query: BatchQuery,
    reply: Batch,
    handle: ({ ctx, params, query }) => getBatch(ctx, params.id, query),
  }),
  route.get("/v1/batches/{id}/results", {
    summary: "List a batch's finished items, in input order",
    scopes: ["read", "evaluate"],
    query: strict({ status, outcome, ...pageFields }),
    reply: pageOf(Evaluation),
    handle: ({ ctx, params, query }) => listEvaluations(ctx, { ...query, batch: params.id }),
  }),
  route.get("/v1/batches/{id}/points", {
    summary: "Report a batch's mean share of points on its items' own criteria, overall and by tag",
    scopes: ["read", "evaluate"],
    reply: PointsReport,
    handle: ({ ctx, params }) => batchPoints(ctx, params.id),
  }),
  route.get("/v1/batches/{id}/export", {
    summary: "Download a batch's results as CSV or JSON Lines",
    scopes: ["read", "evaluate"],
    query: strict({ format: ExportFormat.default("csv"), subjects: SubjectsPlace.optional() }),
    ...downloadReply,
    handle: async ({ ctx, params, query: { format, subjects } }) =>
      download(
        "batch",
        format,
        await exportEvaluations(ctx, { batch: params.id, subjects }, format),
      ),
  }),
  route.post("/v1/batches/{id}/cancel", {
    summary: "Drop the items that have not begun",
    scopes: ["evaluate"],
    reply: Batch,
    handle: ({ ctx, params }) => cancelBatch(ctx, params.id),
  }),
  route.post("/v1/batches/{id}/retry", {
    summary: "Judge the failed items again",
    scopes: ["evaluate"],
    status: 202,
    reply: Batch,
    handle: ({ ctx, params }) => retryBatch(ctx, params.id),
  }),
];
