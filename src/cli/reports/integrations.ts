import type { LastError } from "../../api/integrations.ts";
import type { Sink, SinkDelivery } from "../../api/sinks.ts";
import type { DeliveryError, Source, SourceDelivery, SourceTrial } from "../../api/sources.ts";
import { fields, minute, tableOf } from "../terminal/table.ts";

function describeLastError(error: LastError | null): string | undefined {
  return error ? `${minute(error.at)}  ${error.message}` : undefined;
}

function describeReason(error: DeliveryError | null): string | undefined {
  return error ? [error.message, error.hint].join(" ").trim() : undefined;
}

/** One line for each field of a source or a sink. Fields have their API names, as `--unset` does. */
export function describeIntegration(shown: Source | Sink): string {
  const { id: _id, counts, lastError, ...settings } = shown;
  const written = Object.entries(settings).map(([name, value]) => [
    name,
    typeof value === "string" || value === null ? value : JSON.stringify(value),
  ]);
  const nonZero = Object.entries(counts).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []));
  return fields({
    ...Object.fromEntries(written),
    counts: nonZero.join(", "),
    lastError: describeLastError(lastError),
  });
}

export function describeTrial({ items }: SourceTrial): string {
  const described = items.map(({ type, status, subjectId, subject, metadata, rubrics, error }) => {
    const summary = fields({
      Status: status,
      Event: type,
      "Subject id": subjectId,
      Rubrics: rubrics.join(", "),
      Metadata: subject ? JSON.stringify(metadata) : undefined,
      Reason: describeReason(error),
    });
    return subject ? `${summary}\n${JSON.stringify(subject, null, 2)}` : summary;
  });
  return described.join("\n\n") || "The payload holds no event or span.";
}

export function describeSources(sources: Source[]): string {
  if (sources.length === 0)
    return "There are no sources. Make one with: assay sources create NAME --kind standard --rubric REF";
  return tableOf(sources, {
    Name: (one) => one.name,
    Kind: (one) => one.kind,
    Rubrics: (one) => one.rubrics.join(", "),
    Received: (one) => one.counts.received,
    Sampled: (one) => one.counts.sampled,
    Failed: (one) => one.counts.failed,
    "Last (UTC)": (one) => minute(one.lastReceivedAt),
  });
}

export function describeSourceDeliveries(deliveries: SourceDelivery[]): string {
  if (deliveries.length === 0) return "There are no deliveries.";
  return tableOf(deliveries, {
    Id: (one) => one.id,
    "Received (UTC)": (one) => minute(one.receivedAt),
    Type: (one) => one.type,
    Status: (one) => one.status,
    "Evaluations or reason": (one) => describeReason(one.error) ?? one.evaluationIds.join(" "),
  });
}

export function describeSinks(sinks: Sink[]): string {
  if (sinks.length === 0)
    return "There are no sinks. Make one with: assay sinks create NAME --kind webhook --url URL";
  return tableOf(sinks, {
    Name: (one) => one.name,
    Kind: (one) => (one.enabled ? one.kind : `${one.kind} (disabled)`),
    Pending: (one) => one.counts.pending,
    Failed: (one) => one.counts.failed,
    "Delivered (UTC)": (one) => minute(one.lastDeliveredAt),
    "Last error": (one) => describeLastError(one.lastError),
  });
}

export function describeSinkDeliveries(deliveries: SinkDelivery[]): string {
  if (deliveries.length === 0) return "There are no deliveries.";
  return tableOf(deliveries, {
    Id: (one) => one.id,
    "Created (UTC)": (one) => minute(one.createdAt),
    Type: (one) => one.type,
    Status: (one) => one.status,
    Attempts: (one) => one.attempts,
    Next: (one) => minute(one.nextAttemptAt),
    Error: (one) => one.error,
  });
}
