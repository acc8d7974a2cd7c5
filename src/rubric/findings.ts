import type { Problem } from "../core/errors.ts";
import { formatPath } from "../core/shapes.ts";

export type Path = readonly (string | number)[];

/** Sums and products of numbers up to this size stay finite. */
const LARGEST_NUMBER = 1e100;

/** Suggesting a near name costs a pass over the rubric, so only the first problems get one. */
export const PROBLEMS_WITH_SUGGESTIONS = 20;

/** Collects what validation finds: problems stop publishing, warnings do not. */
export class Findings {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];

  refuse(path: Path, message: string): void {
    this.problems.push({ path: formatPath(path), message });
  }

  warn(path: Path, message: string): void {
    this.warnings.push({ path: formatPath(path), message });
  }

  requireFraction(path: Path, value: number | undefined): void {
    if (value === undefined || (value >= 0 && value <= 1)) return;
    const hint = value > 1 && value <= 100 ? ` For ${value}%, write ${value / 100}.` : "";
    this.refuse(path, `Must be from 0 to 1, but is ${value}.${hint}`);
  }

  requireComputable(path: Path, value: number): void {
    if (Math.abs(value) <= LARGEST_NUMBER) return;
    this.refuse(path, `Too large to compute with. Keep it within ${LARGEST_NUMBER}.`);
  }

  requireRange(path: Path, { min, max }: { min: number; max: number }): void {
    if (min >= max) this.refuse([...path, "max"], `max (${max}) must be above min (${min}).`);
    this.requireComputable([...path, "min"], min);
    this.requireComputable([...path, "max"], max);
  }

  requireDistinctLabels(path: Path, items: readonly { label: string }[]): void {
    const seen = new Set<string>();
    for (const [index, { label }] of items.entries()) {
      const at = [...path, index, "label"];
      if (label.trim() === "") this.refuse(at, "The label is empty.");
      else if (seen.has(label)) this.refuse(at, `The label "${label}" is repeated.`);
      seen.add(label);
    }
  }
}
