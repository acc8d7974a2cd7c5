import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { version } from "../../package.json";
import { ErrorReply } from "../api/common.ts";
import type { Route } from "./route.ts";

type ApiDescription = ReturnType<OpenAPIHono["getOpenAPI31Document"]>;

const json = (schema: z.ZodType): { content: Record<string, { schema: z.ZodType }> } => ({
  content: { "application/json": { schema } },
});

const IdempotencyHeader = z.object({
  "Idempotency-Key": z.string().optional().describe("A repeat gives the first result."),
});

function describeRoute(route: Route): RouteConfig {
  const { method, path, summary, scopes, query } = route;
  const body = route.documentedBody ?? route.body;
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const others = Object.entries(route.otherReplies ?? {}).map(
    ([status, { description, schema }]) => [status, { description, ...json(schema) }],
  );
  return {
    method,
    path,
    summary,
    tags: [path.replace(/^\/(v1\/)?/, "").split("/")[0] ?? ""],
    security: scopes === "public" ? [] : scopes.map((scope) => ({ key: [scope] })),
    request: {
      params: z.object(Object.fromEntries(params)),
      query: query as z.ZodObject | undefined,
      headers: route.idempotent ? IdempotencyHeader : undefined,
      body: body && json(body),
    },
    responses: {
      [route.status ?? 200]: { description: summary, ...json(route.reply) },
      ...Object.fromEntries(others),
      default: { description: "An error.", ...json(ErrorReply) },
    },
  };
}

export function describeApi(routes: Route[]): ApiDescription {
  const api = new OpenAPIHono();
  api.openAPIRegistry.registerComponent("securitySchemes", "key", {
    type: "http",
    scheme: "bearer",
    description:
      "An API key with one of the scopes listed. The admin scope is admitted everywhere.",
  });
  for (const route of routes) api.openAPIRegistry.registerPath(describeRoute(route));
  return api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Assay", version, description: "Rubric evaluation and LLM-as-a-judge." },
  });
}
