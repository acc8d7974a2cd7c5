import { type Figure, type Interval, PSEUDO_COUNT, spanning, Z95 } from "./intervals.ts";
import { clamp, round, varies } from "./numbers.ts";
import { addTo, effectiveSize, evenMass, missedWeight } from "./weights.ts";

type Values = readonly number[];

/** Each value's place among the distinct values, from 0. */
export function denseRanks(values: Values): number[] {
  const distinct = Float64Array.from(values)
    .sort()
    .filter((value, i, all) => value !== all[i - 1]);
  return values.map((value) => {
    let [low, high] = [0, distinct.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((distinct[middle] ?? 0) < value) low = middle + 1;
      else high = middle;
    }
    return low;
  });
}

/** A coefficient, and its derivative with respect to the share of weight at each pair. */
interface Fit {
  r: number;
  influence: Float64Array;
}

/** Ranks the pairs once, and gives a function that fits them under any weights that add up to 1. */
type Method = (x: Values, y: Values) => (shares: Float64Array) => Fit;

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] ?? 0) * (b[i] ?? 0);
  return sum;
}

function each(length: number, value: (index: number) => number): Float64Array {
  const values = new Float64Array(length);
  for (let i = 0; i < length; i++) values[i] = value(i);
  return values;
}

/**
 * Each of the three coefficients is a mean product over the root of two mean squares. `order` is
 * how many pairs go into one product: 2 for Kendall's tau, otherwise 1.
 */
function ratio(parts: Float64Array[], shares: Float64Array, order: number): Fit {
  const [products = shares, xSquares = shares, ySquares = shares] = parts;
  const [ofX, ofY] = [dot(xSquares, shares), dot(ySquares, shares)];
  const scale = Math.sqrt(ofX * ofY);
  const r = clamp(dot(products, shares) / scale, -1);
  const spread = (i: number): number => ((xSquares[i] ?? 0) / ofX + (ySquares[i] ?? 0) / ofY) / 2;
  return {
    r,
    influence: each(shares.length, (i) => order * ((products[i] ?? 0) / scale - r * spread(i))),
  };
}

function linearFit(x: Float64Array, y: Float64Array, shares: Float64Array): Fit {
  const [xMean, yMean] = [dot(x, shares), dot(y, shares)];
  const [u, v] = [
    (i: number): number => (x[i] ?? 0) - xMean,
    (i: number): number => (y[i] ?? 0) - yMean,
  ];
  const { length } = shares;
  const parts = [
    each(length, (i) => u(i) * v(i)),
    each(length, (i) => u(i) ** 2),
    each(length, (i) => v(i) ** 2),
  ];
  return ratio(parts, shares, 1);
}

function shareByRank(ranks: Values, shares: Float64Array): Float64Array {
  const tied = new Float64Array(ranks.length);
  ranks.forEach((rank, i) => {
    tied[rank] = (tied[rank] ?? 0) + (shares[i] ?? 0);
  });
  return tied;
}

function midranks(ranks: Values, shares: Float64Array): Float64Array {
  let through = 0;
  const middles = shareByRank(ranks, shares).map((tied) => {
    through += tied;
    return through - tied / 2;
  });
  return each(ranks.length, (i) => middles[ranks[i] ?? 0] ?? 0);
}

/** For each pair, the weight in earlier `groups` that ranks below it, minus the weight above it. */
function leadOverEarlier(groups: number[][], ranks: Values, shares: Float64Array): Float64Array {
  const [lead, fenwick] = [new Float64Array(ranks.length), new Float64Array(ranks.length + 1)];
  const below = (rank: number): number => {
    let sum = 0;
    for (let at = rank; at > 0; at -= at & -at) sum += fenwick[at] ?? 0;
    return sum;
  };
  let seen = 0;
  for (const group of groups) {
    for (const i of group) lead[i] = below(ranks[i] ?? 0) - (seen - below((ranks[i] ?? 0) + 1));
    for (const i of group) {
      const share = shares[i] ?? 0;
      seen += share;
      for (let at = (ranks[i] ?? 0) + 1; at < fenwick.length; at += at & -at) {
        fenwick[at] = (fenwick[at] ?? 0) + share;
      }
    }
  }
  return lead;
}

