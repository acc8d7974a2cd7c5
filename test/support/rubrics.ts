const quality = {
  type: "levels",
  levels: [
    { label: "Poor", value: 0 },
    { label: "Fair", value: 0.5 },
    { label: "Good", value: 1 },
  ],
};

/** Two criteria for a model, `accuracy` and `tone`, under a key that no other test has. */
export function modelRubric(overrides = {}) {
  return {
    key: `rubric-${crypto.randomUUID()}`,
    name: "Reply quality",
    passThreshold: 0.6,
    scales: { quality },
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
