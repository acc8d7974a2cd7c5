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

/** 0 at an outage, and half the way back to 1 with every half-life. */
export function availability(profile: ModelProfile): number {
  const at = lastOutage.get(endpointKey(profile));
  return at === undefined ? 1 : 1 - 0.5 ** ((Date.now() - at) / HALF_LIFE_MS);
}

export function failedRecently(profile: ModelProfile): boolean {
  return availability(profile) < 0.5;
}
