import type { Leaf } from "../../rubric/tree.ts";

type Schema = Record<string, unknown>;
type Properties = Record<string, Schema>;

/** The most properties that every provider takes in a strict schema. */
const PORTABLE_PROPERTIES = 100;
const STRING = { type: "string" };
const NUMBER = { type: "number" };

/**
 * The judge's reply as a strict JSON schema. Models write fields in schema order, so the
 * rationale comes first. A large rubric is asked only for the fields that its leaves need.
 */
export function replySchema(leaves: readonly Leaf[]): Schema {
  const roomy = 2 + leaves.length * 6 <= PORTABLE_PROPERTIES;
  const criteria = criteriaSchema(leaves, (leaf) => ({
    rationale: STRING,
    ...((roomy || leaf.evidenceRequired) && { quotes: { type: "array", items: STRING } }),
    ...(leaf.notApplicablePolicy !== "NotAllowed" && { applicable: { type: "boolean" } }),
    answer: answerSchema(leaf),
    ...(roomy && { confidence: NUMBER }),
  }));
  return object({ criteria, explanation: STRING });
}

/** The reply of a chat model that stands in for a decision model. */
export function probabilitiesSchema(leaves: readonly Leaf[]): Schema {
  const criteria = criteriaSchema(leaves, (leaf) => ({
    probabilities: object(Object.fromEntries(labelsOf(leaf).map((label) => [label, NUMBER]))),
    answer: answerSchema(leaf),
  }));
  return object({ criteria });
}

function criteriaSchema(leaves: readonly Leaf[], entry: (leaf: Leaf) => Properties): Schema {
  return object(Object.fromEntries(leaves.map((leaf) => [leaf.key, object(entry(leaf))])));
}

function answerSchema(leaf: Leaf): Schema {
  return leaf.scale.type === "levels" ? { type: "string", enum: labelsOf(leaf) } : NUMBER;
}

function labelsOf({ scale }: Leaf): string[] {
  return scale.type === "levels" ? scale.levels.map((level) => level.label) : [];
}

function object(properties: Properties): Schema {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}
