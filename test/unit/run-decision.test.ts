import { describe, expect, it } from "vitest";
import { shareFailed, UNCHANGED, verdictOf } from "../../bench/support/gate-suites.ts";
import { times } from "../../bench/support/simulation.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { compareRuns } from "../../src/stats/run-comparison.ts";
import { decideRun } from "../../src/stats/run-decision.ts";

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
  expect(decideRun(cases, gate).outcome).toBe(outcome);
});

it("keeps what was not judged out of its figures", () => {
  expect(decideRun([judged(1), judged(0.4), lost()], {})).toMatchObject({
    meanScore: { value: 0.7, n: 2 },
    passRate: { value: 0.5, n: 2 },
    unjudged: 1,
  });
});

it("gates on the one measure that it is told to, and never on half a baseline", () => {
  const pair = (id) => ({ id, baseline: judged(0.9).verdicts, current: judged(0.6).verdicts });
  const comparison = compareRuns([..."abcdefgh"].map(pair));
  const outcome = (gate, unjudged = 0) =>
    decideRun([judged(0.6)], gate, { comparison, unjudged }).outcome;
  expect(outcome({})).toBe("Failed");
  expect(outcome({ compare: "passRate" })).toBe("Passed");
  expect(outcome({ compare: "passRate" }, 1)).toBe("Unjudged");
});

describe("the tests against a baseline", () => {
  /** `pairOf` gives a case's verdicts before and after. */
  function check(cases, pairOf, gate = {}) {
    const pairs = times(cases, (n) => {
      const [baseline, current] = pairOf(n).map((side) => [side].flat());
      return { id: `c${n}`, baseline, current };
    });
    const comparison = compareRuns(pairs, gate.tolerance);
    return decideRun([judged(1)], gate, { comparison, unjudged: 0 }).checks.at(-1);
  }
  const passing = (passes, of) => times(of, (n) => verdictOf(Number(n < passes)));
  const unsafe = (n) => [verdictOf(0.7, [false]), verdictOf(0.9, [n < 12])];

  it.each([
    [{}, ["passRate", "gates"]],
    [{ compare: "passRate" }, ["passRate", "gates"]],
    [{ compare: "score" }, []],
    [{ tolerance: 0.29 }, ["passRate", "gates"]],
    [{ tolerance: 0.3 }, []],
  ])("under %j find a failing gate behind a better score in %j", (gate, regressed) => {
    const { outcome, ...found } = check(40, unsafe, gate);
    expect([outcome, found.regressed]).toEqual([regressed[0] ? "Failed" : "Passed", regressed]);
  });

  it("say what `compare` left out", () => {
    expect(check(40, unsafe, { compare: "score" }).message).toMatch(
      /g0 from 0% to 30%. That does not fail the run, as compare is set to score/,
    );
  });

  it("do not let a mended gate hide a broken one", () => {
    const swapped = (n) => [verdictOf(0.8, [n < 12, false]), verdictOf(0.8, [false, n < 12])];
    expect(check(40, swapped)).toMatchObject({
      regressed: ["gates"],
      message: "Gate failures have risen: of the gate g1 from 0% to 30%.",
    });
  });

  it("add up failures that are spread over gates, in cases that failed before", () => {
    const failing = (gate) => times(4, (at) => at === gate);
    const spread = (n) => [verdictOf(0.5, failing()), verdictOf(0.5, failing(n))];
    expect(check(12, (n) => spread(n % 4)).message).toContain("any gate from 0% to 100%");
  });

  it("find broken cases among flaky ones that happened to do better", () => {
    const pairOf = (n) => (n < 3 ? [5, 0] : [2, 3]).map((passes) => passing(passes, 5));
    expect(check(20, pairOf)).toMatchObject({
      regressed: ["breakage"],
      message: "Broken, as their repeats show: c0, c1, c2.",
    });
    expect(check(20, pairOf, { tolerance: 0.15 }).outcome).toBe("Passed");
  });

  it.each([
    [
      "as many are fixed as break",
      20,
      (n) => [passing(n < 3 ? 0 : 5, 5), passing(n > 16 ? 0 : 5, 5)],
    ],
    ["one case passes twice, then fails twice", 20, (n) => [passing(2, 2), passing(n ? 2 : 0, 2)]],
    ["one verdict fails after five passes", 20, (n) => [passing(5, 5), passing(n ? 1 : 0, 1)]],
    ["both of two cases flip, as coins do once in 16", 2, () => [passing(1, 1), passing(0, 1)]],
  ])("pass a run in which %s", (_, cases, pairOf) => {
    expect(check(cases, pairOf).outcome).toBe("Passed");
  });

  it("count a failure that has no score", () => {
    const pairOf = (n) => [verdictOf(1), n < 8 ? { score: null, passed: false } : verdictOf(1)];
    expect(check(20, pairOf).regressed).toEqual(["passRate"]);
  });

  it.each(Object.keys(UNCHANGED))("fail under one in twenty unchanged runs: %s", (suite) => {
    const random = seededRandom(suite);
    const product = UNCHANGED[suite];
    const shares = [
      { cases: 20, repeats: [1, 1] },
      { cases: 10, repeats: [3, 3] },
      { cases: 5, repeats: [5, 1] },
    ].map((size) => shareFailed(500, size, [product, product], random));
    expect(shares.reduce((sum, share) => sum + share) / shares.length).toBeLessThan(0.05);
  });
});
