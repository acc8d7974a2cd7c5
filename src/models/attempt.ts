import { LIMITS } from "../core/limits.ts";
import { nestsDeeperThan, sleep } from "../core/values.ts";
import type { Warning } from "../rubric/result.ts";
import { readSecret, type Secrets, secretNameOf } from "./endpoint.ts";
import { complaintIn, type Fault, faultOf, OVERSIZED, outage } from "./faults.ts";
import { limitsOf } from "./profile.ts";
import { blamesTokenCap, type Objection, objectionIn, type Quirk } from "./quirks.ts";
import type { Candidate, Exchange, GateRefusal, ModelGates } from "./routing.ts";
import { type Delivery, post } from "./transport.ts";
import { costOf, spentOn, truncationWarnings } from "./usage.ts";
import type { WireCall } from "./wire.ts";

/** Wraps each attempt, and may first wait for a free connection. */
export type Slot = <T>(send: (fetch: typeof globalThis.fetch) => Promise<T>) => Promise<T>;

/** What reaching a model takes. */
export interface Line {
  secrets: Secrets;
  timeoutMs: number;
  slot: Slot;
  gates?: ModelGates;
  /** Nobody is waiting for the result, so others go first at a gate. */
  background?: boolean;
}

/** An exchange, with what is needed to rebuild its request in place of the request. */
export interface AttemptRecord extends Omit<Exchange, "request" | "label"> {
  quirks: Quirk[];
}

type Reading<Reply> = { reply: Reply } | { fault: Fault; objection?: Objection };

export type Attempt<Reply> = Reading<Reply> & { record: AttemptRecord; warnings: Warning[] };

/** A call that timed out is still open at the provider until its relay has hung up. */
const HANG_UP_MS = 150;

/** One HTTP attempt, within the model's limits. */
export async function attempt<Reply>(
  line: Line,
  call: WireCall<Reply>,
  candidate: Candidate,
  quirks: Quirk[],
): Promise<Attempt<Reply> | GateRefusal> {
  const { profile } = candidate;
  const { gates, background = false } = line;
  const limits = limitsOf(profile);
  const unlimited = Object.values(limits).every((limit) => limit === undefined);
  if (unlimited || !gates) return send(line, call, candidate, quirks);

  const mostCost = costOf(profile, call.promptTokens, call.replyTokens);
  const pass = await gates.enter(profile.id, { limits, background, mostCost });
  if (typeof pass === "string") return pass;
  let cost = 0;
  try {
    const made = await send(line, call, candidate, quirks);
    // A provider that reports no usage must not be a way round the cap.
    cost = made.record.cost ?? ("reply" in made ? mostCost : 0);
    if (made.record.status === null) await sleep(HANG_UP_MS);
    return made;
  } finally {
    pass.leave(cost);
  }
}

async function send<Reply>(
  { secrets, timeoutMs, slot }: Line,
  call: WireCall<Reply>,
  candidate: Candidate,
  quirks: Quirk[],
): Promise<Attempt<Reply>> {
  const { profile } = candidate;
  const { url, body, optional, warnings } = call.prepare(candidate, quirks);
  const secretName = secretNameOf(candidate);
  const key = secretName && readSecret(secrets, secretName);
  const { delivery, durationMs } = await slot(async (fetch) => {
    const started = Date.now();
    const delivered = await post(fetch, { url, key, headers: profile.headers, body, timeoutMs });
    return { delivery: delivered, durationMs: Date.now() - started };
  });

  const text = delivery.status === null ? null : delivery.text;
  const response = parsed(text);
  const reading = interpret(call, candidate, delivery, response, optional);
  const spent = spentOn(response, profile);
  const failed = "fault" in reading;
  const record = {
    model: profile.id,
    quirks,
    status: delivery.status,
    // Providers echo a key that they turn down, and exchanges are shown to readers.
    response: failed && key && text ? parsed(text.replaceAll(key, "[key]")) : response,
    error: failed ? reading.fault.cause : null,
    durationMs,
    ...spent,
  };
  const cut = truncationWarnings(profile.id, call.promptTokens, spent.inputTokens);
  return { ...reading, record, warnings: [...warnings, ...cut] };
}

function parsed(text: string | null): unknown {
  try {
    const value: unknown = text === null ? null : JSON.parse(text);
    // Writing it out again would overflow the stack, and take a whole commit group with it.
    return nestsDeeperThan(value, LIMITS.jsonDepth) ? text : value;
  } catch {
    return text;
  }
}

function interpret<Reply>(
  call: WireCall<Reply>,
  candidate: Candidate,
  delivery: Delivery,
  response: unknown,
  optional: Quirk[],
): Reading<Reply> {
  if (delivery.status === null) return { fault: outage(delivery.problem) };
  const complaint = complaintIn(delivery.status, response);
  if (!complaint) {
    return delivery.text === null ? { fault: OVERSIZED } : call.read(response, candidate.profile);
  }
  const fault = faultOf(complaint, delivery, candidate);
  const final =
    fault.code === "judge_refused" ||
    (fault.code === "subject_too_large" && !blamesTokenCap(complaint));
  return { fault, objection: final ? undefined : objectionIn(complaint, optional) };
}
