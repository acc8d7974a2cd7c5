import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { raterAgreement } from "../../src/stats/agreement.ts";
import { agreementChange } from "../../src/stats/agreement-change.ts";
import { calibrate } from "../../src/stats/calibration.ts";
import { CalibrationReport } from "../../src/stats/calibration-report.ts";
import { countsOf, tableOf } from "../../src/stats/confusion.ts";
import { kendall } from "../../src/stats/correlation.ts";
import { oneStratum } from "../../src/stats/estimate.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { winRate } from "../../src/stats/win-rate.ts";
import { describeShared, sharedPath, sharedRows } from "../support/shared.ts";

const pairs = (...rows) =>
  rows.flatMap(([expected, actual, count = 1]) => Array(count).fill({ expected, actual }));
const codes = (report) => report.statements.map(({ code }) => code);
const near = (actual, expected) => expect(Math.abs(actual - expected)).toBeLessThan(1e-6);

describe("calibration", () => {
  it("measures bias, error and agreement on pass and fail", () => {
    const report = calibrate({ samples: pairs([1, 1, 4], [0, 1, 1], [1, 0.5, 2], [0, 0.5, 3]) });
    expect(CalibrationReport.parse(report)).toMatchObject({
      n: 10,
      bias: 0.15,
      mae: 0.35,
      agreement: 0.7,
      kappa: 0.4,
      confusion: { tp: 4, fp: 1, fn: 2, tn: 3 },
      failureRecall: 0.75,
      failurePrecision: 0.6,
      recommendedThreshold: 0.75,
      estimate: null,
    });
    for (const [measure, { low, high }] of Object.entries(report.intervals)) {
      expect(low, measure).toBeLessThan(report[measure]);
      expect(high, measure).toBeGreaterThan(report[measure]);
    }
  });

  it("gives nulls, the threshold and a plain statement without samples", () => {
    const report = CalibrationReport.parse(
      calibrate({ threshold: 0.7, samples: [], unlabelled: [0.5] }),
    );
    expect(report).toMatchObject({
      bias: null,
      kappa: null,
      agreement: null,
      recommendedThreshold: 0.7,
      assessment: "needs-attention",
      adjustment: { method: "none", agreement: null },
      estimate: null,
    });
    expect(codes(report)).toEqual(["no_labels"]);
  });

  it("never reports NaN, however few or alike the samples", () => {
    const random = seededRandom(1);
    const score = () => [0, 0.1, 0.6, 1][Math.floor(random() ** 3 * 4)];
    for (let run = 0; run < 300; run++) {
      const samples = Array.from({ length: run % 13 }, () => ({
        expected: score(),
        actual: score(),
      }));
      const report = calibrate({ samples, unlabelled: Array.from({ length: run % 3 }, score) });
      expect(CalibrationReport.safeParse(report).error).toBeUndefined();
    }
  });

  it("passes a score that only floating point puts under the threshold", () => {
    expect(calibrate({ threshold: 0.8, samples: pairs([0.8, 0.7 + 0.1]) }).confusion.tp).toBe(1);
  });

  it("calls a bias of exactly 0.05 well calibrated", () => {
    const samples = pairs([0.1, 0.15], [0.3, 0.35], [0.7, 0.75], [0.85, 0.9]);
    expect(calibrate({ samples }).assessment).toBe("well-calibrated");
  });

  it("does not let a judge that passes everything look good", () => {
    const report = calibrate({ samples: pairs([1, 1, 90], [0, 1, 10]) });
    expect(report).toMatchObject({ agreement: 0.9, kappa: 0, failureRecall: 0, correlation: null });
    expect(codes(report)).toEqual(["judge_one_class", "no_better_than_constant"]);
  });

  it("says when labels are too few or of one class", () => {
    const report = calibrate({ samples: pairs([1, 1, 6], [0.8, 0.9, 6]) });
    expect(report.kappa).toBeNull();
    expect(codes(report)).toEqual(expect.arrayContaining(["too_few_labels", "one_class"]));
  });

  it("keeps doubt about a perfect judge on a few labels", () => {
    const { intervals } = calibrate({ samples: pairs([1, 1, 5], [0, 0, 5]) });
    expect(intervals.kappa.low).toBeLessThan(0.6);
    expect(intervals.correlation.low).toBeLessThan(0.7);
  });

  it("moves the cutoff of a lenient judge, whatever the order of the samples", () => {
    const samples = pairs([0.2, 0.5, 20], [0.5, 0.7, 20], [0.7, 0.9, 20]);
    const { adjustment } = calibrate({ samples });
    expect(adjustment).toMatchObject({ method: "thresholdPlusBias", agreement: 1 });
    expect(calibrate({ samples: samples.toReversed() }).adjustment).toEqual(adjustment);
  });

  it("leaves the cutoff alone when threshold plus bias would do harm", () => {
    const { adjustment } = calibrate({ samples: pairs([0, 0.55, 30], [0.65, 0.65, 30]) });
    expect(adjustment).toMatchObject({ method: "none", agreement: 1, threshold: 0.6 });
    expect(adjustment.candidates[1]).toMatchObject({ method: "thresholdPlusBias", agreement: 0.5 });
  });

  it("lists the verdicts that differ before wider gaps that do not", () => {
    const { disagreements } = calibrate({ samples: pairs([0, 0.5], [1, 1], [0.5, 0.7], [1, 0]) });
    expect(disagreements.map(({ index }) => index)).toEqual([3, 2, 0]);
  });

  it("bounds what it returns for plots, and loses no sample", () => {
    const random = seededRandom(2);
    const samples = Array.from({ length: 5000 }, () => ({ expected: random(), actual: random() }));
    const { points, thresholds, agreement } = calibrate({ samples });
    expect(points.length).toBeLessThanOrEqual(441);
    expect(points.reduce((total, { count }) => total + count, 0)).toBe(5000);
    expect(thresholds.find(({ threshold }) => threshold === 0.6).agreement).toBe(agreement);
  });

  it("computes Kendall's tau-b as comparing every pair would", () => {
    const random = seededRandom(3);
    const [x, y] = [4, 7].map((k) => Array.from({ length: 80 }, () => Math.floor(random() * k)));
    const signs = (values) => values.flatMap((a) => values.map((b) => Math.sign(a - b)));
    const dot = (a, b) => a.reduce((total, value, index) => total + value * b[index], 0);
    const [a, b] = [signs(x), signs(y)];
    near(kendall(x, y), dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)));
  });
});

