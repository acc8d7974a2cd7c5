import { round as roundScore } from "../rubric/round.ts";

/** As scores are rounded. Figures can be negative, and adding 0 turns −0 into 0. */
export function round(value: number): number {
  return roundScore(value) + 0;
}

export function clamp(value: number, low = 0, high = 1): number {
  return Math.min(high, Math.max(low, value));
}

/** Whether a score passes. 0.7 − 0.1 reaches 0.6, though as doubles it falls short. */
export function reaches(score: number, threshold: number): boolean {
  return round(score) >= round(threshold);
}

export function varies(values: readonly number[]): boolean {
  return values.some((value) => Math.abs(value - (values[0] ?? value)) > 1e-12);
}
