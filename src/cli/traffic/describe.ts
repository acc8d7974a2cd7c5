import type { LastError } from "../../api/integrations.ts";
import type { Sink } from "../../api/sinks.ts";
import type { DeliveryError, Source, SourceTrial } from "../../api/sources.ts";
import { fields, minute } from "../terminal/table.ts";

export function describeLastError(error: LastError | null): string | undefined {
  return error ? `${minute(error.at)}  ${error.message}` : undefined;
}

export function describeReason(error: DeliveryError | null): string | undefined {
  return error ? [error.message, error.hint].join(" ").trim() : undefined;
}

/** A source or a sink, a field to a line under its name in the API, which `--unset` takes. */
export function describeIntegration(shown: Source | Sink): string {
  const { id: _id, counts, lastError, ...settings } = shown;
  const written = Object.entries(settings).map(([name, value]) => [
    name,
    typeof value === "string" || value === null ? value : JSON.stringify(value),
  ]);
  const tallies = Object.entries(counts).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []));
  return fields({
    ...Object.fromEntries(written),
    counts: tallies.join(", "),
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
