import { median } from "simple-statistics";

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Takes `rounds` figures from each entrant, in turns that start one entrant later every round, so
 * that a slow spell of the machine falls on all alike.
 */
export async function interleaved<Name extends string, Entrant>(
  entrants: Record<Name, Entrant>,
  rounds: number,
  measure: (entrant: Entrant) => Promise<number>,
): Promise<Record<Name, number[]>> {
  const names = Object.keys(entrants) as Name[];
  const figures = {} as Record<Name, number[]>;
  for (const name of names) figures[name] = [];
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)]) {
      figures[name].push(await measure(entrants[name]));
    }
  }
  return figures;
}

export function ratio(figures: number[], baseline: number[]): number {
  return median(figures) / median(baseline);
}
