import type { LabelledScore } from "../../src/stats/confusion.ts";
import { clamp } from "../../src/stats/numbers.ts";
import type { Random } from "../../src/stats/random.ts";

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function percentTrue(outcomes: readonly boolean[]): string {
  return `${((100 * outcomes.filter(Boolean).length) / outcomes.length).toFixed(1)}%`;
}

/** A score on a scale of `steps` steps whose expectation is `quality`. Fewer steps, more noise. */
export function noisyScore(quality: number, steps: number, random: Random): number {
  let met = 0;
  for (let step = 0; step < steps; step++) if (random() < quality) met++;
  return met / steps;
}

/** Five-level labels, with a lenient judge that follows them loosely. */
export function syntheticSamples(count: number, random: Random): LabelledScore[] {
  return times(count, () => {
    const quality = random();
    return {
      expected: noisyScore(quality, 4, random),
      actual: clamp(quality + 0.15 + (random() - 0.5) * 0.5),
    };
  });
}
