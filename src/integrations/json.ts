import { hasTooManyValues, parseExact } from "../core/json.ts";
import { isRecord, ownAt } from "../core/values.ts";

/** Platforms' payloads change without notice, so they are read loosely: what is absent is empty. */
export function at(value: unknown, path: string): unknown {
  return ownAt(value, path.split("."));
}

/** A non-empty string, or a number written as one. */
export function textAt(value: unknown, path: string): string | undefined {
  return asText(at(value, path));
}

export function asText(value: unknown): string | undefined {
  if (typeof value === "number") return String(value);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function listAt(value: unknown, path: string): unknown[] {
  const list = at(value, path);
  return Array.isArray(list) ? list : [];
}

export type Scalars = Record<string, string | number | boolean>;

export function scalarsOf(value: unknown): Scalars {
  return Object.fromEntries(
    Object.entries(isRecord(value) ? value : {}).filter(([, item]) =>
      ["string", "number", "boolean"].includes(typeof item),
    ),
  ) as Scalars;
}

/** As `unpacked`, with integers past 2⁵³ as text: rounded, two ids would be one event's. */
export function unpackedExactly(body: string): unknown {
  return unpacked(body, parseExact);
}

/** The object or list that a string holds; any other value comes back as it is. */
export function unpacked(value: unknown, parse: (text: string) => unknown = JSON.parse): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return hasTooManyValues(value) ? value : parse(value);
  } catch {
    return value;
  }
}
