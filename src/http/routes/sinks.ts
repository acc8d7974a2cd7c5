import {
  createSink,
  deleteSink,
  getSink,
  listSinkDeliveries,
  listSinks,
  retryDeliveries,
  rotateSink,
  updateSink,
} from "../../actions/sinks/sinks.ts";
import { sendTestMessage } from "../../actions/sinks/test-message.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { Changes, Removed, Requeue, Requeued, Rotation } from "../../api/integrations.ts";
import {
  Sink,
  SinkChanges,
  SinkDelivery,
  SinkDeliveryQuery,
  SinkRequest,
  SinkTrial,
} from "../../api/sinks.ts";
import { route } from "../route.ts";

export const sinkRoutes = [
  route.post("/v1/sinks", {
    summary: "Add a sink",
    scopes: ["admin"],
    body: SinkRequest,
    status: 201,
    reply: Sink,
    handle: ({ ctx, body, http }) => createSink(ctx, body, http.req.url),
  }),
  route.get("/v1/sinks", {
    summary: "List sinks",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(Sink),
    handle: ({ ctx, query }) => listSinks(ctx, query),
  }),
  route.get("/v1/sinks/{name}", {
    summary: "Show a sink",
    scopes: ["admin"],
    reply: Sink,
    handle: ({ ctx, params }) => getSink(ctx, params.name),
  }),
  route.patch("/v1/sinks/{name}", {
    summary: "Change a sink",
    scopes: ["admin"],
    body: Changes,
    documentedBody: SinkChanges,
    reply: Sink,
    handle: ({ ctx, params, body, http }) => updateSink(ctx, params.name, body, http.req.url),
  }),
  route.delete("/v1/sinks/{name}", {
    summary: "Delete a sink and its deliveries",
    scopes: ["admin"],
    reply: Removed,
    handle: ({ ctx, params }) => deleteSink(ctx, params.name),
  }),
  route.post("/v1/sinks/{name}/rotate", {
    summary: "Give a sink a new secret, and keep the old one for a while",
    scopes: ["admin"],
    body: Rotation,
    reply: Sink,
    handle: ({ ctx, params, body }) => rotateSink(ctx, params.name, body),
  }),
  route.post("/v1/sinks/{name}/test", {
    summary: "Send a test message to a Slack or webhook sink, and say whether it arrived",
    scopes: ["admin"],
    reply: SinkTrial,
    handle: ({ ctx, params }) => sendTestMessage(ctx, params.name),
  }),
  route.get("/v1/sinks/{name}/deliveries", {
    summary: "List a sink's recent deliveries",
    scopes: ["admin"],
    query: SinkDeliveryQuery,
    reply: pageOf(SinkDelivery),
    handle: ({ ctx, params, query }) => listSinkDeliveries(ctx, params.name, query),
  }),
  route.post("/v1/sinks/{name}/retry", {
    summary: "Send Pending and Failed deliveries now",
    scopes: ["admin"],
    body: Requeue,
    reply: Requeued,
    handle: ({ ctx, params, body }) => retryDeliveries(ctx, params.name, body),
  }),
];
