import { AssayError } from "../core/errors.ts";
import { didYouMean } from "../core/shapes.ts";
import { numberFrom } from "../core/values.ts";
import type { LevelsScale, NumericScale, Scale } from "./schema.ts";

interface Given {
  level?: string | null;
  value?: number | null;
}

type ScalePoint = { level: string; value?: never } | { value: number; level?: never };

const STEP_TOLERANCE = 1e-8;
// Distances that differ by less than this are a tie, blurred by floating-point error.
const TIE_TOLERANCE = 1e-9;

// Every bad answer or anchor repeats the list of labels, so a long list is left out.
const LONGEST_LIST_OF_LABELS = 200;

function levelProblem({ levels }: LevelsScale, level: Given["level"]): string | undefined {
  if (levels.some(({ label }) => label === level)) return undefined;
  const length = levels.reduce((total, { label }) => total + label.length, 0);
  if (length > LONGEST_LIST_OF_LABELS) {
    return `This scale takes the exact label of one of its ${levels.length} levels.`;
  }
  const labels = levels.map(({ label }) => label);
  const choices = labels.map((label) => JSON.stringify(label)).join(", ");
  if (level == null) return `This scale takes a level, one of ${choices}.`;
  return `This is not one of the levels ${choices}.${didYouMean(level, labels)}`;
}

function valueProblem({ min, max, step }: NumericScale, value: Given["value"]): string | undefined {
  if (value == null) return `This scale takes a number from ${min} to ${max}.`;
  if (!(value >= min && value <= max)) return `${value} is outside the scale, ${min} to ${max}.`;
  if (step === undefined) return undefined;
  const steps = (value - min) / step;
  if (Math.abs(steps - Math.round(steps)) <= STEP_TOLERANCE) return undefined;
  return `${value} is not on the scale, which goes from ${min} in steps of ${step}.`;
}

/** Why the answer is off the scale, or nothing when it is on it. */
export function offScale(scale: Scale, answer: Given): string | undefined {
  return scale.type === "levels"
    ? levelProblem(scale, answer.level)
    : valueProblem(scale, answer.value);
}

export function isOnScale(scale: Scale, answer: Given): boolean {
  return offScale(scale, answer) === undefined;
}

/** An answer's score from 0 to 1, unrounded. An answer off the scale is refused, never clamped. */
export function scoreAnswer(scale: Scale, answer: Given): number {
  const message = offScale(scale, answer);
  if (message) throw new AssayError(400, { code: "answer_refused", message });
  if (scale.type === "levels") {
    return scale.levels.find(({ label }) => label === answer.level)?.value as number;
  }
  const share = ((answer.value as number) - scale.min) / (scale.max - scale.min);
  return scale.higherIsBetter === false ? 1 - share : share;
}

/** What an anchor's name or a rule's outcome stands for: a label, or a number on a numeric scale. */
export function pointNamed(scale: Scale, name: string | number): Given {
  return scale.type === "levels" ? { level: String(name) } : { value: numberFrom(name) };
}

/** The nearest value in range and on a step. A tie goes to the one that scores lower. */
export function clampValue(scale: NumericScale, value: number): number {
  const { min, max, step } = scale;
  const inRange = (x: number): number => Math.min(max, Math.max(min, x));
  if (step === undefined) return inRange(value);
  const steps = (inRange(value) - min) / step;
  const nearest =
    scale.higherIsBetter === false
      ? Math.floor(steps + 0.5 + TIE_TOLERANCE)
      : Math.ceil(steps - 0.5 - TIE_TOLERANCE);
  const last = Math.floor((max - min) / step + STEP_TOLERANCE);
  const exact = inRange(min + Math.min(nearest, last) * step);
  const tidy = Number(exact.toFixed(12)) + 0; // 0.3 for 0.30000000000000004, and 0 for -0
  return isOnScale(scale, { value: tidy }) ? tidy : exact;
}

/** The level or step nearest to a score. A tie goes to the lower score. */
export function nearestAnswer(scale: Scale, score: number): ScalePoint {
  if (scale.type === "numeric") {
    const share = scale.higherIsBetter === false ? 1 - score : score;
    return { value: clampValue(scale, scale.min * (1 - share) + scale.max * share) };
  }
  const nearest = [...scale.levels]
    .sort((a, b) => a.value - b.value)
    .reduce((best, level) =>
      Math.abs(level.value - score) < Math.abs(best.value - score) - TIE_TOLERANCE ? level : best,
    );
  return { level: nearest.label };
}

export function worstAnswer(scale: Scale): ScalePoint {
  return nearestAnswer(scale, 0);
}
