import { looseName } from "../../core/values.ts";

/** The first of the named fields that the record has, as `finalPayload` or as `final_payload`. */
export function field(record: Record<string, unknown>, ...names: string[]): unknown {
  const fields = new Map(Object.entries(record).map(([name, value]) => [looseName(name), value]));
  return names.map((name) => fields.get(looseName(name))).find((value) => value != null);
}

export function asText(value: unknown): string | undefined {
  return value === undefined || typeof value === "string" ? value : JSON.stringify(value);
}
