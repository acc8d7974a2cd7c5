import { logError } from "../../core/log.ts";
import { retry } from "../../core/retry.ts";
import { sleep } from "../../core/values.ts";
import type { ModelLimiters, Permit } from "../../models/routing.ts";
import type { ModelLimiter } from "./limiter.ts";
import type { Admission, Ticket } from "./queue.ts";
import { LEASE_MS } from "./usage.ts";

type LimiterStub = Pick<ModelLimiter, "enter" | "renew" | "leave" | "spentToday">;

const RENEW_EVERY_MS = LEASE_MS / 4;
/** How long a failing limiter is tried. Background work can wait, but a caller should be told. */
const RETRY_FOR_MS = { urgent: 3000, background: 600_000 };

function keepTrying<T>(request: () => Promise<T>, maxRetryTime: number): Promise<T> {
  return retry(request, { retries: Infinity, maxRetryTime, minTimeout: 50, maxTimeout: 5000 });
}

/** `limiterOf` is asked for every request, since a stub that has thrown stays broken. */
export function limiterClient(
  limiterOf: (model: string) => LimiterStub,
  waitUntil: (work: Promise<unknown>) => void,
): ModelLimiters {
  function hold(model: string, id: string): Permit {
    const report = (error: unknown): void => logError("limiter_failed", error, { model });
    const renewal = setInterval(() => limiterOf(model).renew(id).catch(report), RENEW_EVERY_MS);
    return {
      leave(cost, afterMs) {
        clearInterval(renewal);
        // Not awaited: the reply has been paid for, and a permit that is not given back expires.
        const giveBack = (): Promise<void> =>
          keepTrying(() => limiterOf(model).leave(id, cost), LEASE_MS);
        waitUntil((afterMs ? sleep(afterMs).then(giveBack) : giveBack()).catch(report));
      },
    };
  }

  return {
    async enter(model, request) {
      const ticket: Ticket = { ...request, id: crypto.randomUUID(), since: Date.now() };
      const retryForMs = RETRY_FOR_MS[request.background ? "background" : "urgent"];
      let admission: Admission = "askAgain";
      try {
        while (admission === "askAgain") {
          if (Date.now() >= (request.endsAt ?? Infinity)) return "tooLate";
          admission = await keepTrying(() => limiterOf(model).enter(ticket), retryForMs);
        }
      } catch (error) {
        logError("limiter_failed", error, { model });
        return "unreachable";
      }
      return admission === "admitted" ? hold(model, ticket.id) : admission;
    },
    spentToday: (model) => keepTrying(() => limiterOf(model).spentToday(), RETRY_FOR_MS.urgent),
  };
}
