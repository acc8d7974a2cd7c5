import { sleep } from "../core/values.ts";
import type { Warning } from "../rubric/result.ts";
import { type AttemptRecord, attempt, type Line } from "./attempt.ts";
import { failedRecently, noteAnswer, noteOutage } from "./availability.ts";
import { readSecret } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { knownQuirks, type Objection, rememberQuirk } from "./quirks.ts";
import type { Candidate, GateRefusal } from "./routing.ts";
import type { WireCall } from "./wire.ts";

const ATTEMPTS = 3;
const FIRST_BACK_OFF_MS = 400;
/** A provider that asks for a longer wait is treated as down. */
const LONGEST_WAIT_MS = 60_000;

interface Answered<Reply> {
  reply: Reply;
  warnings: Warning[];
}

interface Failure {
  code: string;
  message: string;
}

/** How one logical call ended. Plain data, so that a journal can hold it. */
export type Outcome<Reply> = { attempts: AttemptRecord[] } & (
  | (Answered<Reply> & { model: string; reason: string })
  | { failure: Failure }
);

/** One model's failure. With `next`, the next candidate may be asked. */
interface Setback {
  code: string;
  cause: string;
  next: boolean;
}

/** Asks the candidates in order until one answers, or fails in a way that no other would mend. */
export async function ask<Reply>(
  line: Line,
  call: WireCall<Reply>,
  candidates: Candidate[],
): Promise<Outcome<Reply>> {
  const attempts: AttemptRecord[] = [];
  const setbacks: (Setback & { told: string })[] = [];
  // A job's routing is fixed when it is accepted, so an outage since then is heeded here.
  const resting = candidates.filter(({ profile }) => failedRecently(profile));
  const order = [...candidates.filter((one) => !resting.includes(one)), ...resting];

  for (const candidate of order) {
    const model = candidate.profile.id;
    const result =
      obstacle(line, call, candidate) ?? (await askOne(line, call, candidate, attempts));
    if ("reply" in result) {
      const skipped = candidates
        .slice(0, candidates.indexOf(candidate))
        .filter((one) => order.indexOf(one) > order.indexOf(candidate))
        .map(({ profile }) => `"${profile.id}" was passed over after a recent outage.`);
      const story = [...skipped, ...setbacks.map(({ told }) => told), candidate.reason];
      return { ...result, model, reason: story.join(" "), attempts };
    }
    setbacks.push({ ...result, told: `"${model}" could not judge: ${result.cause}.` });
    if (!result.next) break;
  }

  // An outage may pass, so it outranks a fallback that was merely too small or out of budget.
  const decisive =
    setbacks.find(({ next }) => !next) ??
    setbacks.find(({ code }) => code === "model_unavailable") ??
    setbacks[0];
  const message =
    setbacks.map(({ told }) => told).join(" ") || "No model was routed for this call.";
  return { failure: { code: decisive?.code ?? "model_not_configured", message }, attempts };
}

function obstacle<Reply>(
  { secrets }: Line,
  call: WireCall<Reply>,
  { profile }: Candidate,
): Setback | undefined {
  const room = call.contextTokens(profile);
  if (room !== undefined && call.promptTokens > room) {
    const cause = `the prompt has about ${call.promptTokens} tokens and its context holds ${room}. Shorten the subject, or use a larger model`;
    return { code: "subject_too_large", cause, next: true };
  }
  if (profile.secretName && !readSecret(secrets, profile.secretName)) {
    const cause = `the secret ${profile.secretName} is not set. Set it to the provider's key and restart the server`;
    return { code: "model_rejected", cause, next: false };
  }
  return undefined;
}

const TURNED_AWAY: Record<GateRefusal, Setback> = {
  capReached: {
    code: "spend_cap_reached",
    cause: "its daily spending cap is reached. Raise dailySpendCap, or wait for midnight UTC",
    next: true,
  },
  unreachable: {
    code: "model_unavailable",
    cause: "Assay could not check its limits, so it was not called. Try again later",
    next: true,
  },
};

async function askOne<Reply>(
  line: Line,
  call: WireCall<Reply>,
  candidate: Candidate,
  attempts: AttemptRecord[],
): Promise<Answered<Reply> | Setback> {
  const { profile } = candidate;
  const objections: Objection[] = [];
  // Each objection removes a part of the request, so resends run out by themselves.
  for (let outages = 0; ; ) {
    const quirks = [...knownQuirks(profile), ...objections.map(({ quirk }) => quirk)];
    const made = await attempt(line, call, candidate, quirks);
    if (typeof made === "string") return TURNED_AWAY[made];
    attempts.push(made.record);
    if ("reply" in made) {
      noteAnswer(profile);
      for (const { quirk, lasting } of objections) if (lasting) rememberQuirk(profile, quirk);
      return { reply: made.reply, warnings: made.warnings };
    }
    if (made.objection) {
      objections.push(made.objection);
      continue;
    }
    if (made.fault.code !== "model_unavailable") return { ...made.fault, next: false };
    const wait = waitAfter(made.fault, ++outages);
    if (outages === ATTEMPTS || wait > LONGEST_WAIT_MS) {
      noteOutage(profile);
      const cause = `${made.fault.cause} on attempt ${outages}. ${made.fault.advice ?? "Check that its server is up, or try again later"}`;
      return { code: made.fault.code, cause, next: true };
    }
    await sleep(wait);
  }
}

/** Jitter keeps a batch's calls from all coming back at once. */
function waitAfter({ retryAfterMs }: Fault, outages: number): number {
  return retryAfterMs ?? FIRST_BACK_OFF_MS * 2 ** (outages - 1) * (0.5 + Math.random() / 2);
}
