import { expect, it } from "vitest";
import { compareRuns } from "../../src/stats/gate.ts";
import { applyGate } from "../../src/stats/run-gate.ts";

const judged = (score, more = {}) => ({
  name: `scores ${score}`,
  critical: false,
  unjudged: 0,
  verdicts: [score].flat().map((one) => ({ score: one, passed: one >= 0.5 })),
  ...more,
});
const lost = (more = {}) => judged([], { unjudged: 1, ...more });
const unthresholded = (more = {}) => judged(1, { verdicts: [{ score: 1, passed: null }], ...more });
const critical = { critical: true };

it.each([
  ["every case must pass by default", [judged(1), judged(0.4)], {}, "Failed"],
  ["a minimum of 0 is a value", [judged(0)], { minPassRate: 0 }, "Passed"],
  ["so is a mean of 0", [judged(0)], { minMeanScore: 0 }, "Passed"],
  ["a minimum is reached exactly", [judged(0.1), judged(0.7)], { minMeanScore: 0.4 }, "Passed"],
  ["both minimums hold", [judged(0.5)], { minPassRate: 1, minMeanScore: 0.6 }, "Failed"],
  ["one critical repeat blocks", [judged([1, 1, 0], critical)], { minPassRate: 0 }, "Failed"],
  ["nothing scored never passes", [lost()], { minPassRate: 0, maxUnjudged: 9 }, "Unjudged"],
  ["unjudged comes before failed", [judged(0), lost()], {}, "Unjudged"],
  ["the allowance is inclusive", [judged(1), lost()], { maxUnjudged: 1 }, "Passed"],
  ["and covers no critical case", [judged(1), lost(critical)], { maxUnjudged: 1 }, "Unjudged"],
  ["a score with no threshold is no failure", [unthresholded()], {}, "Passed"],
  ["but reaches no pass rate", [unthresholded()], { minPassRate: 0.5 }, "Unjudged"],
  ["and clears no critical case", [unthresholded(critical)], {}, "Unjudged"],
])("%s", (_, cases, gate, outcome) => {
  expect(applyGate(cases, gate).outcome).toBe(outcome);
});

it("keeps what was not judged out of its figures", () => {
  expect(applyGate([judged(1), judged(0.4), lost()], {})).toMatchObject({
    meanScore: { value: 0.7, n: 2 },
    passRate: { value: 0.5, n: 2 },
    unjudged: 1,
  });
});

it("gates on the one measure that it is told to, and never on half a baseline", () => {
  const pair = (id) => ({ id, baseline: judged(0.9).verdicts, current: judged(0.6).verdicts });
  const comparison = compareRuns([..."abcdefgh"].map(pair));
  const outcome = (gate, unjudged = 0) =>
    applyGate([judged(0.6)], gate, { comparison, unjudged }).outcome;
  expect(outcome({})).toBe("Failed");
  expect(outcome({ compare: "passRate" })).toBe("Passed");
  expect(outcome({ compare: "passRate" }, 1)).toBe("Unjudged");
});
