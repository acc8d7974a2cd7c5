import { tooMany } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { isRecord } from "../../core/values.ts";
import { asText, at, listAt, textAt } from "../json.ts";

export type Attributes = Record<string, unknown>;

export interface Span {
  traceId: string;
  spanId: string;
  /** Empty on a root. */
  parentId: string;
  name: string;
  /** In milliseconds. A span that version 0.1.0 stored has no start. */
  startedAt?: number;
  endedAt: number;
  /** The message of a status that says it failed, which may be empty. */
  error?: string;
  /** Whether the span reached its SDK's limit on attributes, so a flattened list may lack items. */
  isCut?: true;
  /** The span's own attributes, merged over those of its resource and its GenAI events. */
  attributes: Attributes;
}

const RESOURCE_KEYS = [
  "service.name",
  "deployment.environment",
  "deployment.environment.name",
  "langfuse.environment",
];

/** The default limit of every OpenTelemetry SDK. Not every exporter says what it dropped. */
const MOST_ATTRIBUTES = 128;

/** The attribute that gathers the events which are each a message, so that redaction finds them. */
export const MESSAGE_EVENTS = "gen_ai.events";
const MESSAGE_EVENT = /^gen_ai\.(choice|(system|user|assistant|tool)\.message)$/;

function plainValue(value: unknown, depth: number): unknown {
  if (depth > LIMITS.jsonDepth) throw new RangeError("An attribute is nested too deep.");
  if (isRecord(at(value, "kvlistValue"))) {
    return attributesOf(listAt(value, "kvlistValue.values"), depth + 1);
  }
  if (isRecord(at(value, "arrayValue"))) {
    return listAt(value, "arrayValue.values").map((item) => plainValue(item, depth + 1));
  }
  const number = textAt(value, "intValue") ?? textAt(value, "doubleValue");
  return number ? Number(number) : (at(value, "stringValue") ?? at(value, "boolValue") ?? null);
}

function attributesOf(pairs: unknown[], depth = 0): Attributes {
  return Object.fromEntries(
    pairs.map((pair) => [textAt(pair, "key") ?? "", plainValue(at(pair, "value"), depth)]),
  );
}

function spanOf(span: unknown, resource: Attributes): Span {
  const id = (name: string): string => textAt(span, name)?.toLowerCase() ?? "";
  const { messages = [], others = [] } = Object.groupBy(
    listAt(span, "events").filter((event) => textAt(event, "name")?.startsWith("gen_ai.")),
    (event) => (MESSAGE_EVENT.test(textAt(event, "name") ?? "") ? "messages" : "others"),
  );
  const fromEvents = others.flatMap((event) => listAt(event, "attributes"));
  const told = messages.map((event) => ({
    ...attributesOf(listAt(event, "attributes")),
    name: at(event, "name"),
  }));
  const time = (name: string): number => Number(textAt(span, name)) / 1e6 || 0;
  const hasFailed = /^(2|STATUS_CODE_ERROR)$/.test(textAt(span, "status.code") ?? "");
  const isCut =
    Number(textAt(span, "droppedAttributesCount")) > 0 ||
    listAt(span, "attributes").length === MOST_ATTRIBUTES;
  return {
    traceId: id("traceId"),
    spanId: id("spanId"),
    parentId: id("parentSpanId").replace(/^0+$/, ""),
    name: textAt(span, "name") ?? "",
    startedAt: time("startTimeUnixNano") || undefined,
    endedAt: time("endTimeUnixNano"),
    ...(hasFailed && { error: textAt(span, "status.message") ?? "" }),
    ...(isCut && { isCut }),
    attributes: {
      ...resource,
      ...(told.length > 0 && { [MESSAGE_EVENTS]: told }),
      ...attributesOf([...fromEvents, ...listAt(span, "attributes")]),
    },
  };
}

/** Flattens an export request, in OTLP's JSON form, into its spans. */
export function spansOf(request: unknown): Span[] {
  let count = 0;
  return listAt(request, "resourceSpans").flatMap((group) => {
    const spans = listAt(group, "scopeSpans").flatMap((scope) => listAt(scope, "spans"));
    count += spans.length;
    if (count > LIMITS.eventsPerRequest) throw tooMany(LIMITS.eventsPerRequest, "spans");
    const resource = attributesOf(listAt(group, "resource.attributes").filter(namesResource));
    return spans.map((span) => spanOf(span, resource));
  });
}

/** Every span gets a copy of these resource attributes, so only short ones are kept. */
function namesResource(pair: unknown): boolean {
  const name = textAt(pair, "value.stringValue");
  const isShort = name !== undefined && name.length <= LIMITS.labelLength;
  return isShort && RESOURCE_KEYS.includes(textAt(pair, "key") ?? "");
}

export function hasValidIds(span: Span): boolean {
  return /^[0-9a-f]{32}$/.test(span.traceId) && /^[0-9a-f]{16}$/.test(span.spanId);
}

/** Where instrumentations name the conversation. The application's own session comes first. */
export const SESSION_ATTRIBUTES = [
  "session.id",
  "langfuse.session.id",
  "gen_ai.conversation.id",
  "ai.telemetry.metadata.sessionId",
  "traceloop.association.properties.session_id",
  "traceloop.association.properties.thread_id",
  "langfuse.observation.metadata.session_id",
  "langfuse.observation.metadata.thread_id",
];

/** The session that a trace's spans name. An outer span, which ends later, outranks inner ones. */
export function sessionNamedIn(spans: Span[]): { attribute: string; id: string } | undefined {
  const outermostFirst = spans.toSorted((a, b) => b.endedAt - a.endedAt);
  for (const attribute of SESSION_ATTRIBUTES) {
    const id = outermostFirst.map((span) => asText(span.attributes[attribute])).find(Boolean);
    if (id) return { attribute, id };
  }
  return undefined;
}
