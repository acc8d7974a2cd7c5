import type { Paused } from "../api/models.ts";

// Phrases for a terminal, a page or an alert.

/** "1 row", "1,200 rows". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? noun : plural}`;
}

/** "a, b and 3 more", with at most `shown` names. */
export function someOf(names: readonly string[], shown: number): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** The first `most` characters, with "…" after them if there were more. */
export function shortened(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most).join("")}…` : text;
}

/** Keeps both ends of a long text, since a request is at one and its output at the other. */
export function clipped(text: string | null | undefined, most: number): string {
  const whole = text ?? "";
  if (whole.length <= most) return whole;
  return `${whole.slice(0, most / 2)} […] ${whole.slice(-most / 2)}`.toWellFormed();
}

/** 0.125 is "12.5%". */
export function percentage(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** Words that follow a model's name, on the pages and on the command line. */
export const PAUSE_REASONS: Record<Paused["reason"], string> = {
  Down: "is down",
  RateLimited: "is at its rate limit",
  KeyRefused: "refuses the key or the account",
};

/** Said of labels marked as random too, where the rubric has judged nothing to draw them from. */
export const NO_RANDOM_LABELS =
  "None of these labels is a random draw from what the rubric has judged, so the figures describe their subjects alone.";
