import { sumSimple } from "simple-statistics";

/**
 * All that an interval needs to know of some scores, in a form that SQL can compute. Repeats of one
 * subject are one cluster; with `total` and `size` for a cluster's sum and count, the last three
 * fields add up total², total × size and size² over the clusters.
 */
export interface Sums {
  n: number;
  sum: number;
  clusters: number;
  totalSquares: number;
  totalsBySize: number;
  sizeSquares: number;
}

export const NO_SUMS: Readonly<Sums> = {
  n: 0,
  sum: 0,
  clusters: 0,
  totalSquares: 0,
  totalsBySize: 0,
  sizeSquares: 0,
};

function addCluster(sums: Sums, total: number, size: number): Sums {
  sums.n += size;
  sums.sum += total;
  sums.clusters += 1;
  sums.totalSquares += total * total;
  sums.totalsBySize += total * size;
  sums.sizeSquares += size * size;
  return sums;
}

/** Each value is a subject of its own. */
export function sumsOf(values: readonly number[]): Sums {
  return values.reduce((sums, value) => addCluster(sums, value, 1), { ...NO_SUMS });
}

/** Each inner list holds the repeats of one subject. */
export function clusteredSums(clusters: Iterable<readonly number[]>): Sums {
  const sums = { ...NO_SUMS };
  for (const values of clusters) {
    if (values.length > 0) addCluster(sums, sumSimple(values), values.length);
  }
  return sums;
}

/** The two sets of scores must share no cluster. */
export function addSums(a: Sums, b: Sums): Sums {
  return {
    n: a.n + b.n,
    sum: a.sum + b.sum,
    clusters: a.clusters + b.clusters,
    totalSquares: a.totalSquares + b.totalSquares,
    totalsBySize: a.totalsBySize + b.totalsBySize,
    sizeSquares: a.sizeSquares + b.sizeSquares,
  };
}

/** The sums of `n` independent trials, each a 1 or a 0. */
export function sumsOfHits(hits: number, n: number): Sums {
  return { n, sum: hits, clusters: n, totalSquares: hits, totalsBySize: hits, sizeSquares: n };
}

/** The cluster-robust variance of the mean; the usual s²/n when nothing repeats. */
export function varianceOfMean(sums: Sums): number {
  const { n, sum, clusters, totalSquares, totalsBySize, sizeSquares } = sums;
  if (clusters < 2) return 0;
  const mean = sum / n;
  const spread = totalSquares - 2 * mean * totalsBySize + mean * mean * sizeSquares;
  // Equal scores cancel out, and leave only rounding error.
  if (spread <= 1e-11 * totalSquares) return 0;
  return ((clusters / (clusters - 1)) * spread) / (n * n);
}

/** How many independent subjects the scores are worth if repeats tell nothing new. */
export function effectiveSubjects({ n, sizeSquares }: Sums): number {
  return (n * n) / sizeSquares;
}
