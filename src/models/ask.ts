import { byteLength } from "../core/values.ts";
import type { Warning } from "../rubric/result.ts";
import { type Attempt, type AttemptRecord, attempt, type CallContext } from "./attempt.ts";
import type { WireCall } from "./calls.ts";
import { type Fault, inWords } from "./faults.ts";
import { knownQuirks, type Objection, type Quirk, rememberQuirk } from "./quirks.ts";
import { BackgroundRetries, foregroundRetries, type Pause, type Retries } from "./retries.ts";
import { failedRecently, noteAnswer, noteOutage } from "./router.ts";
import type { Candidate, Journal } from "./routing.ts";

interface Failure {
  code: string;
  message: string;
}

/** How one logical call ended. Plain data, so that a journal can hold it. */
export type CallOutcome<Reply> = { attempts: AttemptRecord[] } & (
  | (Answered<Reply> & { model: string; reason: string })
  | { failure: Failure }
);

/** Neither a verdict nor a failure: the job is to run again when the model's pause ends. */
export class Postponed extends Error {
  readonly pause: Pause;
  /** Whether all of the job's models are paused. False if one was merely unfit for this call. */
  readonly everyModel: boolean;

  constructor(pause: Pause, everyModel: boolean) {
    super(`"${pause.model}" is paused.`);
    this.name = "Postponed";
    this.pause = pause;
    this.everyModel = everyModel;
  }
}

type DescribedFailure = ModelFailure & { description: string };

/** Asks the candidates in order until one answers, or fails in a way that no other would mend. */
export async function ask<Reply>(
  context: CallContext,
  call: WireCall<Reply>,
  candidates: Candidate[],
): Promise<CallOutcome<Reply>> {
  const attempts: AttemptRecord[] = [];
  const failures: DescribedFailure[] = [];
  // A job's routing is fixed when it is accepted, so models that failed since then go last.
  const failedLately = candidates.filter(({ profile }) => failedRecently(profile));
  const order = [...candidates.filter((one) => !failedLately.includes(one)), ...failedLately];

  for (const candidate of order) {
    const model = candidate.profile.id;
    const result = await askOne(context, call, candidate, attempts);
    if ("reply" in result) {
      const skipped = candidates
        .slice(0, candidates.indexOf(candidate))
        .filter((one) => order.indexOf(one) > order.indexOf(candidate))
        .map(({ profile }) => `"${profile.id}" was passed over after a recent outage.`);
      const story = [
        ...skipped,
        ...failures.map(({ description }) => description),
        candidate.reason,
      ];
      return { ...result, model, reason: story.join(" "), attempts };
    }
    const out = result.pause ? `, out since ${new Date(result.pause.since).toISOString()}` : "";
    failures.push({ ...result, description: `"${model}" could not judge${out}: ${result.cause}.` });
    if (!result.tryNext) break;
  }
  return { failure: failureOf(context, failures), attempts };
}

/** The failure to report. Throws Postponed if waiting for a paused model may yet give a verdict. */
function failureOf({ background }: CallContext, failures: DescribedFailure[]): Failure {
  const final = failures.find(({ tryNext }) => !tryNext);
  const [soonest] = failures
    .flatMap(({ pause }) => (pause && background?.waitsOut(pause) ? pause : []))
    .toSorted((a, b) => a.until - b.until);
  if (soonest && (!final || final.pause)) {
    throw new Postponed(
      soonest,
      failures.every(({ pause }) => pause),
    );
  }
  // An outage may pass, so its code outranks that of a fallback that was too small or over budget.
  const decisive =
    final ?? failures.find(({ code }) => code === "model_unavailable") ?? failures[0];
  const message =
    failures.map(({ description }) => description).join(" ") ||
    "No model was routed for this call.";
  return { code: decisive?.code ?? "model_not_configured", message };
}

/** A Durable Object's row holds 2 MB, label included. */
const ENTRY_BYTES = 1_900_000;

const fits = (entry: string): boolean =>
  entry.length * 3 <= ENTRY_BYTES || byteLength(entry) <= ENTRY_BYTES;

/** Gives the recorded outcome of a call, or makes the call and records it. */
export async function journalled<Reply>(
  journal: Journal | undefined,
  label: string,
  make: () => Promise<CallOutcome<Reply>>,
): Promise<CallOutcome<Reply>> {
  const recorded = journal?.read(label);
  if (recorded !== undefined) return JSON.parse(recorded);
  const outcome = await make();
  if (journal) {
    const whole = JSON.stringify(outcome);
    const entry = fits(whole) ? whole : JSON.stringify(withoutResponses(outcome));
    if (fits(entry)) journal.write(label, entry);
  }
  return outcome;
}

function withoutResponses<Reply>(outcome: CallOutcome<Reply>): CallOutcome<Reply> {
  const response = "Too large to keep across a restart.";
  return { ...outcome, attempts: outcome.attempts.map((attempt) => ({ ...attempt, response })) };
}

/** A canary is a tiny test call, so a model that is up answers one within this time. */
const CANARY_TIMEOUT_MS = 30_000;

interface Answered<Reply> {
  reply: Reply;
  warnings: Warning[];
}

interface ModelFailure extends Pick<Fault, "code" | "cause" | "tryNext"> {
  pause?: Pause;
}

const NO_VISION: ModelFailure = {
  code: "images_not_shown",
  cause:
    "it does not take the subject's images. Use a model that does, in a profile with the vision capability",
  tryNext: true,
};

/** Asks one model, with retries. Every attempt is added to `attempts`. */
async function askOne<Reply>(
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
