import { LIMITS } from "../core/limits.ts";
import { jsonOr, nestsDeeperThan } from "../core/values.ts";
import type { Warning } from "../rubric/result.ts";
import type { Prepared, WireCall } from "./calls.ts";
import { readSecret, type Secrets, secretNameOf } from "./endpoint.ts";
import { complaintIn, type Fault, faultOf, keyFault, OVERSIZED, outage } from "./faults.ts";
import type { HealthByModel } from "./health.ts";
import { limitsOf } from "./profile.ts";
import { type Objection, objectionIn, type Quirk } from "./quirks.ts";
import type { Pause } from "./retries.ts";
import type { Candidate, Exchange, ModelLimiters, PermitRefusal } from "./routing.ts";
import { fetchFor, type HttpResult, post } from "./transport.ts";
import { costOf, spentOn } from "./usage.ts";

/** Wraps each attempt. It may first wait for a free connection, and may supply the fetch to use. */
export type Slot = <T>(send: (fetchWithin?: FetchWithin) => Promise<T>) => Promise<T>;
type FetchWithin = (timeoutMs: number) => typeof fetch;

/** Given for work that no caller is waiting for, so that it can wait out an outage. */
export interface Background {
  health: HealthByModel;
  /** Whether to wait for this pause to end. If not, the evaluation fails. */
  waitsOut(pause: Pause): boolean;
}

/** What every model call of one evaluation needs. */
export interface CallContext {
  secrets: Secrets;
  /** The time-out of each attempt, counted from when it gets its slot. */
  timeoutMs?: number;
  /** The evaluation's deadline. */
  endsAt?: number;
  slot?: Slot;
  limiters?: ModelLimiters;
  background?: Background;
}

/** An exchange without its request, which `quirks` is enough to rebuild. */
export interface AttemptRecord extends Omit<Exchange, "request" | "label"> {
  quirks: Quirk[];
}

type Reading<Reply> = { reply: Reply } | { fault: Fault; objection?: Objection };

/** `record` is absent when nothing was sent. */
export type Attempt<Reply> = Reading<Reply> & { record?: AttemptRecord; warnings?: Warning[] };

/** A call that timed out is still open at the provider until its relay has hung up. */
const HANG_UP_MS = 150;

const TOO_LATE: Fault = {
  code: "deadline_exceeded",
  cause: "it had not answered by the deadline. Raise settings.deadlineMs, or use a faster model",
};

const TURNED_AWAY: Record<PermitRefusal, Fault> = {
  capReached: {
    code: "spend_cap_reached",
    cause: "its daily spending cap is reached. Raise dailySpendCap, or wait for midnight UTC",
    tryNext: true,
  },
  unreachable: {
    code: "model_unavailable",
    cause: "Assay could not check its limits, so it was not called. Try again later",
    tryNext: true,
  },
  tooLate: TOO_LATE,
};

/** One HTTP attempt, within the model's limits. */
export async function attempt<Reply>(
  context: CallContext,
  call: WireCall<Reply>,
  candidate: Candidate,
  quirks: Quirk[],
): Promise<Attempt<Reply>> {
  const { profile } = candidate;
  const { secrets, limiters, endsAt } = context;
  if (profile.secretName && !readSecret(secrets, profile.secretName)) {
    const cause = `the secret ${profile.secretName} is not set. Set it to the provider's key and restart the server`;
    return { fault: keyFault(cause) };
  }
  const prepared = call.prepare(candidate, quirks);
  const limits = limitsOf(profile);
  const unlimited = Object.values(limits).every((limit) => limit === undefined);
  if (unlimited || !limiters) return send(context, call, candidate, prepared, quirks);

  const mostCost = costOf(profile, { input: call.promptTokens, output: prepared.replyTokens });
  const background = context.background !== undefined;
  const permit = await limiters.enter(profile.id, { limits, background, mostCost, endsAt });
  if (typeof permit === "string") return { fault: TURNED_AWAY[permit] };
  let made: Attempt<Reply> | undefined;
  try {
    made = await send(context, call, candidate, prepared, quirks);
    return made;
  } finally {
    // A provider that reports no usage must not be a way round the cap.
    const cost = made?.record?.cost ?? (made && "reply" in made ? mostCost : 0);
    permit.leave(cost, made?.record?.status === null ? HANG_UP_MS : 0);
  }
}

async function send<Reply>(
  { secrets, timeoutMs: chosenMs, endsAt = Infinity, slot = (go) => go() }: CallContext,
  call: WireCall<Reply>,
  candidate: Candidate,
  prepared: Prepared,
  quirks: Quirk[],
): Promise<Attempt<Reply>> {
  const { profile } = candidate;
  const { url, body, thinks, warnings } = prepared;
  const secretName = secretNameOf(candidate);
  const key = secretName && readSecret(secrets, secretName);
  const allowedMs =
    chosenMs ?? profile.timeoutMs ?? (thinks ? LIMITS.thinkingTimeoutMs : LIMITS.defaultTimeoutMs);
  const sent = await slot(async (fetchWithin) => {
    const started = Date.now();
    const timeoutMs = Math.min(allowedMs, endsAt - started);
    if (timeoutMs <= 0) return undefined;
    const fetch = fetchWithin?.(timeoutMs) ?? fetchFor(url, secrets);
    const result = await post(fetch, { url, key, headers: profile.headers, body, timeoutMs });
    const tooLate = result.status === null && result.timedOut && timeoutMs < allowedMs;
    return { result, tooLate, durationMs: Date.now() - started };
  });
  if (!sent) return { fault: TOO_LATE };

  const { result, tooLate, durationMs } = sent;
  const text = result.status === null ? null : result.text;
  const response = parsed(text);
  const reading = tooLate
    ? { fault: TOO_LATE }
    : interpret(call, candidate, result, response, prepared);
  const refused = result.status !== 200 || "fault" in reading;
  const record = {
    model: profile.id,
    quirks,
    status: result.status,
    // Providers echo a refused key, and exchanges are shown to readers.
    response: refused && key && text ? parsed(text.replaceAll(key, "[key]")) : response,
    error: "fault" in reading ? reading.fault.cause : null,
    durationMs,
    ...spentOn(response, profile),
  };
  return { ...reading, record, warnings };
}

function parsed(text: string | null): unknown {
  const value = text && jsonOr(text, text);
  // Serialising so deep a value would overflow the stack, and fail its whole commit group.
  return nestsDeeperThan(value, LIMITS.jsonDepth) ? text : value;
}

function interpret<Reply>(
  call: WireCall<Reply>,
  candidate: Candidate,
  result: HttpResult,
  response: unknown,
  sent: Prepared,
): Reading<Reply> {
  if (result.status === null) return { fault: outage(result.problem) };
  const { profile } = candidate;
  const complaint = complaintIn(result.status, response);
  if (!complaint) {
    return result.text === null ? { fault: OVERSIZED } : call.read(response, profile, sent);
  }
  const reply = call.replyInError?.(complaint, profile, sent);
  if (reply) return { reply };
  const fault = faultOf(complaint, result, candidate);
  return { fault, objection: objectionIn(complaint, fault, sent.optional) };
}
