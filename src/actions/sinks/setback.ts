// What follows when a receiver does not take a message.

import { AssayError } from "../../core/errors.ts";
import { logError } from "../../core/log.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import { clamp } from "../../stats/numbers.ts";
import type { SinkDeliveryRow, SinkRow } from "../../store/sinks.ts";

/** The pause after each failed attempt: about three days in all. */
const BACK_OFF_SECONDS = [1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
/** Standard Webhooks' way for a receiver to unsubscribe, and Slack's for an archived channel. */
const GONE = 410;

const TOO_MANY_REQUESTS = 429;
const UNAVAILABLE = 503;
/** In milliseconds. `unstated` is for a 429 that names no wait. */
const WAIT = { least: 1000, unstated: 5000, most: 86_400_000 };

const NO_ANSWER = { status: null, retryAfterMs: undefined };

/** The receiver asked the whole sink to wait, which counts as no attempt. */
interface Wait {
  heldUntil: number;
  error: string;
}

interface Refusal extends Pick<SinkDeliveryRow, "status" | "attempts" | "dueAt"> {
  error: string;
  /** The sink is to be disabled. */
  gone: boolean;
}

/** `failures` counts the attempts before this one. */
export function setbackOf(fault: unknown, sink: SinkRow, failures: number): Wait | Refusal {
  const { status, retryAfterMs: asked } = fault instanceof OutboundError ? fault : NO_ANSWER;
  const wait = clamp(asked ?? WAIT.unstated, WAIT.least, WAIT.most);
  const error = describeFault(fault, sink);
  if (status === TOO_MANY_REQUESTS || (status === UNAVAILABLE && asked !== undefined)) {
    const heldUntil = Math.ceil(Date.now() + wait);
    return { heldUntil, error: `${error} Waiting ${Math.ceil(wait / 1000)} s.` };
  }
  const pause = BACK_OFF_SECONDS[failures];
  // Spread out, so that what failed together does not come back together.
  const backOff = Math.round((pause ?? 0) * (1000 + Math.random() * 200));
  const gone = status === GONE;
  return {
    status: pause === undefined ? "Failed" : "Pending",
    attempts: failures + 1,
    dueAt: Date.now() + Math.max(backOff, asked === undefined ? 0 : wait),
    error: error + (gone ? " The sink has been disabled." : ""),
    gone,
  };
}

function describeFault(error: unknown, sink: SinkRow): string {
  if (error instanceof OutboundError || error instanceof AssayError) return error.message;
  logError("sending_failed", error, { sink: sink.name });
  return "Sending failed inside Assay or its storage. See the server's log.";
}
