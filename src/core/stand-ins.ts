// What erasure leaves in place of a text. A text that must stay distinct leaves a digest.
import { stableId } from "./ids.ts";

export const ERASED_MESSAGE = "This message has been erased.";

/** No name that a caller chooses holds a control character, so none can pass for a stand-in. */
export const STAND_IN_MARK = "\t";

export function isStandIn(text: string): boolean {
  return text.startsWith(STAND_IN_MARK);
}

/** Equal for the same context on the same content, so it links no other evaluations. */
export function contextStandIn(contextId: string, subjectDigest: string | null): string {
  if (isStandIn(contextId)) return contextId;
  return STAND_IN_MARK + stableId(`${subjectDigest} ${contextId}`);
}

/** An idempotency key starts with its caller's id, and that part is kept. */
export function keyStandIn(key: string): string {
  if (isStandIn(key)) return key;
  return `${STAND_IN_MARK}${key.slice(0, key.indexOf(":") + 1)}${stableId(key)}`;
}

/** The key and its stand-in, so that a repeat after an erasure still finds the first request. */
export function formsOfKey(key: string): string[] {
  return [key, keyStandIn(key)];
}
