import { type MetadataFilter, Scalar } from "../api/sources.ts";
import { sha256 } from "../core/hash.ts";

/** Decided by hash, so a retry agrees with the first try and a higher rate only adds subjects. */
export async function isSampled(
  rubricId: string,
  subjectId: string,
  sampleRate: number,
): Promise<boolean> {
  const digest = await sha256(`${rubricId}:${subjectId}`);
  return Number.parseInt(digest.slice(0, 8), 16) / 2 ** 32 < sampleRate;
}

/** Values compare as text, since a command line or a query string cannot tell 2 from "2". */
export function matchesFilter(
  metadata: Record<string, unknown>,
  filter: MetadataFilter = {},
): boolean {
  return Object.entries(filter).every(([key, allowed]) => {
    const value = Object.hasOwn(metadata, key) ? Scalar.safeParse(metadata[key]).data : undefined;
    return value !== undefined && [allowed].flat().map(String).includes(String(value));
  });
}

/** The day that a daily cap counts in. */
export function utcDay(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
