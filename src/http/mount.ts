import type { Handler, Hono, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { matchedRoutes } from "hono/route";
import { authenticate } from "../actions/keys.ts";
import { NOBODY, requireScope } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { log } from "../core/log.ts";
import { parseOrRefuse, withoutNulls } from "../core/shapes.ts";
import type { Context } from "../engine/context.ts";
import { openContext } from "../jobs/bindings.ts";
import { idempotencyOf, readJson, readQuery } from "./input.ts";
import { explainRequest } from "./replies.ts";
import type { AppEnv, Http, Route } from "./route.ts";

export const limitBody = bodyLimit({
  maxSize: LIMITS.requestBytes,
  onError() {
    throw new AssayError(413, {
      code: "request_too_large",
      message: `The request is over the limit of ${LIMITS.requestBytes / 2 ** 20} MiB.`,
      hint: "Send a large batch in parts, as `assay batch` does.",
    });
  },
});

/** The request's context, once its key has been checked against the scopes. */
async function admit(http: Http, scopes: Route["scopes"]): Promise<Context> {
  const ctx = openContext(http.env, http.executionCtx, NOBODY);
  if (scopes === "public") return ctx;
  const key = /^Bearer +(.+)$/i.exec(http.req.header("Authorization") ?? "")?.[1];
  const caller = await authenticate(ctx, key);
  http.set("callerId", caller.keyId);
  requireScope(caller, ...scopes);
  return { ...ctx, caller };
}

async function answer(route: Route, http: Http, ctx: Context): Promise<Response> {
  const query = route.query && parseOrRefuse(route.query, readQuery(http), "The query");
  const json = route.body && (await readJson(http, { anyDepth: route.itemised }));
  // In a PATCH, null asks to remove a field, so nulls are kept.
  const given = route.body && route.method !== "patch" ? withoutNulls(route.body, json) : json;
  const body = route.body && parseOrRefuse(route.body, given, "The request");
  const idempotency = route.idempotent ? await idempotencyOf(http, ctx, body) : undefined;
  const params = http.req.param();
  const reply = await route.handle({ ctx, params, body, query, idempotency, http });
  return reply instanceof Response ? reply : http.json(reply, route.status ?? 200);
}

function handlerOf(route: Route): Handler<AppEnv> {
  return async (http) => {
    try {
      // The key is checked first, so that no body is read for a stranger.
      const ctx = await admit(http, route.scopes);
      await limitBody(http, async () => {
        http.res = await answer(route, http, ctx);
      });
      return http.res;
    } catch (error) {
      if (!route.faultStatus || error instanceof AssayError) throw error;
      throw new AssayError(route.faultStatus, (await explainRequest(error, http)).details);
    }
  };
}

export function mount(app: Hono<AppEnv>, routes: Route[]): void {
  // The first match answers, so /v1/evaluations/export must come before /v1/evaluations/{id}.
  const parameters = ({ path }: Route): number => path.split("{").length;
  for (const route of routes.toSorted((a, b) => parameters(a) - parameters(b))) {
    app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), handlerOf(route));
  }
}

/** One line a request. It names the route and not the URL, which can hold an id or a secret. */
export const logRequest: MiddlewareHandler<AppEnv> = async (http, next) => {
  const started = Date.now();
  await next();
  if (http.env.ASSAY_LOG === "errors" && http.res.status < 500) return;
  log("request", {
    requestId: http.get("requestId"),
    method: http.req.method,
    route: matchedRoutes(http).find(({ method }) => method !== "ALL")?.path,
    status: http.res.status,
    ms: Date.now() - started,
    keyId: http.get("callerId"),
  });
};
