import {
  createEvaluation,
  getEvaluation,
  getJudgedSubject,
  listCalls,
  listEvaluations,
  withdrawEvaluation,
} from "../../actions/evaluations/evaluations.ts";
import { exportEvaluations } from "../../actions/evaluations/export.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import {
  Evaluation,
  EvaluationBody,
  EvaluationRequest,
  ExportQuery,
  FailedReply,
  HistoryQuery,
  ModelCall,
} from "../../api/evaluations.ts";
import { SubjectContent } from "../../api/subjects.ts";
import { couldNotJudge, download, downloadReply, verdictReply } from "../replies.ts";
import { route } from "../route.ts";

export const evaluationRoutes = [
  route.post("/v1/evaluations", {
    summary: "Judge a subject against a rubric, and store the verdict",
    scopes: ["evaluate"],
    body: EvaluationRequest,
    documentedBody: EvaluationBody.meta({ id: "EvaluationRequest" }),
    idempotent: true,
    headers: { Prefer: "With `respond-async`, it answers 202 at once and judges afterwards." },
    status: 201,
    reply: Evaluation,
    otherReplies: {
      202: { description: "Pending, under `Prefer: respond-async`.", schema: Evaluation },
      ...couldNotJudge(FailedReply),
    },
    async handle({ ctx, body, idempotency, http }) {
      const wait = !/\brespond-async\b/i.test(http.req.header("Prefer") ?? "");
      return verdictReply(
        http,
        "evaluation",
        await createEvaluation(ctx, body, { idempotency, wait }),
      );
    },
  }),
  route.get("/v1/evaluations", {
    summary: "List evaluations, newest first",
    scopes: ["read", "evaluate"],
    query: HistoryQuery,
    reply: pageOf(Evaluation),
    handle: ({ ctx, query }) => listEvaluations(ctx, query),
  }),
  route.get("/v1/evaluations/export", {
    summary: "Download evaluations as CSV or JSON Lines",
    scopes: ["read", "evaluate"],
    query: ExportQuery,
    ...downloadReply,
    handle: async ({ ctx, query: { format, ...filter } }) =>
      download("evaluations", format, await exportEvaluations(ctx, filter, format)),
  }),
  route.get("/v1/evaluations/{id}", {
    summary: "Show an evaluation",
    scopes: ["read", "evaluate"],
    reply: Evaluation,
    handle: ({ ctx, params }) => getEvaluation(ctx, params.id),
  }),
  route.get("/v1/evaluations/{id}/calls", {
    summary: "List an evaluation's raw model calls",
    scopes: ["read", "evaluate"],
    query: PageQuery,
    reply: pageOf(ModelCall),
    handle: ({ ctx, params, query }) => listCalls(ctx, params.id, query),
  }),
  route.get("/v1/evaluations/{id}/subject", {
    summary: "Show the content that was judged",
    scopes: ["read", "evaluate"],
    reply: SubjectContent,
    handle: ({ ctx, params }) => getJudgedSubject(ctx, params.id),
  }),
  route.post("/v1/evaluations/{id}/withdraw", {
    summary: "Take a verdict out of statistics and consensus, keeping it for audit",
    scopes: ["admin"],
    reply: Evaluation,
    handle: ({ ctx, params }) => withdrawEvaluation(ctx, params.id),
  }),
];
