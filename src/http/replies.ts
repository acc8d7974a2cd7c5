import { z } from "zod";
import { storageRefusal } from "../actions/health.ts";
import type { Evaluation, ExportFormat } from "../api/evaluations.ts";
import { NOBODY } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { logError } from "../core/log.ts";
import type { Context } from "../engine/context.ts";
import { openContext } from "../jobs/bindings.ts";
import type { Http, Route } from "./route.ts";

/** For the API description of a route that answers with `verdictReply`. */
export function couldNotJudge(schema: z.ZodType): Route["otherReplies"] {
  return { 424: { description: "It could not be judged, and is stored as Failed.", schema } };
}

/** 201 for a verdict, 202 while Pending, and 424 for "could not judge". */
export function verdictReply(
  http: Http,
  noun: "evaluation" | "comparison",
  verdict: Pick<Evaluation, "id" | "status" | "error">,
): Response {
  const { id, status, error } = verdict;
  http.header("Location", `/v1/${noun}s/${id}`);
  if (!error) return http.json(verdict, status === "Pending" ? 202 : 201);
  return http.json({ error: { ...error, requestId: http.get("requestId") }, [noun]: verdict }, 424);
}

const MEDIA_TYPES = { csv: "text/csv", jsonl: "application/jsonl" };

/** For the contract of a route that answers with `download`. */
export const downloadReply = { reply: z.string(), replyTypes: Object.values(MEDIA_TYPES) };

export function download(
  name: string,
  format: ExportFormat,
  text: AsyncIterable<string>,
): Response {
  const headers = {
    "Content-Type": `${MEDIA_TYPES[format]}; charset=utf-8`,
    "Content-Disposition": `attachment; filename="${name}.${format}"`,
  };
  const pieces = text[Symbol.asyncIterator]();
  const encoder = new TextEncoder();
  const body = new ReadableStream({
    async pull(stream) {
      const { done, value } = await pieces.next();
      if (done) stream.close();
      else stream.enqueue(encoder.encode(value));
    },
  });
  return new Response(body, { headers });
}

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
