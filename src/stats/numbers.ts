import { bisect, probit } from "simple-statistics";
import { round as roundScore } from "../rubric/round.ts";

/** Rounds as scores are rounded. Figures can be negative, and adding 0 turns −0 into 0. */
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

const EXPANSION_IS_PRECISE_FROM = 40;

/** P(|T| ≤ √df · tan(angle)), which is a finite series for whole degrees of freedom. */
function centralMass(angle: number, df: number): number {
  const odd = df % 2 === 1;
  let term = odd ? Math.cos(angle) : 1;
  let series = 0;
  for (let k = odd ? 3 : 2; k <= df; k += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (k - 1)) / k;
  }
  const mass = Math.sin(angle) * series;
  return odd ? (2 / Math.PI) * (angle + mass) : mass;
}

/** Student's t quantile for p ≥ 0.5. Degrees of freedom round down, which errs on the wide side. */
export function tQuantile(p: number, degreesOfFreedom: number): number {
  const df = Math.max(1, Math.floor(degreesOfFreedom + 1e-9));
  if (df < EXPANSION_IS_PRECISE_FROM) {
    const excess = (angle: number): number => centralMass(angle, df) - (2 * p - 1);
    return Math.sqrt(df) * Math.tan(bisect(excess, 0, Math.PI / 2, 100, 1e-11));
  }
  const z = probit(p);
  return (
    z +
    (z ** 3 + z) / (4 * df) +
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * df ** 2) +
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / (384 * df ** 3)
  );
}