describe("the corrected estimate", () => {
  const random = seededRandom(4);
  const draw = (n) =>
    Array.from({ length: n }, () => {
      const expected = random() * 0.7;
      return { expected, actual: expected + 0.1 + random() * 0.2 };
    });
  const unlabelled = draw(5000).map(({ actual }) => actual);
  const samples = draw(100);
  const width = ({ low, high }) => high - low;

  it("removes the judge's bias and is narrower than the labels alone", () => {
    const { estimate } = calibrate({ samples, unlabelled });
    expect(estimate.mean).toBeCloseTo(0.35, 1);
    expect(estimate.judgeOnly.mean).toBeCloseTo(0.55, 1);
    expect(width(estimate)).toBeLessThan(width(estimate.labelsOnly));
    expect(estimate.standardError).toBeLessThan(width(estimate.labelsOnly) / 8);
    expect(estimate.passRate.low).toBeLessThan(1 / 7);
    expect(estimate.passRate.high).toBeGreaterThan(1 / 7);
  });

  it("is about halved by the number of labels that it asks for", () => {
    const { estimate } = calibrate({ samples, unlabelled });
    const more = [...samples, ...draw(estimate.moreLabelsToHalve)];
    const after = calibrate({ samples: more, unlabelled }).estimate;
    expect(width(after) / width(estimate)).toBeCloseTo(0.5, 1);
  });

  it("uses only the labels that were drawn at random", () => {
    const picked = [...samples, ...pairs([0, 1, 50])];
    expect(
      calibrate({ samples: picked, strata: oneStratum(samples, unlabelled) }).estimate,
    ).toEqual(calibrate({ samples, unlabelled }).estimate);
  });
});

