import { AssayError } from "../../src/core/errors.ts";

export const QUALITY = {
  type: "levels",
  levels: [
    { label: "Poor", value: 0 },
    { label: "Fair", value: 0.5 },
    { label: "Good", value: 1 },
  ],
};

export const YES_NO = {
  type: "levels",
  levels: [
    { label: "No", value: 0 },
    { label: "Yes", value: 1 },
  ],
};

/** A rule that reads its verdict, on the scale `YES_NO`, out of the subject. */
export const isTrueAt = (path) => ({
  path,
  operator: "equals",
  values: [true],
  levelWhenTrue: "Yes",
  levelWhenFalse: "No",
});

/** On the scale `unit`, an answer's value is its score. */
export const leaf = (key, fields = {}) => ({ key, name: key, scale: "unit", ...fields });

export const group = (key, criteria, fields = {}) => ({ key, name: key, criteria, ...fields });

export const rubricOf = (criteria, fields = {}) => ({
  name: "Sample",
  scales: { unit: { type: "numeric", min: 0, max: 1 }, quality: QUALITY },
  criteria,
  ...fields,
});

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The status and details of the refusal that the call must end in. */
export function refusalOf(call) {
  try {
    call();
  } catch (error) {
    if (error instanceof AssayError) return { status: error.status, ...error.details };
    throw error;
  }
  throw new Error("Expected a refusal.");
}

/** Two criteria for a model, `accuracy` and `tone`, under a key that no other test has. */
export function modelRubric(overrides = {}) {
  return {
    key: `rubric-${crypto.randomUUID()}`,
    name: "Reply quality",
    passThreshold: 0.6,
    scales: { quality: QUALITY },
    criteria: [
      { key: "accuracy", name: "Accuracy", scale: "quality" },
      { key: "tone", name: "Tone", scale: "quality" },
    ],
    ...overrides,
  };
}

/** Needs no model: it passes when the output contains "please". */
export function ruleRubric(overrides = {}) {
  const outcomes = { levelWhenTrue: "Good", levelWhenFalse: "Poor" };
  const rule = { path: "output", operator: "contains", values: ["please"], ...outcomes };
  const criteria = [{ key: "polite", name: "Polite", scale: "quality", rule }];
  return modelRubric({ evaluator: "Deterministic", criteria, ...overrides });
}
