import { LRUCache } from "lru-cache";
import { endpointKey } from "./endpoint.ts";
import type { Complaint, Fault } from "./faults.ts";
import type { ModelProfile } from "./profile.ts";

const SCHEMA = /response[_ ]?(format|schema)|json[_ ](schema|mode)|structured output|grammar/;
const CAP = /max_?(completion_|output_?)?tokens/;

/** The parts of a chat request that a model may refuse, and the words that errors use for each. */
const MENTIONS = {
  max_tokens: /max_tokens/,
  max_completion_tokens: /max_completion_tokens/,
  temperature: /temperature/,
  logprobs: /log_?probs|log probabilit/,
  response_format: SCHEMA,
  images: /image|vision|multi-?modal/,
};

/** Narrower parts. Where one of them was sent, it is blamed first. */
const NARROWER = {
  reasoning_with_tools: ({ param, message }) => /reasoning_effort/.test(param + message),
  schema_with_tools: ({ message }) =>
    /tool|function call/.test(message) && (SCHEMA.test(message) || /mime type/.test(message)),
  schema_bounds: ({ param, message }) => SCHEMA.test(param + message) || /schema/.test(message),
  // A prompt that is too long may fit once no room is reserved for thinking.
  thinking_room: (complaint, fault) => fault.code === "subject_too_large" || blamesCap(complaint),
  token_cap: (complaint) => blamesCap(complaint),
} satisfies Record<string, (complaint: Complaint, fault: Fault) => boolean>;

type Part = keyof typeof MENTIONS;
type NarrowPart = keyof typeof NARROWER;

/** A part that a model does not take, or what it was seen to do. */
export type Quirk = Part | NarrowPart | "many_logprobs" | "thinks" | "gives_logprobs";

export interface Objection {
  quirk: Quirk;
  /** False when the fault lay in this request, such as one schema or one image. */
  lasting: boolean;
}

const UNSUPPORTED = /support|missing data required|no endpoints|not a multi-?modal/;
const TOO_MUCH = /too (large|many|long|big|high)|at most|exceed|less than|valid range|maximum/;
const NAMES_A_FIGURE = /(?<![\w.-])\d{1,2}\b/;
const ABOUT_THIS_REQUEST = /too (large|many|long|big)|at most|exceed|invalid schema|be met/;

const learned = new LRUCache<string, Quirk[]>({ max: 1000 });

export function knownQuirks(profile: ModelProfile): Quirk[] {
  return learned.get(endpointKey(profile)) ?? [];
}

export function rememberQuirk(profile: ModelProfile, quirk: Quirk): void {
  learned.set(endpointKey(profile), [...new Set([...knownQuirks(profile), quirk])]);
}

/** vLLM and OpenRouter blame the context's length even when only the reply's cap does not fit. */
function blamesCap({ param, message }: Complaint): boolean {
  const tooMuch = CAP.test(param + message) && TOO_MUCH.test(message);
  return tooMuch || /\d in the (completion|output)/.test(message);
}

/** Which of the parts that were sent the provider objects to, if any. */
export function objectionIn(
  complaint: Complaint,
  fault: Fault,
  sent: Quirk[],
): Objection | undefined {
  const { status, param, codes, message } = complaint;
  const tooLong = fault.code === "subject_too_large";
  const unsupported = UNSUPPORTED.test(codes + message);
  // llama.cpp and Ollama report an unsupported input as a 500, and OpenRouter as a 404.
  const objects = [400, 422].includes(status) || ([404, 500].includes(status) && unsupported);
  // OpenAI refuses logprobs with a 403 for some models, which is no fault of the key.
  const namesLogprobs = sent.includes("logprobs") && MENTIONS.logprobs.test(param + message);
  if (namesLogprobs && (objects || status === 403)) {
    // A limit on their number is worded in too many ways to read, and is always a figure.
    const mayTakeFewer = sent.includes("many_logprobs") && objects && NAMES_A_FIGURE.test(message);
    return { quirk: mayTakeFewer ? "many_logprobs" : "logprobs", lasting: true };
  }
  if (!(objects || tooLong) || fault.code === "judge_refused" || fault.trouble === "KeyRefused") {
    return undefined;
  }

  const narrow = (Object.keys(NARROWER) as NarrowPart[]).find(
    (part) => sent.includes(part) && NARROWER[part](complaint, fault),
  );
  if (narrow) return { quirk: narrow, lasting: narrow !== "token_cap" };
  if (tooLong) return undefined;

  const words = `${param} ${message}`;
  const [quirk] = (Object.keys(MENTIONS) as Part[])
    .filter((part) => sent.includes(part) && MENTIONS[part].test(words))
    .toSorted((a, b) => words.search(MENTIONS[a]) - words.search(MENTIONS[b]));
  if (quirk === undefined) return undefined;
  return { quirk, lasting: !ABOUT_THIS_REQUEST.test(message) };
}
