import { availability } from "./availability.ts";
import type { ModelProfile } from "./profile.ts";

/** The price, for a million tokens in plus a million out, that scores one half. */
const MIDDLING_PRICE = 10;

/** On a fixed scale, so that adding one profile never reorders the others. */
function cheapness({ inputPrice, outputPrice }: ModelProfile): number {
  if (inputPrice === undefined && outputPrice === undefined) return 0.5;
  return MIDDLING_PRICE / (MIDDLING_PRICE + (inputPrice ?? 0) + (outputPrice ?? 0));
}

export function merit(profile: ModelProfile): number {
  const sum =
    0.4 * profile.structuredOutput +
    0.35 * profile.reasoning +
    0.15 * availability(profile) +
    0.1 * cheapness(profile);
  return Math.round(sum * 1e6) / 1e6;
}

/** Best first; ties by id. */
export function ranked(profiles: readonly ModelProfile[]): ModelProfile[] {
  return profiles.toSorted((a, b) => merit(b) - merit(a) || (a.id < b.id ? -1 : 1));
}
