import type { Attributes } from "./span.ts";

/** What a span says, whichever convention it was written in. */
export interface Reading {
  kind?: string;
  input?: unknown;
  output?: unknown;
  documents: unknown[];
  /** Only its strings, numbers and booleans are kept. */
  metadata: Record<string, unknown>;
}

export interface Convention {
  /** Whether an attribute belongs to this convention. */
  owns(key: string): boolean;
  read(attributes: Attributes): Reading;
}

/** Undoes the flattening of a list into keys such as `prefix.0.rest`. */
export function flattenedList(attributes: Attributes, prefix: string): Attributes[] {
  const items = new Map<number, [string, unknown][]>();
  for (const [key, value] of Object.entries(attributes)) {
    const match = key.startsWith(prefix) ? /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length)) : null;
    if (!match) continue;
    const fields = items.get(Number(match[1])) ?? [];
    fields.push([match[2] ?? "", value]);
    items.set(Number(match[1]), fields);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, fields]) => Object.fromEntries(fields));
}
