import { defined } from "../../../core/values.ts";
import { type Scalars, scalarsOf } from "../../json.ts";
import type { Span } from "../span.ts";
import { aiSdk } from "./ai-sdk.ts";
import type { Convention, Reading } from "./convention.ts";
import { genai, genaiEvents } from "./genai.ts";
import { langfuse } from "./langfuse.ts";
import { openinference } from "./openinference.ts";
import { openllmetry } from "./openllmetry.ts";

/** One span may be written in several conventions. Where they differ, the first listed wins. */
const CONVENTIONS = [aiSdk, openllmetry, genai, genaiEvents, openinference, langfuse];

export interface SpanReading extends Omit<Reading, "kind"> {
  kinds: string[];
  metadata: Scalars;
}

function conventionsOf({ attributes }: Span): Convention[] {
  const names = Object.keys(attributes);
  return CONVENTIONS.filter(({ keys }) => names.some((name) => keys.test(name)));
}

export function isAboutModels(span: Span): boolean {
  return conventionsOf(span).length > 0;
}

export function readSpan(span: Span): SpanReading {
  const lastFirst = conventionsOf(span)
    .map(({ read }) => read(span))
    .reverse();
  return {
    ...Object.assign({}, ...lastFirst.map(defined)),
    kinds: lastFirst.flatMap(({ kind }) => kind?.toLowerCase() ?? []),
    metadata: Object.assign({}, ...lastFirst.map(({ metadata }) => scalarsOf(metadata))),
  };
}
