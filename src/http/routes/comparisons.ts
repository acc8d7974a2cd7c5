import { z } from "zod";
import {
  createComparison,
  eraseComparison,
  getComparison,
  getPair,
  listComparisonCalls,
  listComparisons,
} from "../../actions/comparisons.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import {
  Comparison,
  ComparisonQuery,
  ComparisonRequest,
  ComparisonSummary,
  FailedComparison,
  Pair,
} from "../../api/comparisons.ts";
import { ModelCall } from "../../api/evaluations.ts";
import { couldNotJudge, verdictReply } from "../replies.ts";
import { route } from "../route.ts";

export const comparisonRoutes = [
  route.post("/v1/comparisons", {
    summary: "Judge which of two outputs is better, in both orders",
    scopes: ["evaluate"],
    body: ComparisonRequest,
    idempotent: true,
    status: 201,
    reply: Comparison,
    otherReplies: couldNotJudge(FailedComparison),
    handle: async ({ ctx, body, idempotency, http }) =>
      verdictReply(http, "comparison", await createComparison(ctx, body, idempotency)),
  }),
  route.get("/v1/comparisons", {
    summary: "List comparisons, newest first",
    scopes: ["read", "evaluate"],
    query: ComparisonQuery,
    reply: pageOf(ComparisonSummary),
    handle: ({ ctx, query }) => listComparisons(ctx, query),
  }),
  route.get("/v1/comparisons/{id}", {
    summary: "Show a comparison",
    scopes: ["read", "evaluate"],
    reply: Comparison,
    handle: ({ ctx, params }) => getComparison(ctx, params.id),
  }),
  route.get("/v1/comparisons/{id}/pair", {
    summary: "Show the outputs that were compared",
    scopes: ["read", "evaluate"],
    reply: Pair,
    handle: ({ ctx, params }) => getPair(ctx, params.id),
  }),
  route.get("/v1/comparisons/{id}/calls", {
    summary: "List a comparison's raw model calls",
    scopes: ["read", "evaluate"],
    query: PageQuery,
    reply: pageOf(ModelCall),
    handle: ({ ctx, params, query }) => listComparisonCalls(ctx, params.id, query),
  }),
  route.delete("/v1/comparisons/{id}", {
    summary: "Erase a comparison, with its outputs and raw calls",
    scopes: ["admin"],
    reply: z.object({ id: z.string() }),
    async handle({ ctx, params: { id } }) {
      await eraseComparison(ctx, id);
      return { id };
    },
  }),
];
