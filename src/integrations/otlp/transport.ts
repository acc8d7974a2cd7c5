import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { AssayError } from "../../core/errors.ts";
import { toHex } from "../../core/hash.ts";
import { requireFewValues, tooMany } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { isRecord } from "../../core/values.ts";
import { readCapped } from "../bytes.ts";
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

/** One byte more than a trace id has, which is enough to show that an id is too long. */
const MOST_ID_BYTES = 17;

interface Progress {
  depth: number;
  /** Shared by the whole request: two bytes can be a message. */
  spent: { values: number };
}

interface Field {
  name: string;
  read(reader: BinaryReader, progress: Progress): unknown;
  repeated?: boolean;
}

/** The fields that Assay reads, by number. Others are skipped. */
type Message = Record<number, Field>;

function readMessage(bytes: Uint8Array, message: Message, { depth, spent }: Progress): unknown {
  // Each level of an attribute's value takes three messages.
  if (depth > 3 * LIMITS.jsonDepth) throw new RangeError("An attribute is nested too deep.");
  // Counted as in JSON, where a message in a list takes a comma and a brace.
  spent.values += 2;
  if (spent.values > LIMITS.jsonValues) throw tooMany(LIMITS.jsonValues, "values");
  const inner = { depth: depth + 1, spent };
  const reader = new BinaryReader(bytes);
  const fields: Record<string, unknown> = {};
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    const field = message[number];
    if (!field) {
      reader.skip(wireType, number);
    } else if (field.repeated) {
      fields[field.name] ??= [];
      (fields[field.name] as unknown[]).push(field.read(reader, inner));
    } else {
      fields[field.name] = field.read(reader, inner);
    }
  }
  return fields;
}

const text = (name: string): Field => ({ name, read: (reader) => reader.string() });
const count = (name: string): Field => ({ name, read: (reader) => reader.uint32() });
const time = (name: string): Field => ({ name, read: (reader) => String(reader.fixed64()) });
const hex = (name: string): Field => ({
  name,
  read: (reader) => toHex(reader.bytes().subarray(0, MOST_ID_BYTES)),
});
const one = (name: string, message: () => Message): Field => ({
  name,
  read: (reader, progress) => readMessage(reader.bytes(), message(), progress),
});
const many = (name: string, message: () => Message): Field => ({
  ...one(name, message),
  repeated: true,
});

const VALUE: Message = {
  1: text("stringValue"),
  2: { name: "boolValue", read: (reader) => reader.bool() },
  3: { name: "intValue", read: (reader) => String(reader.int64()) },
  4: { name: "doubleValue", read: (reader) => reader.double() },
  5: one("arrayValue", () => LIST),
  6: one("kvlistValue", () => PAIRS),
};
const LIST: Message = { 1: many("values", () => VALUE) };
const PAIR: Message = { 1: text("key"), 2: one("value", () => VALUE) };
const PAIRS: Message = { 1: many("values", () => PAIR) };
const ATTRIBUTES = many("attributes", () => PAIR);
const EVENT: Message = { 2: text("name"), 3: ATTRIBUTES };
const SPAN: Message = {
  1: hex("traceId"),
  2: hex("spanId"),
  4: hex("parentSpanId"),
  5: text("name"),
  7: time("startTimeUnixNano"),
  8: time("endTimeUnixNano"),
  9: ATTRIBUTES,
  10: count("droppedAttributesCount"),
  11: many("events", () => EVENT),
  15: one("status", () => ({ 2: text("message"), 3: count("code") })),
};
const SCOPE_SPANS: Message = { 2: many("spans", () => SPAN) };
const RESOURCE_SPANS: Message = {
  1: one("resource", () => ({ 1: ATTRIBUTES })),
  2: many("scopeSpans", () => SCOPE_SPANS),
};
const REQUEST: Message = { 1: many("resourceSpans", () => RESOURCE_SPANS) };

/** Reads an export request into OTLP's JSON form, so that both encodings share what follows. */
function readExportRequest(bytes: Uint8Array): unknown {
  return readMessage(bytes, REQUEST, { depth: 0, spent: { values: 0 } });
}

function writePartialSuccess(rejectedSpans: number, errorMessage: string): Uint8Array {
  return new BinaryWriter()
    .tag(1, WireType.LengthDelimited)
    .fork()
    .tag(1, WireType.Varint)
    .int64(rejectedSpans)
    .tag(2, WireType.LengthDelimited)
    .string(errorMessage)
    .join()
    .finish();
}
