import { LRUCache } from "lru-cache";
import { endpointKey } from "./endpoint.ts";
import type { Complaint } from "./faults.ts";
import type { ModelProfile } from "./profile.ts";

/** The parts of a chat request that a model may turn down, and how providers speak of each. */
const MENTIONS = {
  max_tokens: /max_tokens/,
  max_completion_tokens: /max_completion_tokens/,
  temperature: /temperature/,
  response_format: /response[_ ]?(format|schema)|json[_ ](schema|mode)|structured output|grammar/,
  images: /image|vision|multi-?modal/,
};

/** A part that a model does not take. */
export type Quirk = keyof typeof MENTIONS;

export interface Objection {
  quirk: Quirk;
  /** False when the fault lay in this request, such as one schema or one image. */
  lasting: boolean;
}

const UNSUPPORTED = /support/;
const ABOUT_THIS_REQUEST = /too (large|many|long|big)|at most|exceed|invalid schema|be met/;
const CAP_TOO_LARGE = /max_(completion_)?tokens\W+is too large/;

const learned = new LRUCache<string, Quirk[]>({ max: 1000 });

export function knownQuirks(profile: ModelProfile): Quirk[] {
  return learned.get(endpointKey(profile)) ?? [];
}

export function rememberQuirk(profile: ModelProfile, quirk: Quirk): void {
  learned.set(endpointKey(profile), [...new Set([...knownQuirks(profile), quirk])]);
}

/** Which of the parts that were sent the provider objects to, if any. */
export function objectionIn(complaint: Complaint, sent: Quirk[]): Objection | undefined {
  const { status, param, codes, message } = complaint;
  const unsupported = UNSUPPORTED.test(codes + message);
  // llama.cpp reports an unsupported input as a 500.
  if (status !== 400 && status !== 422 && !(status === 500 && unsupported)) return undefined;
  const words = `${param} ${message}`;
  const [quirk] = sent
    .filter((part) => MENTIONS[part].test(words))
    .toSorted((a, b) => words.search(MENTIONS[a]) - words.search(MENTIONS[b]));
  if (quirk === undefined) return undefined;
  return { quirk, lasting: quirk === "images" ? unsupported : !ABOUT_THIS_REQUEST.test(message) };
}

/** vLLM speaks of the context length when only the cap on the reply does not fit. */
export function blamesTokenCap(complaint: Complaint): boolean {
  return CAP_TOO_LARGE.test(complaint.message);
}
