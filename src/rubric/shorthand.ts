import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { defined, isRecord } from "../core/values.ts";
import { Requires, type Rubric } from "./schema.ts";
import { Settings } from "./settings.ts";

export const FlatCriterion = strict({
  id: z.string(),
  description: z.string(),
  weight: z.number().optional().describe("Default 1."),
  passScore: z.number().optional().describe("Default 0.6."),
});

export const FlatRubric = strict({
  id: z.string().optional().describe("The rubric's key. Default: a slug of the name."),
  name: z.string(),
  instructions: z.string().optional(),
  requires: Requires.optional(),
  criteria: z.array(FlatCriterion).min(1, "A rubric needs at least one criterion."),
  scaleMax: z.number().positive("scaleMax must be above 0.").optional().describe("Default 5."),
  passThreshold: z.number().optional().describe("Default 0.6."),
  judgeModelOverride: strict({ model: Settings.shape.model, tier: Settings.shape.tier }).optional(),
  evaluator: z.string().optional(),
  settings: Settings.optional(),
}).meta({ id: "FlatRubric" });
export type FlatRubric = z.infer<typeof FlatRubric>;

const SCALE = "score";

/** Which form the author meant, decided before parsing so that problems are in that form's terms. */
export function isShorthand(input: Record<string, unknown>): boolean {
  if (input.scales != null) return false;
  const criteria = Array.isArray(input.criteria) ? input.criteria.filter(isRecord) : [];
  if (criteria.some((node) => "id" in node)) return true;
  return !criteria.some((node) => "key" in node || "scale" in node || "criteria" in node);
}

export function expandShorthand(flat: FlatRubric): Rubric {
  return defined<Rubric>({
    key: flat.id,
    name: flat.name,
    instructions: flat.instructions,
    requires: flat.requires,
    passThreshold: flat.passThreshold ?? 0.6,
    notApplicablePolicy: "NotAllowed",
    scales: { [SCALE]: { type: "numeric", min: 0, max: flat.scaleMax ?? 5 } },
    criteria: flat.criteria.map(({ id, description, weight = 1, passScore = 0.6 }) => ({
      key: id,
      name: id,
      description,
      weight,
      passScore,
      scale: SCALE,
    })),
    evaluator: flat.evaluator,
    settings: { onBadAnswer: "lenient", ...flat.settings, ...flat.judgeModelOverride },
  });
}

/** Turns a path into the expanded rubric into the matching path into the shorthand. */
export function shorthandPath(path: string): string {
  return path.startsWith("scales") ? "scaleMax" : path.replace(/\bkey$/, "id");
}
