import { scoreAnswer } from "../../rubric/scale.ts";
import type { NotApplicablePolicy, Rubric, Scale } from "../../rubric/schema.ts";
import { type Leaf, nodes } from "../../rubric/tree.ts";
import type { EvaluatorInput } from "../contract.ts";

// Absent fields are null rather than left out, or Mustache would take them from an outer section.

export type PromptContext = Pick<EvaluatorInput, "version" | "subject" | "settings">;

/** What every template knows. */
export interface SharedData {
  rubric: RubricData;
  mode: string;
  subject: PromptContext["subject"];
  /** Whether any leaf of this call may be marked not applicable. */
  anyMayNotApply: boolean;
  /** Whether this call asks about more than one leaf. */
  manyCriteria: boolean;
}

interface RubricData {
  instructions: string | null;
  notApplicablePolicy: NotApplicablePolicy;
  passThreshold: number | null;
}

export interface LevelData {
  label: string;
  value: number | null;
  anchor: string | null;
}

export interface CriterionData {
  key: string;
  name: string;
  /** The name, unless it only repeats the key. */
  title: string | null;
  /** The name of the group that holds the leaf. */
  group: string | null;
  description: string | null;
  hints: string[];
  isGate: boolean;
  rationaleRequired: boolean;
  evidenceRequired: boolean;
  notApplicablePolicy: NotApplicablePolicy;
  mayNotApply: boolean;
  scale: ScaleData;
  /** Lowest score first. On a numeric scale, the numbers that have an anchor. */
  levels: LevelData[];
}

type ScaleData = Record<"min" | "max" | "step" | "worst" | "best", number | null> & {
  type: Scale["type"];
  isNumeric: boolean;
  higherIsBetter: boolean;
};

export function sharedData(context: PromptContext, leaves: readonly Leaf[]): SharedData {
  return {
    rubric: rubricData(context.version),
    mode: context.settings.mode ?? "SinglePass",
    subject: context.subject,
    anyMayNotApply: leaves.some((leaf) => leaf.notApplicablePolicy !== "NotAllowed"),
    manyCriteria: leaves.length > 1,
  };
}

function rubricData(version: Rubric): RubricData {
  return {
    instructions: version.instructions?.trim() || null,
    notApplicablePolicy: version.notApplicablePolicy ?? "ExcludeAndRedistribute",
    passThreshold: version.passThreshold ?? null,
  };
}

/** What templates know of each leaf. */
export function criteriaData(version: Rubric, leaves: readonly Leaf[]): CriterionData[] {
  const groups = new Map(
    nodes(version.criteria).flatMap(({ name, criteria = [] }) =>
      criteria.map((child) => [child.key, name] as const),
    ),
  );
  return leaves.map((leaf) => ({
    key: leaf.key,
    name: leaf.name,
    title: leaf.name.toLowerCase() === leaf.key.toLowerCase() ? null : leaf.name,
    group: groups.get(leaf.key) ?? null,
    description: leaf.description?.trim() || null,
    hints: [leaf.hints ?? []].flat(),
    isGate: leaf.gate !== undefined,
    rationaleRequired: leaf.rationaleRequired ?? false,
    evidenceRequired: leaf.evidenceRequired ?? false,
    notApplicablePolicy: leaf.notApplicablePolicy,
    mayNotApply: leaf.notApplicablePolicy !== "NotAllowed",
    scale: scaleData(leaf.scale),
    levels: levelsData(leaf),
  }));
}

export function scaleData(scale: Scale): ScaleData {
  if (scale.type === "levels") {
    const unset = { min: null, max: null, step: null, worst: null, best: null };
    return { type: scale.type, isNumeric: false, higherIsBetter: true, ...unset };
  }
  const { type, min, max, step = null, higherIsBetter = true } = scale;
  const [worst, best] = higherIsBetter ? [min, max] : [max, min];
  return { type, isNumeric: true, higherIsBetter, min, max, step, worst, best };
}

export function levelsData({ scale, anchors = {} }: Leaf): LevelData[] {
  const texts = new Map(Object.entries(anchors));
  const levels =
    scale.type === "levels"
      ? scale.levels
      : [...texts.keys()].map((label) => ({
          label,
          value: scoreAnswer(scale, { value: Number(label) }),
        }));
  return levels
    .map(({ label, value }) => ({ label, value, anchor: texts.get(label)?.trim() || null }))
    .sort((a, b) => (a.value ?? 0) - (b.value ?? 0));
}
