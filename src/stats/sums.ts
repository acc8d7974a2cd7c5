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
  /** Set when the clusters are pools of subjects: about how many subjects they are worth. */
  subjects?: number;
}

/** How many pools a long history's subjects are hashed into. */
export const POOLS = 64;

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

export interface Cluster {
  size: number;
  total: number;
}

/** Each cluster is the repeats of one subject. */
export function subjectSums(clusters: Iterable<Cluster>): Sums {
  const sums = { ...NO_SUMS };
  for (const { total, size } of clusters) if (size > 0) addCluster(sums, total, size);
  return sums;
}

/** Each inner list holds the repeats of one subject. */
export function clusteredSums(clusters: Iterable<readonly number[]>): Sums {
  return subjectSums(
    Array.from(clusters, (values) => ({ size: values.length, total: sumSimple(values) })),
  );
}

/**
 * Sums over pools, into which subjects fall by their digest. A subject's repeats share a pool, so
 * pools are independent clusters; and unlike subjects, a fixed few can be added up across days.
 */
export function pooledSums(pools: Iterable<Cluster>): Sums {
  const sums = subjectSums(pools);
  const { n, sizeSquares } = sums;
  // Pools are as uneven as their subjects' repeats make them, which estimates the sum of size².
  const repeats = (sizeSquares - n ** 2 / POOLS) / (1 - 1 / POOLS);
  return n === 0 ? sums : { ...sums, subjects: n ** 2 / Math.max(n, repeats) };
}

/** The cluster-robust variance of the mean; the usual s²/n when nothing repeats. */
export function varianceOfMean(sums: Sums): number {
  const { n, sum, clusters, totalSquares, totalsBySize, sizeSquares } = sums;
  if (clusters < 2) return 0;
  const mean = sum / n;
  const spread = totalSquares - 2 * mean * totalsBySize + mean * mean * sizeSquares;
  // What is left when equal scores cancel is rounding error, not spread.
  if (spread <= 1e-13 * totalSquares) return 0;
  return ((clusters / (clusters - 1)) * spread) / (n * n);
}

/** How many independent subjects the scores are worth if repeats tell nothing new. */
export function effectiveSubjects({ n, sizeSquares, subjects }: Sums): number {
  return subjects ?? (n * n) / sizeSquares;
}
