import { type Interval, Z95 } from "./intervals.ts";
import { clamp, round, varies } from "./numbers.ts";

type Values = readonly number[];

const ones = ({ length }: Values): number[] => Array<number>(length).fill(1);

function weightedSum(weights: Values, term: (index: number) => number): number {
  return weights.reduce((sum, weight, index) => sum + weight * term(index), 0);
}

function standardised(values: Values, weights: Values): number[] {
  const total = weightedSum(weights, () => 1);
  const mean = weightedSum(weights, (i) => values[i] ?? 0) / total;
  const deviation = Math.sqrt(weightedSum(weights, (i) => ((values[i] ?? 0) - mean) ** 2));
  return values.map((value) => (value - mean) / deviation);
}

/** Like the others here, null under two values or when a side does not vary. */
export function pearson(x: Values, y: Values, weights: Values = ones(x)): number | null {
  if (!varies(x) || !varies(y)) return null;
  const [u, v] = [standardised(x, weights), standardised(y, weights)];
  return clamp(
    weightedSum(weights, (i) => (u[i] ?? 0) * (v[i] ?? 0)),
    -1,
  );
}

/** Each value's place among the distinct values, from 0. */
export function denseRanks(values: Values): number[] {
  const distinct = Float64Array.from(new Set(values)).sort();
  const places = new Map(Array.from(distinct, (value, place) => [value, place]));
  return values.map((value) => places.get(value) ?? 0);
}

function weightByRank(ranks: Values, weights: Values): Float64Array {
  const tied = new Float64Array(ranks.length);
  ranks.forEach((rank, i) => {
    tied[rank] = (tied[rank] ?? 0) + (weights[i] ?? 0);
  });
  return tied;
}

function midranks(values: Values, weights: Values): number[] {
  const ranks = denseRanks(values);
  let through = 0;
  const middles = weightByRank(ranks, weights).map((tied) => {
    through += tied;
    return through - tied / 2;
  });
  return ranks.map((rank) => (middles[rank] ?? 0) / through);
}

export function spearman(x: Values, y: Values, weights: Values = ones(x)): number | null {
  return varies(x) && varies(y)
    ? pearson(midranks(x, weights), midranks(y, weights), weights)
    : null;
}

/** Kendall's tau-b in n log n time. */
export function kendall(x: Values, y: Values, weights: Values = ones(x)): number | null {
  if (!varies(x) || !varies(y)) return null;
  const [xRanks, yRanks] = [denseRanks(x), denseRanks(y)];
  const tree = new Float64Array(x.length + 1);
  const upTo = (rank: number): number => {
    let sum = 0;
    for (let i = rank; i > 0; i -= i & -i) sum += tree[i] ?? 0;
    return sum;
  };
  let [seen, net] = [0, 0];
  const groups = [...Map.groupBy(xRanks.keys(), (i) => xRanks[i] ?? 0)].sort(([a], [b]) => a - b);
  for (const [, group] of groups) {
    for (const i of group)
      net += (weights[i] ?? 0) * (upTo(yRanks[i] ?? 0) + upTo((yRanks[i] ?? 0) + 1) - seen);
    for (const i of group) {
      seen += weights[i] ?? 0;
      for (let at = (yRanks[i] ?? 0) + 1; at < tree.length; at += at & -at)
        tree[at] = (tree[at] ?? 0) + (weights[i] ?? 0);
    }
  }
  const untied = (ranks: Values): number =>
    weightByRank(ranks, weights).reduce((sum, tied) => sum + tied * (seen - tied), 0);
  return clamp((2 * net) / Math.sqrt(untied(xRanks) * untied(yRanks)), -1);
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
