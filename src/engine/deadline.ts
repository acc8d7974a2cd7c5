import { JudgeFailure } from "../core/errors.ts";

/** A model call ends at the deadline by itself, and is given this long to be recorded. */
const GRACE_MS = 50;

/** Fails at the deadline, whatever the evaluator is waiting for. */
export async function byDeadline<T>(endsAt: number | undefined, judging: Promise<T>): Promise<T> {
  if (endsAt === undefined) return judging;
  const { promise: tooLate, reject } = Promise.withResolvers<never>();
  const message = "Judging had not ended by the deadline. Raise settings.deadlineMs.";
  const fail = (): void => reject(new JudgeFailure("deadline_exceeded", message));
  const timer = setTimeout(fail, Math.max(0, endsAt - Date.now()) + GRACE_MS);
  return Promise.race([judging, tooLate]).finally(() => clearTimeout(timer));
}
