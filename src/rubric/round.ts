/** Six decimals. Applied to every reported number and to both sides of every comparison. */
export function round(x: number): number {
  return Math.round((x + Number.EPSILON) * 1e6) / 1e6;
}
