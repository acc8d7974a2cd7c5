import type { z } from "zod";
import { version } from "../../package.json";
import { ErrorReply } from "../api/common.ts";
import { type JsonSchema, jsonSchemasOf } from "./json-schemas.ts";
import type { Answer, Route } from "./route.ts";

type SchemaOf = (shape: z.ZodType) => JsonSchema;

interface Parameter {
  name: string;
  in: "path" | "query" | "header";
  required: boolean;
  description?: string;
  schema: JsonSchema;
}

const TEXT: JsonSchema = { type: "string" };

/** A stream is described by one of its events. */
const EVENT: JsonSchema = {
  type: "object",
  properties: { event: TEXT, data: { ...TEXT, description: "The JSON reply, as text." } },
};

function parametersOf(route: Route, schemaOf: SchemaOf, named: Record<string, JsonSchema>) {
  const inPath = [...route.path.matchAll(/\{(\w+)\}/g)].map(
    ([, name = ""]): Parameter => ({ name, in: "path", required: true, schema: TEXT }),
  );
  const query = route.query ? schemaOf(route.query) : {};
  const { properties = {}, required = [] } = named[query.$ref?.split("/").at(-1) ?? ""] ?? query;
  const inQuery = Object.entries(properties as Record<string, JsonSchema>).map(
    ([name, schema]): Parameter => ({
      name,
      in: "query",
      required: required.includes(name),
      description: schema.description,
      // Each key of a map is sent as a parameter of its own, so it carries the prefix.
      schema:
        schema.type === "object"
          ? { ...schema, propertyNames: { pattern: `^${name}\\.` } }
          : schema,
    }),
  );
  const headers = {
    ...(route.idempotent && {
      "Idempotency-Key":
        "A repeat gives the first result, even a Failed one. Keys are per API key, and never expire.",
    }),
    ...route.headers,
  };
  const inHeaders = Object.entries(headers).map(
    ([name, description]): Parameter => ({
      name,
      in: "header",
      required: false,
      description,
      schema: { ...TEXT, description },
    }),
  );
  return [...inPath, ...inQuery, ...inHeaders];
}

function repliesOf(route: Route): Record<string, Answer> {
  const { summary, reply, replyTypes } = route;
  return {
    [route.status ?? 200]: { description: summary, schema: reply, types: replyTypes },
    ...route.otherReplies,
    default: { description: "An error.", schema: ErrorReply },
  };
}

function contentOf({ schema, types = ["application/json"] }: Answer, schemaOf: SchemaOf) {
  if (!schema || types.length === 0) return undefined;
  const byType: Record<string, JsonSchema> = {
    "application/json": schemaOf(schema),
    "text/event-stream": EVENT,
  };
  return Object.fromEntries(types.map((type) => [type, { schema: byType[type] ?? TEXT }]));
}

const bodyOf = (route: Route): z.ZodType | undefined => route.documentedBody ?? route.body;

function operationOf(route: Route, schemaOf: SchemaOf, named: Record<string, JsonSchema>) {
  const { path, summary, scopes } = route;
  const body = bodyOf(route);
  const responses = Object.entries(repliesOf(route)).map(([status, reply]) => [
    status,
    { description: reply.description, content: contentOf(reply, schemaOf) },
  ]);
  return {
    summary,
    tags: [path.replace(/^\/(v1\/)?/, "").split("/")[0] ?? ""],
    security: scopes === "public" ? [] : scopes.map((scope) => ({ key: [scope] })),
    parameters: parametersOf(route, schemaOf, named),
    requestBody: body && {
      // No body counts as `{}`.
      required: !body.safeParse({}).success,
      content: { "application/json": { schema: schemaOf(body) } },
    },
    responses: Object.fromEntries(responses),
  };
}

function shapesOf(route: Route): z.ZodType[] {
  const replies = Object.values(repliesOf(route)).map(({ schema }) => schema);
  return [route.query, bodyOf(route), ...replies].filter((shape) => shape !== undefined);
}

export function describeApi(routes: Route[]): Record<string, unknown> {
  const { of, named } = jsonSchemasOf(routes.flatMap(shapesOf));
  const paths = [...Map.groupBy(routes, ({ path }) => path)].map(([path, group]) => [
    path,
    Object.fromEntries(group.map((route) => [route.method, operationOf(route, of, named)])),
  ]);
  const key = {
    type: "http",
    scheme: "bearer",
    description:
      "An API key with one of the scopes listed. The admin scope is admitted everywhere.",
  };
  return {
    openapi: "3.1.0",
    info: { title: "Assay", version, description: "Rubric evaluation and LLM-as-a-judge." },
    paths: Object.fromEntries(paths),
    components: { securitySchemes: { key }, schemas: named },
  };
}
