import { sampleCorrelation, sampleRankCorrelation } from "simple-statistics";
import { type Interval, Z95 } from "./intervals.ts";
import { clamp, round, varies } from "./numbers.ts";

/** Like the others here, null under two values or when a side does not vary. */
export function pearson(x: number[], y: number[]): number | null {
  return varies(x) && varies(y) ? clamp(sampleCorrelation(x, y), -1) : null;
}

export function spearman(x: number[], y: number[]): number | null {
  return varies(x) && varies(y) ? clamp(sampleRankCorrelation(x, y), -1) : null;
}

/** Each value's place among the distinct values, from 0. */
export function denseRanks(values: readonly number[]): number[] {
  const distinct = Float64Array.from(new Set(values)).sort();
  const places = new Map(Array.from(distinct, (value, place) => [value, place]));
  return values.map((value) => places.get(value) ?? 0);
}

function tiedPairs(values: Iterable<number>): number {
  let [pairs, run, previous] = [0, 0, Number.NaN];
  for (const value of Float64Array.from(values).sort()) {
    run = value === previous ? run + 1 : 0;
    pairs += run;
    previous = value;
  }
  return pairs;
}

/** Pairs of ranks that are out of order, counted with a Fenwick tree. */
function inversions(ranks: Float64Array): number {
  const tree = new Uint32Array(ranks.length + 1);
  let count = 0;
  ranks.forEach((rank, seen) => {
    count += seen;
    for (let i = rank + 1; i > 0; i -= i & -i) count -= tree[i] ?? 0;
    for (let i = rank + 1; i < tree.length; i += i & -i) tree[i] = (tree[i] ?? 0) + 1;
  });
  return count;
}

/** Kendall's tau-b in n log n time. */
export function kendall(x: number[], y: number[]): number | null {
  if (!varies(x) || !varies(y)) return null;
  const n = x.length;
  const [xRanks, yRanks] = [denseRanks(x), denseRanks(y)];
  const joint = Float64Array.from(xRanks, (rank, i) => rank * n + (yRanks[i] ?? 0)).sort();
  const discordant = inversions(joint.map((both) => both % n));
  const pairs = (n * (n - 1)) / 2;
  const [xTies, yTies] = [tiedPairs(xRanks), tiedPairs(yRanks)];
  const untied = pairs - xTies - yTies + tiedPairs(joint);
  return clamp((untied - 2 * discordant) / Math.sqrt((pairs - xTies) * (pairs - yTies)), -1);
}

/** Variances on Fisher's z scale: Fisher's own, Bonett and Wright's, and Fieller's. */
const Z_VARIANCE = {
  pearson: (_r: number, n: number): number => 1 / (n - 3),
  spearman: (r: number, n: number): number => (1 + r ** 2 / 2) / (n - 3),
  kendall: (_r: number, n: number): number => 0.437 / (n - 4),
};

export function correlationInterval(
  kind: keyof typeof Z_VARIANCE,
  r: number | null,
  n: number,
): Interval | null {
  if (r === null || n < 5) return null;
  const margin = Z95 * Math.sqrt(Z_VARIANCE[kind](r, n));
  // A perfect correlation is infinite on this scale, and would claim certainty from five points.
  const centre = Math.atanh(Math.abs(round(r)) === 1 ? r * (1 - 1 / n) : r);
  return {
    low: round(Math.min(r, Math.tanh(centre - margin))),
    high: round(Math.max(r, Math.tanh(centre + margin))),
  };
}