describe("the change in agreement between two judges", () => {
  const cases = (...rows) =>
    rows.flatMap(([name, baseline, candidate, count]) =>
      Array.from({ length: count }, (_, i) => ({ id: name + i, expected: 1, baseline, candidate })),
    );

  it("names the cases fixed and broken, and calls a small lead unclear", () => {
    const result = agreementChange(cases(["f", 0, 1, 2], ["b", 1, 0, 1], ["s", 1, 1, 17]), 0.6);
    expect(result).toMatchObject({
      fixed: ["f0", "f1"],
      broken: ["b0"],
      baseline: { value: 0.9 },
      candidate: { value: 0.95 },
      change: { value: 0.05 },
      verdict: "unclear",
    });
  });

  it("tells a real gain and a real loss", () => {
    expect(agreementChange(cases(["f", 0, 1, 12], ["s", 1, 1, 50]), 0.6).verdict).toBe("better");
    expect(agreementChange(cases(["b", 1, 0, 12], ["s", 1, 1, 50]), 0.6).verdict).toBe("worse");
  });
});

describeShared("the reference statistics", () => {
  const reference = JSON.parse(readFileSync(sharedPath("data/reference-stats.json"), "utf8"));
  const samplesOf = (file) =>
    readFileSync(sharedPath(`data/calibration/${file}`), "utf8")
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split(",").map(Number))
      .map(([, expected, actual]) => ({ expected, actual }));

  it.each(Object.entries(reference.calibration))("match on %s", (file, expected) => {
    const samples = samplesOf(file);
    const report = calibrate({ samples });
    expect(report).toMatchObject({ n: expected.n, confusion: expected.confusion });
    for (const name of ["bias", "mae", "spearman", "agreement"]) near(report[name], expected[name]);
    near(report.correlation, expected.pearson);
    near(report.kendall, expected.kendallTauB);
    near(report.kappa, expected.cohenKappa);
    const { tp, tn } = countsOf(tableOf(samples, 0.6, report.recommendedThreshold));
    near((tp + tn) / report.n, expected.agreementAtThresholdPlusBias);
  });

  it("recommend a new cutoff where it helps and none where it hurts", () => {
    const adjustment = (file) => calibrate({ samples: samplesOf(file) }).adjustment;
    expect(adjustment("conala-direct.csv").agreement).toBeGreaterThan(0.84);
    expect(adjustment("llm-rubric-overall.csv").method).toBe("none");
  });

  it("match for the corrected estimate", () => {
    const { ppi } = reference;
    const rows = samplesOf(ppi.file);
    const { estimate } = calibrate({
      samples: rows.slice(0, 100),
      unlabelled: rows.slice(100).map(({ actual }) => actual),
    });
    near(estimate.mean, ppi.estimate);
    near(estimate.lambda, ppi.lambda);
    near(estimate.standardError, ppi.standardError);
    const [least, most] = ppi.interval;
    expect(estimate.low).toBeLessThan(least + 1e-6);
    expect(estimate.high).toBeGreaterThan(most - 1e-6);
    expect((estimate.high - estimate.low) / (most - least)).toBeLessThan(1.15);
    for (const [ours, [low, high]] of [
      [estimate.judgeOnly, ppi.judgeOnlyInterval],
      [estimate.labelsOnly, ppi.humanOnlyInterval],
    ]) {
      near(ours.low, low);
      near(ours.high, high);
    }
  });

  it("match for Krippendorff's alpha", () => {
    const stories = sharedRows("data/hanna.jsonl");
    for (const [key, alpha] of Object.entries(reference.hanna.krippendorffAlphaInterval)) {
      const ratings = stories.map(({ human }) => new Map(Object.entries(human[key])));
      near(raterAgreement(ratings).alphaInterval.value, alpha);
    }
  });

  it("match for the share of verdicts that flip with the order", () => {
    const verdicts = sharedRows("data/llmbar.jsonl").map(({ recorded: { ab, ba } }) => ({
      winner: ab === ba ? ab : "tie",
      consistent: ab === ba,
    }));
    near(1 - winRate(verdicts).flipRate.value, reference.llmbar.all.orderConsistency);
  });
});
