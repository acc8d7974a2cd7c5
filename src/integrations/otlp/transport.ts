import { AssayError } from "../../core/errors.ts";
import { requireFewValues } from "../../core/json-size.ts";
import { isRecord } from "../../core/values.ts";
import { readCapped } from "../bytes.ts";
import { readExportRequest, writePartialSuccess } from "./protobuf.ts";
import { type Span, spansOf } from "./span.ts";

const PROTOBUF = "application/x-protobuf";

export interface Rejection {
  rejectedSpans: number;
  errorMessage: string;
}

function headerOf(request: Request, name: string): string {
  return request.headers.get(name)?.split(";")[0]?.trim().toLowerCase() ?? "";
}

function readJson(bytes: Uint8Array): unknown {
  const text = new TextDecoder().decode(bytes);
  requireFewValues(text);
  const request: unknown = JSON.parse(text);
  if (!isRecord(request)) throw new TypeError("An export request is an object.");
  // Unknown fields are ignored, so these spans would be acknowledged and lost.
  if ("resource_spans" in request && !("resourceSpans" in request)) {
    throw new AssayError(400, {
      code: "invalid_otlp",
      message: "OTLP's JSON has camelCase names, and this body has resource_spans.",
      hint: "Send resourceSpans, with ids in hex, or send protobuf.",
    });
  }
  return request;
}

export async function readSpans(request: Request): Promise<Span[]> {
  const type = headerOf(request, "content-type");
  const encoding = headerOf(request, "content-encoding");
  if (![PROTOBUF, "application/json"].includes(type) || !/^(gzip|identity|)$/.test(encoding)) {
    throw new AssayError(415, {
      code: "unsupported_media_type",
      message: `Traces are sent as application/json or ${PROTOBUF}, plain or with gzip.`,
      hint: "Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json.",
    });
  }
  const gzipped = encoding === "gzip";
  try {
    const body = gzipped
      ? request.body?.pipeThrough(new DecompressionStream("gzip"))
      : request.body;
    const bytes = await readCapped(body ?? null, "The export request, expanded,");
    return spansOf(type === PROTOBUF ? readExportRequest(bytes) : readJson(bytes));
  } catch (error) {
    if (error instanceof AssayError) throw error;
    // A parser's own message may quote the body.
    throw new AssayError(400, {
      code: "invalid_otlp",
      message: `The body is not an OTLP trace export in ${gzipped ? "gzipped " : ""}${type}.`,
      hint: "Check that Content-Type and Content-Encoding describe the body.",
    });
  }
}

/** OTLP answers in the encoding that it was asked in. */
export function exportReply(request: Request, rejection: Rejection | null): Response {
  if (headerOf(request, "content-type") === PROTOBUF) {
    const body = rejection && writePartialSuccess(rejection.rejectedSpans, rejection.errorMessage);
    return new Response(body, { headers: { "content-type": PROTOBUF } });
  }
  if (!rejection) return Response.json({});
  return Response.json({
    partialSuccess: { ...rejection, rejectedSpans: String(rejection.rejectedSpans) },
  });
}
