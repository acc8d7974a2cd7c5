import { type Evaluation, type ExportFormat, FailedReply } from "../api/evaluations.ts";
import type { Http, Route } from "./route.ts";

export const failedEvaluation: Route["otherReplies"] = {
  424: { description: "It could not be judged, and is stored as Failed.", schema: FailedReply },
};

/** 201 for a verdict, 202 while Pending, and 424 for "could not judge". */
export function evaluationReply(http: Http, evaluation: Evaluation): Response {
  const { id, status, error } = evaluation;
  http.header("Location", `/v1/evaluations/${id}`);
  if (error) {
    const details = { ...error, requestId: http.get("requestId") };
    return http.json({ error: details, evaluation }, 424);
  }
  return http.json(evaluation, status === "Pending" ? 202 : 201);
}

const MEDIA_TYPES = { csv: "text/csv; charset=utf-8", jsonl: "application/jsonl; charset=utf-8" };

export function download(
  name: string,
  format: ExportFormat,
  text: AsyncIterable<string>,
): Response {
  const headers = {
    "Content-Type": MEDIA_TYPES[format],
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
