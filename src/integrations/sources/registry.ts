import type { SourceKindName } from "../../api/sources.ts";
import type { Span } from "../otlp/span.ts";
import { redactSpan, shapeTrace } from "../otlp/trace.ts";
import type { SourceKind } from "./contract.ts";
import { generic } from "./generic.ts";
import { langsmith } from "./langsmith.ts";
import { openai } from "./openai.ts";
import { standard } from "./standard.ts";
import { elevenlabs, retell, vapi } from "./voice.ts";

/** Spans come to /v1/traces under an Assay key. The payload is a trace's spans, once gathered. */
const otlp: SourceKind = {
  options: ["span", "settleMs", "sessionIdleMs"],
  identify: () => ({}),
  redact: (spans, redact) => (spans as Span[]).map((span) => redactSpan(span, redact)),
  shape: (spans, options) => shapeTrace(spans as Span[], options.span),
};

export const SOURCE_KINDS: Record<SourceKindName, SourceKind> = {
  standard,
  svix: standard,
  openai,
  langsmith,
  elevenlabs,
  retell,
  vapi,
  generic,
  otlp,
};
