import { byteLength } from "../core/values.ts";
import { type Answered, askOne, type ModelFailure } from "./ask-one.ts";
import type { AttemptRecord, CallContext } from "./attempt.ts";
import { failedRecently } from "./ranking.ts";
import type { Pause } from "./retries.ts";
import type { Candidate, Journal } from "./routing.ts";
import type { WireCall } from "./wire.ts";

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
