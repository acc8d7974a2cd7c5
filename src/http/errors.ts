import { storageRefusal } from "../actions/health.ts";
import { NOBODY } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { logError } from "../core/log.ts";
import type { Context } from "../engine/context.ts";
import { openContext } from "../jobs/bindings.ts";
import type { Http } from "./route.ts";

/** What the caller is told of an error. An unexpected one is logged, and its text is not shown. */
export async function explain(
  ctx: Context,
  error: unknown,
  requestId: string,
): Promise<AssayError> {
  if (error instanceof AssayError) return error;
  logError("request_failed", error, { requestId });
  const refusal = await storageRefusal(ctx, error);
  if (refusal) return refusal;
  return new AssayError(500, {
    code: "internal_error",
    message: "The request failed inside Assay or its storage.",
    hint: "Try again; with an Idempotency-Key that is safe. The server's log has this request's id.",
  });
}

/** As `explain`, for a request that may have failed before it had a context. */
export function explainRequest(error: unknown, http: Http): Promise<AssayError> {
  return explain(openContext(http.env, http.executionCtx, NOBODY), error, http.get("requestId"));
}

/** The one envelope of every failure. */
export async function errorReply(error: unknown, http: Http): Promise<Response> {
  const requestId = http.get("requestId");
  const { status, details } = await explainRequest(error, http);
  if (status === 401) http.header("WWW-Authenticate", "Bearer");
  if (details.retryAfterSeconds) http.header("Retry-After", String(details.retryAfterSeconds));
  return http.json({ error: { ...details, requestId } }, status);
}

export function refuseRoute(http: Http): Promise<Response> {
  const message = `There is no route ${http.req.method} ${http.req.path.slice(0, 200)}.`;
  const hint = "/docs and /openapi.json list the routes.";
  return errorReply(new AssayError(404, { code: "route_not_found", message, hint }), http);
}
