import { expect, it } from "vitest";
import * as assay from "../../src/client/index.ts";

const withScore = {
  calibrate: (actual) => assay.calibrate({ samples: [{ expected: 1, actual }] }).mae,
  meanFigure: (score) => assay.meanFigure([score]).value,
  consensus: (score) => assay.consensus([{ score, human: false, criteria: [] }], "mean").score,
  raterAgreement: (score) => assay.raterAgreement([new Map([["a", score]])]).n,
  compareRuns: (score) =>
    assay.compareRuns([{ id: "a", baseline: [{ score: 1 }], current: [{ score }] }]).score.n,
};

it.each([
  ["calibrate", 0.75],
  ["meanFigure", 0.25],
  ["consensus", 0.25],
  ["raterAgreement", 0],
  ["compareRuns", 1],
])("%s takes a score, and neither a missing one nor a grade", (name, figure) => {
  expect(withScore[name](0.25)).toBe(figure);
  expect(() => withScore[name](null)).toThrow("missing");
  expect(() => withScore[name](Number.NaN)).toThrow("not a number");
  expect(() => withScore[name](4)).toThrow("from 0 to 1");
});

it("does not count a failed comparison as a tie", () => {
  expect(assay.winRate([{ winner: "tie", consistent: true }]).ties).toBe(1);
  expect(() => assay.winRate([{ winner: null, consistent: null }])).toThrow("no winner");
});

it("refuses weights and strata that no draw could give", () => {
  const samples = [{ expected: 1, actual: 1 }];
  const stratum = { size: 9, labelled: samples, skipped: 0, unlabelled: [] };
  for (const [input, message] of [
    [{ samples: [{ ...samples[0], weight: 0 }] }, "above 0"],
    [{ samples, missing: [{ actual: null }] }, "missing"],
    [{ samples, strata: [{ ...stratum, skipped: 9 }] }, "cannot have"],
    [{ samples, strata: [{ ...stratum, unlabelled: [{ actual: 4 }] }] }, "from 0 to 1"],
  ]) {
    expect(() => assay.calibrate(input)).toThrow(message);
  }
});
