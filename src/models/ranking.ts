import { LRUCache } from "lru-cache";
import { endpointKey } from "./endpoint.ts";
import type { ModelProfile } from "./profile.ts";

const HALF_LIFE_MS = 30_000;

/** When each model last used up a call's attempts, as seen by this isolate. */
const lastOutage = new LRUCache<string, number>({ max: 1000 });

export function noteOutage(profile: ModelProfile): void {
  lastOutage.set(endpointKey(profile), Date.now());
}

export function noteAnswer(profile: ModelProfile): void {
  lastOutage.delete(endpointKey(profile));
}

/** 0 right after an outage, and half the way back to 1 with every half-life. */
function availability(profile: ModelProfile): number {
  const at = lastOutage.get(endpointKey(profile));
  return at === undefined ? 1 : 1 - 0.5 ** ((Date.now() - at) / HALF_LIFE_MS);
}

export function failedRecently(profile: ModelProfile): boolean {
  return availability(profile) < 0.5;
}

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
