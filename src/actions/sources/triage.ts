import type { Metadata } from "../../api/common.ts";
import type { DeliveryError, DeliveryStatus } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import type { Scalars } from "../../integrations/json.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import { isSampled, matchesFilter } from "../../integrations/sampling.ts";
import {
  isSession,
  type LeftOut,
  sessionUnfinished,
  shapeSession,
} from "../../integrations/sessions.ts";
import { agentFailed } from "../../integrations/sources/contract.ts";
import {
  type Arrival,
  type Reader,
  type ShapedArrival,
  shapeArrival,
  subjectIdOf,
} from "../../integrations/sources/events.ts";
import { SOURCE_KINDS } from "../../integrations/sources/registry.ts";
import type { SourceRow } from "../../store/sources.ts";
import { openSecrets } from "../integration-settings.ts";

interface Triage {
  status: Extract<DeliveryStatus, "Ignored" | "Unsampled" | "Filtered" | "Sampled" | "Failed">;
  subjectId?: string;
  subject?: ShapedArrival["subject"];
  metadata: Metadata;
  /** The rubrics that it is sampled for. */
  rubrics: { ref: string; id: string }[];
  /** Why it is Ignored or Failed. */
  error?: DeliveryError;
  leftOut?: LeftOut;
}

/**
 * Decides what becomes of an event, and stores nothing. Reading its subject may take a fetch, so
 * that is done only for a sampled event, or with `shapeAlways`.
 */
export async function triage(
  ctx: Context,
  source: SourceRow,
  arrival: Arrival,
  { shapeAlways = false } = {},
): Promise<Triage> {
  const nothing = { metadata: {}, rubrics: [] };
  if (arrival.ignored)
    return { status: "Ignored", error: nothingToJudge(arrival.ignored), ...nothing };
  const { config } = source;
  const reader = await readerOf(ctx, source);
  const subjectId = await subjectIdOf(arrival, reader);
  const rubrics: Triage["rubrics"] = [];
  for (const ref of config.rubrics) {
    const { id } = (await findRubric(ctx, ref)).rubric;
    if (await isSampled(id, subjectId, config.sampleRate)) rubrics.push({ ref, id });
  }
  if (rubrics.length === 0 && !shapeAlways) return { status: "Unsampled", subjectId, ...nothing };
  const { leftOut, ...shaped } = isSession(arrival)
    ? await shapeSession(arrival, reader)
    : { ...(await shapeArrival(arrival, reader)), leftOut: undefined };
  if ("ignored" in shaped) {
    return {
      status: "Ignored",
      subjectId,
      error: nothingToJudge(shaped.ignored),
      leftOut,
      ...nothing,
    };
  }
  const own = { source: source.name, ...shaped.ids };
  const found = {
    subjectId,
    leftOut,
    subject: shaped.agentFailure ? undefined : shaped.subject,
    metadata: metadataWithinLimits(own, shaped.metadata),
  };
  if (rubrics.length === 0) return { status: "Unsampled", ...found, rubrics };
  if (!matchesFilter({ ...shaped.metadata, ...own }, config.filter)) {
    return { status: "Filtered", ...found, rubrics: [] };
  }
  // After sampling and filtering, so that failures and verdicts are counted over the same runs.
  if (!shaped.agentFailure) return { status: "Sampled", ...found, rubrics };
  const error = (isSession(arrival) ? sessionUnfinished : agentFailed)(shaped.agentFailure);
  return { status: "Failed", ...found, rubrics, error };
}

export async function readerOf(ctx: Context, source: SourceRow): Promise<Reader> {
  const fetches = SOURCE_KINDS[source.kind].options.includes("apiKey");
  const apiKey = fetches ? (await openSecrets(ctx, source)).apiKey : undefined;
  return { ...source.config, kind: source.kind, apiKey };
}

/** Assay's own entries, then as many of the platform's as an evaluation has room for. */
function metadataWithinLimits(own: Scalars, theirs: Scalars): Metadata {
  const metadata: Metadata = {};
  for (const [key, value] of [...Object.entries(own), ...Object.entries(theirs)]) {
    if (Object.keys(metadata).length === LIMITS.metadataKeys) break;
    const size = byteLength(JSON.stringify({ ...metadata, [key]: value }));
    if (!Object.hasOwn(metadata, key) && size <= LIMITS.metadataBytes) metadata[key] = value;
  }
  return metadata;
}

export function nothingToJudge(reason: string): DeliveryError {
  return { code: "nothing_to_judge", message: reason };
}

/** The reason to show for a refusal. Undefined for a fault inside Assay or its storage. */
export function deliveryErrorOf(error: unknown): DeliveryError | undefined {
  if (error instanceof OutboundError) {
    const hint = "Check the source's key and address, then replay.";
    return { code: "fetch_failed", message: `The content was not fetched: ${error.message}`, hint };
  }
  if (!(error instanceof AssayError)) return undefined;
  const { code, message, hint } = error.details;
  return { code, message, hint };
}
