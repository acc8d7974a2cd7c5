/** Uniform on [0, 1), like `Math.random`; simple-statistics' `shuffle` and `sample` take one. */
export type Random = () => number;

/** The same seed gives the same numbers everywhere. Not for secrets. */
export function seededRandom(seed: number | string): Random {
  let state = 0x811c9dc5;
  for (const character of String(seed)) {
    state = Math.imul(state ^ (character.codePointAt(0) ?? 0), 0x01000193);
  }
  // SplitMix32: a counter, scrambled.
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

/**
 * Whether a subject's labels are kept for measuring, and never used for tuning. Half are, by their
 * content's digest, so the split is made before anyone has seen a verdict and never moves.
 */
export function isSetAside(digest: string): boolean {
  return Number.parseInt(digest.slice(-1), 16) % 2 === 0;
}
