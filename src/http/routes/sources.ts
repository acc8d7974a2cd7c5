import { z } from "zod";
import { trySource } from "../../actions/sources/receive.ts";
import {
  createSource,
  deleteSource,
  deleteSourceDelivery,
  getSource,
  getSourceDelivery,
  listSourceDeliveries,
  listSources,
  replayDeliveries,
  rotateSource,
  updateSource,
} from "../../actions/sources/sources.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { Changes, Removed, Requeue, Requeued, Rotation } from "../../api/integrations.ts";
import {
  KeptDelivery,
  Source,
  SourceChanges,
  SourceDelivery,
  SourceDeliveryQuery,
  SourceRequest,
  SourceTrial,
} from "../../api/sources.ts";
import { route } from "../route.ts";

export const sourceRoutes = [
  route.post("/v1/sources", {
    summary: "Add a source",
    scopes: ["admin"],
    body: SourceRequest,
    status: 201,
    reply: Source,
    handle: ({ ctx, body }) => createSource(ctx, body),
  }),
  route.get("/v1/sources", {
    summary: "List sources",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(Source),
    handle: ({ ctx, query }) => listSources(ctx, query),
  }),
  route.get("/v1/sources/{name}", {
    summary: "Show a source",
    scopes: ["admin"],
    reply: Source,
    handle: ({ ctx, params }) => getSource(ctx, params.name),
  }),
  route.patch("/v1/sources/{name}", {
    summary: "Change a source",
    scopes: ["admin"],
    body: Changes,
    documentedBody: SourceChanges,
    reply: Source,
    handle: ({ ctx, params, body }) => updateSource(ctx, params.name, body),
  }),
  route.delete("/v1/sources/{name}", {
    summary: "Delete a source and its deliveries",
    scopes: ["admin"],
    reply: Removed,
    handle: ({ ctx, params }) => deleteSource(ctx, params.name),
  }),
  route.post("/v1/sources/{name}/rotate", {
    summary: "Give a source a new secret, and keep the old one for a while",
    scopes: ["admin"],
    body: Rotation,
    reply: Source,
    handle: ({ ctx, params, body }) => rotateSource(ctx, params.name, body),
  }),
  route.get("/v1/sources/{name}/deliveries", {
    summary: "List a source's recent deliveries",
    scopes: ["admin"],
    query: SourceDeliveryQuery,
    reply: pageOf(SourceDelivery),
    handle: ({ ctx, params, query }) => listSourceDeliveries(ctx, params.name, query),
  }),
  route.get("/v1/sources/{name}/deliveries/{id}", {
    summary: "Show a delivery, with its payload while that is kept",
    scopes: ["admin"],
    reply: KeptDelivery,
    handle: ({ ctx, params }) => getSourceDelivery(ctx, params.name, params.id),
  }),
  route.delete("/v1/sources/{name}/deliveries/{id}", {
    summary: "Delete a delivery and its payload",
    scopes: ["admin"],
    reply: Removed,
    handle: ({ ctx, params }) => deleteSourceDelivery(ctx, params.name, params.id),
  }),
  route.post("/v1/sources/{name}/replay", {
    summary: "Try Failed deliveries and evaluations again",
    scopes: ["admin"],
    body: Requeue,
    reply: Requeued,
    handle: ({ ctx, params, body }) => replayDeliveries(ctx, params.name, body),
  }),
  route.post("/v1/sources/{name}/test", {
    summary: "Show the subjects that a payload would give, and store nothing",
    scopes: ["admin"],
    body: z.unknown(),
    reply: SourceTrial,
    handle: ({ ctx, params, body }) => trySource(ctx, params.name, body),
  }),
];
