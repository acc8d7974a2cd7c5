/**
 * Whether a subject's labels are kept for measuring, and never used for tuning. Half are, by their
 * content's digest, so the split is made before anyone has seen a verdict and never moves.
 */
export function isSetAside(digest: string): boolean {
  return Number.parseInt(digest.slice(-1), 16) % 2 === 0;
}
