import { importLabels } from "../../actions/reviews/import.ts";
import { submitReview } from "../../actions/reviews/reviews.ts";
import { Evaluation } from "../../api/evaluations.ts";
import { LabelImport, LabelImportResult, ReviewRequest } from "../../api/reviews.ts";
import { route } from "../route.ts";

export const reviewRoutes = [
  route({
    method: "post",
    path: "/v1/reviews",
    summary: "Submit a person's answers",
    scopes: ["review"],
    body: ReviewRequest,
    status: 201,
    reply: Evaluation,
    handle: ({ ctx, body }) => submitReview(ctx, body),
  }),
  route({
    method: "post",
    path: "/v1/reviews/import",
    summary: "Import labels that were made elsewhere",
    scopes: ["review"],
    body: LabelImport,
    reply: LabelImportResult,
    handle: ({ ctx, body }) => importLabels(ctx, body),
  }),
];
