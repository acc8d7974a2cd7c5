import type { Context as HonoContext } from "hono";
import type { z } from "zod";
import type { Scope } from "../api/keys.ts";
import type { Context } from "../engine/context.ts";
import type { Idempotency } from "../engine/idempotency.ts";
import type { Env } from "../jobs/bindings.ts";

export interface AppEnv {
  Bindings: Env;
  Variables: { requestId: string; callerId?: string };
}
export type Http = HonoContext<AppEnv>;

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & ParamsOf<Rest>
  : unknown;

export interface RouteInput<Path, Body, Query> {
  ctx: Context;
  params: ParamsOf<Path>;
  body: Body;
  query: Query;
  idempotency?: Idempotency;
  http: Http;
}

/** One status of a route, for the API description. */
export interface Answer {
  description: string;
  /** Without it, there is no body. */
  schema?: z.ZodType;
  /** Its media types. Default: JSON alone. */
  types?: string[];
}

/** A route's contract and handler. Serving, scope checks and the API description all come from it. */
export interface Route<
  Path extends string = string,
  Body = unknown,
  Query = unknown,
  Reply = unknown,
> {
  method: "get" | "post" | "put" | "patch" | "delete";
  /** With parameters in braces: `/v1/rubrics/{ref}`. */
  path: Path;
  summary: string;
  /** Any one of these admits a key, and admin always does. A public route checks callers itself. */
  scopes: Scope[] | "public";
  /** The JSON body. Without it the body is left unread, for the handler. */
  body?: z.ZodType<Body>;
  /** What the API description shows, where the action checks more than `body` does. */
  documentedBody?: z.ZodType;
  /** The body's items fail one by one, so one that nests too deep must not refuse the rest. */
  itemised?: boolean;
  query?: z.ZodType<Query>;
  /** Takes an Idempotency-Key, which the handler is given as `idempotency`. */
  idempotent?: boolean;
  /** Other headers that the handler reads, each with what it does, for the API description. */
  headers?: Record<string, string>;
  status?: 200 | 201 | 202 | 405;
  /** The status for Assay's own faults, where senders would drop their data on a 500. */
  faultStatus?: 503;
  reply: z.ZodType<Reply>;
  /** The reply's media types, where the handler gives more than JSON. */
  replyTypes?: string[];
  /** Other answers that the handler gives as a Response, for the API description. */
  otherReplies?: Record<number, Answer>;
  handle(
    input: RouteInput<Path, Body, Query>,
  ): Promise<NoInfer<Reply> | Response> | NoInfer<Reply> | Response;
}

function withMethod(method: Route["method"]) {
  return <Path extends string, Body, Query, Reply>(
    path: Path,
    contract: Omit<Route<Path, Body, Query, Reply>, "method" | "path">,
  ): Route => ({ method, path, ...contract }) as unknown as Route;
}

/** Declares a route: `route.get("/v1/rubrics/{ref}", { summary, scopes, reply, handle })`. */
export const route = {
  get: withMethod("get"),
  post: withMethod("post"),
  put: withMethod("put"),
  patch: withMethod("patch"),
  delete: withMethod("delete"),
};
