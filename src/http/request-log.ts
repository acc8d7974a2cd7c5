import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { log } from "../core/log.ts";
import type { AppEnv } from "./route.ts";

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
