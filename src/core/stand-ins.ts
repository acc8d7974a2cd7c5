// What erasure leaves in place of a text. One that must still be told from others leaves a digest.
import { stableId } from "./ids.ts";

export const ERASED_MESSAGE = "This message has been erased.";

/** No name that a caller chooses holds a control character, so none can pass for a stand-in. */
export const STAND_IN_MARK = "\t";

export function isStandIn(text: string): boolean {
  return text.startsWith(STAND_IN_MARK);
}

/** Equal for one context on one content, and links nothing beyond that. */
export function contextStandIn(contextId: string, subjectDigest: string | null): string {
  if (isStandIn(contextId)) return contextId;
  return STAND_IN_MARK + stableId(`${subjectDigest} ${contextId}`);
}

/** An idempotency key starts with whose it is, and that part stays. */
export function keyStandIn(key: string): string {
  if (isStandIn(key)) return key;
  return `${STAND_IN_MARK}${key.slice(0, key.indexOf(":") + 1)}${stableId(key)}`;
}

/** A repeat that comes after an erasure must find the first request, and not store it all again. */
export function formsOfKey(key: string): string[] {
  return [key, keyStandIn(key)];
}
