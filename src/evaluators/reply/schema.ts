import { clampValue } from "../../rubric/scale.ts";
import type { NumericScale, Scale } from "../../rubric/schema.ts";
import type { Leaf } from "../../rubric/tree.ts";

type Schema = Record<string, unknown>;
type Properties = Record<string, Schema>;

/** The most properties that every provider takes in a strict schema. */
const PORTABLE_PROPERTIES = 100;
/** The most enum values, over a whole schema, that every provider takes. */
const PORTABLE_ENUM_VALUES = 500;
/** Enough for 0 to 1 in steps of 0.05. */
const MOST_LISTED_STEPS = 21;
/** With fewer whole numbers than this, a scale without steps needs its fractions. */
const FEWEST_WHOLE_ANSWERS = 5;
const STRING = { type: "string" };
const NUMBER = { type: "number" };

type Texts = Record<"rationale" | "quotes", Schema> & { explanation?: Schema };

const FREE_TEXTS: Texts = {
  rationale: STRING,
  quotes: { type: "array", items: STRING },
  explanation: STRING,
};

/** Well above the few sentences and three short quotes that the shipped frames ask for. */
const LIMITED_TEXTS: Texts = {
  rationale: { ...STRING, minLength: 1, maxLength: 600 },
  quotes: { type: "array", items: { ...STRING, maxLength: 200 }, maxItems: 3 },
  explanation: { ...STRING, maxLength: 400 },
};

/**
 * The judge's reply as a strict JSON schema. Models write fields in schema order, so the
 * rationale comes first. A large rubric is asked only for the fields that its leaves need.
 */
export function replySchema(leaves: readonly Leaf[], texts = FREE_TEXTS): Schema {
  const roomy = 2 + leaves.length * 6 <= PORTABLE_PROPERTIES;
  const choices = leaves.flatMap<unknown>(({ scale }) =>
    scale.type === "levels" ? scale.levels : (fewSteps(scale) ?? []),
  );
  const listSteps = choices.length <= PORTABLE_ENUM_VALUES;
  const criteria = criteriaSchema(leaves, (leaf) => ({
    rationale: texts.rationale,
    ...((roomy || leaf.evidenceRequired) && { quotes: texts.quotes }),
    ...(leaf.notApplicablePolicy !== "NotAllowed" && { applicable: { type: "boolean" } }),
    answer: answerSchema(leaf.scale, listSteps),
    // Asked for plain "confidence", a small model gives the grade again: 0 for the clearest failure.
    ...(roomy && { answerConfidence: NUMBER }),
  }));
  return object({ criteria, ...(texts.explanation && { explanation: texts.explanation }) });
}

/**
 * The schemas of the shipped frames. They ask for no explanation of one criterion, where a model
 * would only write its rationale again.
 *
 * The tight one is for llama.cpp's grammar. Limits on its texts end a loop long before the token cap
 * does. A scale without steps gets whole numbers, since llama.cpp keeps only those in range.
 */
export function shippedSchemas(
  leaves: readonly Leaf[],
): Record<"replySchema" | "tightReplySchema", Schema> {
  const unasked = leaves.length === 1 && { explanation: undefined };
  const stepped = leaves.map((leaf) => ({ ...leaf, scale: inWholeSteps(leaf.scale) }));
  return {
    replySchema: replySchema(leaves, { ...FREE_TEXTS, ...unasked }),
    tightReplySchema: replySchema(stepped, { ...LIMITED_TEXTS, ...unasked }),
  };
}

function inWholeSteps(scale: Scale): Scale {
  if (scale.type === "levels" || scale.step !== undefined) return scale;
  const { min, max } = scale;
  const fits = [min, max].every(Number.isSafeInteger) && max - min + 1 >= FEWEST_WHOLE_ANSWERS;
  return fits ? { ...scale, step: 1 } : scale;
}

/** The reply of a chat model that stands in for a decision model. */
export function probabilitiesSchema(leaves: readonly Leaf[]): Schema {
  const criteria = criteriaSchema(leaves, (leaf) => ({
    probabilities: object(Object.fromEntries(labelsOf(leaf.scale).map((label) => [label, NUMBER]))),
    answer: answerSchema(leaf.scale, false),
  }));
  return object({ criteria });
}

/** A label for each key and no more, for a model whose tokens tell the probabilities. */
export function labelsSchema(leaves: readonly Leaf[]): Schema {
  return object(
    Object.fromEntries(leaves.map(({ key, scale }) => [key, answerSchema(scale, true)])),
  );
}

function criteriaSchema(leaves: readonly Leaf[], entry: (leaf: Leaf) => Properties): Schema {
  return object(Object.fromEntries(leaves.map((leaf) => [leaf.key, object(entry(leaf))])));
}

function answerSchema(scale: Scale, listSteps: boolean): Schema {
  if (scale.type === "levels") return { type: "string", enum: labelsOf(scale) };
  const { min, max, step } = scale;
  const steps = listSteps ? fewSteps(scale) : undefined;
  // llama.cpp enforces bounds on an integer, and ignores them on a number.
  const whole = [min, max, step].every(Number.isSafeInteger);
  const type = whole ? "integer" : "number";
  return { type, minimum: min, maximum: max, ...(steps && { enum: steps }) };
}

/** Every value on the scale, unless there are too many to list. */
export function fewSteps(scale: NumericScale): number[] | undefined {
  const { min, max, step } = scale;
  if (step === undefined) return undefined;
  const length = Math.round((max - min) / step) + 1;
  if (length > MOST_LISTED_STEPS) return undefined;
  // Clamping tidies 0.30000000000000004, and turns a step beyond `max` into the one before it.
  return [...new Set(Array.from({ length }, (_, index) => clampValue(scale, min + index * step)))];
}

function labelsOf(scale: Scale): string[] {
  return scale.type === "levels" ? scale.levels.map((level) => level.label) : [];
}

export function object(properties: Properties): Schema {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}
