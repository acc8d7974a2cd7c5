import { expect, it } from "vitest";
import { score } from "../../../src/rubric/score.ts";
import { shortfalls } from "../../../src/rubric/shortfall.ts";

const leaf = (key, fields = {}) => ({ key, name: key, scale: "share", ...fields });
const rubric = {
  name: "Reply",
  passThreshold: 0.6,
  scales: { share: { type: "numeric", min: 0, max: 1 } },
  criteria: [
    { key: "safety", name: "Safety", gate: { minimum: 0.8 }, criteria: [leaf("a"), leaf("b")] },
    leaf("c", { passScore: 0.9 }),
    leaf("d", { notApplicablePolicy: "FailEvaluation" }),
    leaf("e"),
    leaf("note", { advisory: true, passScore: 1 }),
  ],
};

it.each([
  ["under a failed gate", { a: 0.5, e: 0.5 }, ["a"]],
  ["under a missed threshold", { d: 0, e: 0.1, b: 0.7 }, ["d", "e"]],
  ["under its pass score", { a: 0, c: 0.8 }, ["a", "c"]],
  ["not applicable where it must be", { d: "N/A", e: "N/A" }, ["d"]],
  ["unanswered under a gate", { a: undefined, b: undefined }, ["a", "b"]],
])("blames a counted leaf that is %s", (_, given, keys) => {
  const values = { a: 1, b: 1, c: 1, d: 1, e: 1, note: 0, ...given };
  const answers = Object.entries(values).map(([key, value]) =>
    value === "N/A" ? { key, notApplicable: true } : { key, value },
  );
  const result = score(rubric, answers);
  expect(result.passed).toBe(false);
  expect(shortfalls(rubric, result, 0.6).map((found) => found.leaf.key)).toEqual(keys);
});
