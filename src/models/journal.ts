import { byteLength } from "../core/values.ts";
import type { Outcome } from "./ask.ts";
import type { Journal } from "./routing.ts";

/** A Durable Object's row holds 2 MB, label included. */
const ENTRY_BYTES = 1_900_000;

const fits = (entry: string): boolean =>
  entry.length * 3 <= ENTRY_BYTES || byteLength(entry) <= ENTRY_BYTES;

/** Gives the recorded outcome of a call, or makes the call and records it. */
export async function journalled<Reply>(
  journal: Journal | undefined,
  label: string,
  make: () => Promise<Outcome<Reply>>,
): Promise<Outcome<Reply>> {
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

function withoutResponses<Reply>(outcome: Outcome<Reply>): Outcome<Reply> {
  const response = "Too large to keep across a restart.";
  return { ...outcome, attempts: outcome.attempts.map((attempt) => ({ ...attempt, response })) };
}
