import type { Warning } from "../rubric/result.ts";
import { type Attempt, type AttemptRecord, attempt, type CallContext } from "./attempt.ts";
import { BackgroundRetries } from "./background-retries.ts";
import { type Fault, inWords } from "./faults.ts";
import { knownQuirks, type Objection, type Quirk, rememberQuirk } from "./quirks.ts";
import { noteAnswer, noteOutage } from "./ranking.ts";
import { foregroundRetries, type Pause, type Retries } from "./retries.ts";
import type { Candidate } from "./routing.ts";
import type { WireCall } from "./wire.ts";

/** A canary is a tiny test call, so a model that is up answers one within this time. */
const CANARY_TIMEOUT_MS = 30_000;

export interface Answered<Reply> {
  reply: Reply;
  warnings: Warning[];
}

export interface ModelFailure extends Pick<Fault, "code" | "cause" | "tryNext"> {
  pause?: Pause;
}

const NO_VISION: ModelFailure = {
  code: "images_not_shown",
  cause:
    "it does not take the subject's images. Use a model that does, in a profile with the vision capability",
  tryNext: true,
};

/** Asks one model, with retries. Every attempt is added to `attempts`. */
export async function askOne<Reply>(
  context: CallContext,
  call: WireCall<Reply>,
  candidate: Candidate,
  attempts: AttemptRecord[],
): Promise<Answered<Reply> | ModelFailure> {
  const unfit = obstacle(call, candidate);
  if (unfit) return unfit;
  const retries = context.background
    ? new BackgroundRetries(context.background.health.of(candidate), candidate.profile.id)
    : foregroundRetries(context.endsAt);
  try {
    return await attemptUntilSettled(retries, context, call, candidate, attempts);
  } finally {
    retries.end();
  }
}

function obstacle(call: WireCall<unknown>, candidate: Candidate): ModelFailure | undefined {
  const { profile, onDefaultServer } = candidate;
  const room = call.contextTokens(profile);
  if (room !== undefined && call.promptTokens > room) {
    const cause = `the prompt has about ${call.promptTokens} tokens and its context holds ${room}. Shorten the subject, or use a larger model`;
    return { code: "subject_too_large", cause, tryNext: true };
  }
  // Whether the default server's model sees images is unknown, so it is tried with them.
  const maySee = onDefaultServer || profile.capabilities.includes("vision");
  return call.hasImages && !maySee ? NO_VISION : undefined;
}

async function attemptUntilSettled<Reply>(
  retries: Retries,
  context: CallContext,
  call: WireCall<Reply>,
  candidate: Candidate,
  attempts: AttemptRecord[],
): Promise<Answered<Reply> | ModelFailure> {
  const { profile } = candidate;
  const objections: Objection[] = [];
  for (let failures = 1; ; failures++) {
    const holding = await retries.beforeAttempt();
    if (holding) return pausedBy(holding);
    const made = await negotiate(context, call, candidate, objections, attempts);
    const sentAt = Date.now() - (made.record?.durationMs ?? 0);
    if ("reply" in made) {
      noteAnswer(profile);
      retries.afterAnswer(sentAt);
      return { reply: made.reply, warnings: made.warnings ?? [] };
    }
    const { fault, objection } = made;
    if (objection) return NO_VISION;
    // A fault with no `trouble` and no HTTP status says nothing about the model's health.
    if (!fault.trouble && !made.record?.status) return fault;
    const next = await retries.afterFault(fault, sentAt, () => canary(context, call, candidate));
    if (next === "again") continue;
    if (fault.tryNext && (next !== "giveUp" || !context.background)) noteOutage(profile);
    if (next !== "giveUp") return pausedBy(next);
    const cause = fault.advice ? `${fault.cause} on attempt ${failures}` : fault.cause;
    return { code: fault.code, cause: inWords({ ...fault, cause }), tryNext: fault.tryNext };
  }
}

/** A refused key stops fail-over: another model's verdicts would hide what its owner must mend. */
function pausedBy(pause: Pause): ModelFailure {
  const { code, message, trouble } = pause;
  return { code, cause: message.slice(0, -1), tryNext: trouble !== "KeyRefused", pause };
}

/** Resends a request without each part that the model objects to, except for its images. */
async function negotiate<Reply>(
  context: CallContext,
  call: WireCall<Reply>,
  candidate: Candidate,
  objections: Objection[],
  attempts: AttemptRecord[],
): Promise<Attempt<Reply>> {
  const { profile } = candidate;
  // Each objection removes a part of the request, so the loop ends.
  for (;;) {
    const quirks: Quirk[] = [...knownQuirks(profile), ...objections.map(({ quirk }) => quirk)];
    const made = await attempt(context, call, candidate, quirks);
    if (made.record) attempts.push(made.record);
    if ("reply" in made) {
      for (const { quirk, lasting } of objections) if (lasting) rememberQuirk(profile, quirk);
    }
    if ("reply" in made || !made.objection || made.objection.quirk === "images") return made;
    objections.push(made.objection);
  }
}

async function canary(
  context: CallContext,
  call: WireCall<unknown>,
  candidate: Candidate,
): Promise<Fault | undefined> {
  // Other evaluations wait on the canary too, so this evaluation's deadline does not apply.
  const own = { ...context, timeoutMs: CANARY_TIMEOUT_MS, endsAt: undefined };
  const made = await negotiate(own, call.canary(), candidate, [], []);
  return "fault" in made ? made.fault : undefined;
}
