/** Wilson's interval is widened wherever it would miss the true share more often than this. */
const MOST_MISSES = 0.07;
/** With more than this many of the rarer outcome, Wilson's interval needs no widening. */
const PLENTY = 200;

/** The chance that a count of `n` trials lies as far from n × `share` as `count` does, or further. */
function asFarOut(count: number, n: number, share: number): number {
  const gap = Math.abs(count - n * share) - 1e-9;
  let [chance, nearer] = [(1 - share) ** n, 0];
  for (let k = 0; k <= n && k < n * share + gap; k++) {
    if (k > n * share - gap) nearer += chance;
    chance *= ((n - k) / (k + 1)) * (share / (1 - share));
  }
  return 1 - nearer;
}

/**
 * How far past `end`, an end of Wilson's interval for `count` of `n`, the exact binomial test still
 * accepts a share. Counts are discrete, so Wilson's interval alone covers as little as 84%.
 */
export function coverageGap(count: number, n: number, end: number): number {
  if (count > n / 2) return coverageGap(n - count, n, 1 - end);
  if (count > PLENTY || end <= 0 || end >= 1) return 0;
  const isLow = end < count / n;
  // The chance falls as the share moves outwards, except for a rise up to `tie`, the share at which
  // a count on the opposite side is exactly as far out.
  const tie = (isLow ? Math.floor : Math.ceil)(2 * n * end) / (2 * n);
  const missed = [tie, end].find(
    (share) => share > 0 && share < 1 && asFarOut(count, n, share) > MOST_MISSES,
  );
  if (missed === undefined) return 0;
  let [accepted, refused] = [missed, isLow ? 0 : Math.min(1, 2 * end)];
  for (let step = 0; step < 24; step++) {
    const middle = (accepted + refused) / 2;
    if (asFarOut(count, n, middle) > 0.05) accepted = middle;
    else refused = middle;
  }
  return Math.abs(refused - end);
}
