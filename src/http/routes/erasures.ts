import {
  eraseSubject,
  getErasure,
  getRetention,
  listErasures,
  previewRetention,
  runRetention,
  setRetention,
} from "../../actions/erasure.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { Erasure, Retention, RetentionPreview, RetentionRequest } from "../../api/erasures.ts";
import { strict } from "../../core/shapes.ts";
import { type Http, route } from "../route.ts";

const stillRunning = { 202: { description: "It is under way, and will finish.", schema: Erasure } };

function erasureReply(http: Http, erasure: Erasure): Response {
  http.header("Location", `/v1/erasures/${erasure.id}`);
  return http.json(erasure, erasure.status === "Done" ? 200 : 202);
}

export const erasureRoutes = [
  route.delete("/v1/subjects/{type}/{id}", {
    summary: "Erase a subject's content, model calls, rationales and metadata, and keep its scores",
    scopes: ["admin"],
    reply: Erasure,
    otherReplies: stillRunning,
    handle: async ({ ctx, params, http }) => erasureReply(http, await eraseSubject(ctx, params)),
  }),
  route.get("/v1/erasures", {
    summary: "List erasures and runs of retention, newest first",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(Erasure),
    handle: ({ ctx, query }) => listErasures(ctx, query),
  }),
  route.get("/v1/erasures/{id}", {
    summary: "Show how far an erasure has got",
    scopes: ["admin"],
    reply: Erasure,
    handle: ({ ctx, params }) => getErasure(ctx, params.id),
  }),
  route.get("/v1/retention", {
    summary: "Show how long content and evaluations are kept",
    scopes: ["admin"],
    reply: Retention,
    handle: ({ ctx }) => getRetention(ctx),
  }),
  route.put("/v1/retention", {
    summary: "Set how long content and evaluations are kept, and which metadata outlives erasure",
    scopes: ["admin"],
    body: RetentionRequest,
    reply: Retention,
    handle: ({ ctx, body }) => setRetention(ctx, body),
  }),
  route.post("/v1/retention/preview", {
    summary: "Count what retention would take, by the ages given or else those set",
    scopes: ["admin"],
    body: RetentionRequest,
    reply: RetentionPreview,
    handle: ({ ctx, body }) => previewRetention(ctx, body),
  }),
  route.post("/v1/retention/run", {
    summary: "Apply retention now",
    scopes: ["admin"],
    // An empty schema, so that {"dryRun": true} is refused and not ignored.
    body: strict({}),
    reply: Erasure,
    otherReplies: stillRunning,
    handle: async ({ ctx, http }) => erasureReply(http, await runRetention(ctx)),
  }),
];