const METHODS = {
  pearson: (x, y) => (shares) => linearFit(Float64Array.from(x), Float64Array.from(y), shares),
  spearman: (x, y) => {
    const [xRanks, yRanks] = [denseRanks(x), denseRanks(y)];
    return (shares) => linearFit(midranks(xRanks, shares), midranks(yRanks, shares), shares);
  },
  kendall: (x, y) => {
    const [xRanks, yRanks] = [denseRanks(x), denseRanks(y)];
    const groups = Array.from(new Set(xRanks), (): number[] => []);
    for (const [i, rank] of xRanks.entries()) groups[rank]?.push(i);
    return (shares) => {
      const untied = (ranks: Values): Float64Array => {
        const tied = shareByRank(ranks, shares);
        return each(ranks.length, (i) => 1 - (tied[ranks[i] ?? 0] ?? 0));
      };
      const before = leadOverEarlier(groups, yRanks, shares);
      const after = leadOverEarlier(groups.toReversed(), yRanks, shares);
      const concordance = each(x.length, (i) => (before[i] ?? 0) - (after[i] ?? 0));
      return ratio([concordance, untied(xRanks), untied(yRanks)], shares, 2);
    };
  },
} satisfies Record<string, Method>;
export type Correlation = keyof typeof METHODS;

/** Null with fewer than two values, or when either side is constant. */
function unweighted(kind: Correlation): (x: Values, y: Values) => number | null {
  return (x, y) =>
    varies(x) && varies(y) ? METHODS[kind](x, y)(each(x.length, () => 1 / x.length)).r : null;
}

export const pearson = unweighted("pearson");
export const spearman = unweighted("spearman");
/** Kendall's tau-b in n log n time. */
export const kendall = unweighted("kendall");

/** Variances on Fisher's z scale: Fisher's own, Bonett and Wright's, and Fieller's. */
const Z_VARIANCE = {
  pearson: (_r: number, n: number): number => 1 / (n - 3),
  spearman: (r: number, n: number): number => (1 + r ** 2 / 2) / (n - 3),
  kendall: (_r: number, n: number): number => 0.437 / (n - 4),
};

function fisherInterval(r: number, margin: number): Interval {
  const centre = Math.atanh(r);
  return { low: round(Math.tanh(centre - margin)), high: round(Math.tanh(centre + margin)) };
}

/** Pairs that the sample may have missed: the two worst mistakes, then the two best matches. */
const CORNERS = { x: [0, 1, 0, 1], y: [1, 0, 0, 1] };

/**
 * The correlation of weighted pairs of scores from 0 to 1. Fisher's interval assumes normal scores,
 * but where most subjects pass, a few failures decide the figure. So each end is also computed from
 * the pairs' own influence, with a little weight on the corners that pull that way.
 */
export function correlationFigure(
  kind: Correlation,
  x: Values,
  y: Values,
  weights: Values,
): Figure {
  const n = x.length;
  if (!varies(x) || !varies(y)) return { value: null, n, interval: null };
  const mass = weights.reduce(addTo, evenMass());
  const size = effectiveSize(mass);
  const fit = METHODS[kind](x.concat(CORNERS.x), y.concat(CORNERS.y));
  const missed = missedWeight(mass);
  const padded = (wrong: number, right: number): Interval & { r: number } => {
    const all = weights.concat([wrong, wrong, right, right].map((count) => count * missed));
    const total = mass.weight + 2 * (wrong + right) * missed;
    const shares = each(all.length, (i) => (all[i] ?? 0) / total);
    const { r, influence } = fit(shares);
    const squares = influence.map((pull, i) => pull ** 2 * (weights[i] ?? missed));
    const error = Math.sqrt(dot(squares, shares) / total);
    return { r, ...fisherInterval(r, (Z95 * error) / Math.max(1e-9, 1 - r ** 2)) };
  };
  const { r } = padded(0, 0);
  if (size < 5) return { value: round(r), n, interval: null };
  const usual = fisherInterval(r, Z95 * Math.sqrt(Z_VARIANCE[kind](r, size)));
  const guarded = { low: padded(PSEUDO_COUNT, 0).low, high: padded(0, PSEUDO_COUNT).high };
  return { value: round(r), n, interval: spanning(usual, guarded) };
}
