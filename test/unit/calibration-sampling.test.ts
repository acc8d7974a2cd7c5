// Calibration from labels that are gated, weighted, missing or drawn in strata.
import { describe, expect, it } from "vitest";
import { agreementChange } from "../../src/stats/agreement-change.ts";
import { calibrate } from "../../src/stats/calibration.ts";
import { CalibrationReport } from "../../src/stats/calibration-report.ts";
import { correctedEstimate } from "../../src/stats/estimate.ts";
import { seededRandom } from "../../src/stats/random.ts";

const many = (count, expected, actual, more = {}) =>
  Array(count).fill({ expected, actual, ...more });
const rated = (count, actual, more = {}) => Array(count).fill({ actual, ...more });
const width = ({ low, high }) => high - low;
const caveats = (code) => [{ code, message: "So it is." }];
const good = [...many(60, 1, 1), ...many(20, 0, 0)];
const lenient = [...many(20, 0.2, 0.5), ...many(20, 0.5, 0.7), ...many(20, 0.7, 0.9)];

function scattered(count, seed) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, () => {
    const expected = Math.floor(random() * 5) / 4;
    return { expected, actual: Math.round(expected * 5 + random() * 5) / 10 };
  });
}

describe("a veto", () => {
  const missed = many(12, 0.9, 0.9, { peopleVeto: true });
  const caught = many(4, 0.9, 0.9, { peopleVeto: true, judgeVeto: true });
  const samples = [...good, ...missed, ...caught];

  it("fails a subject whatever its score, under every cutoff", () => {
    const report = calibrate({ samples, unlabelled: [1] });
    expect(report.confusion).toEqual({ tp: 60, fp: 12, fn: 0, tn: 24 });
    expect(report.thresholds[0].failureRecall).toBeCloseTo(4 / 36, 6);
    expect(report.disagreements).toHaveLength(12);
    expect(report.estimate.passRate.labelsOnly.mean).toBe(0.625);
    expect(report.adjustment).toMatchObject({ method: "bestCutoff", agreement: 1 });
  });

  it("keeps matching scores from being well calibrated while failures slip through", () => {
    expect(calibrate({ samples }).assessment).toBe("usable-with-adjustment");
    expect(calibrate({ samples: [...good, ...caught] }).assessment).toBe("well-calibrated");
  });
});

describe("weights", () => {
  const samples = scattered(60, 1);

  it.each([0.1, 7.3, 1000])("change nothing when they are all %f", (weight) => {
    const unlabelled = scattered(50, 2).map(({ actual }) => actual);
    expect(calibrate({ samples: samples.map((one) => ({ ...one, weight })), unlabelled })).toEqual(
      calibrate({ samples, unlabelled }),
    );
  });

  it("give the values of as many copies, with plain counts and wider intervals", () => {
    const weighted = samples.map((one, index) => ({ ...one, weight: index % 3 ? 1 : 6 }));
    const copies = weighted.flatMap(({ expected, actual, weight }) =>
      many(weight, expected, actual),
    );
    const [report, copied] = [weighted, copies].map((samples) => calibrate({ samples }));
    for (const [name, interval] of Object.entries(report.intervals)) {
      expect(report[name], name).toBeCloseTo(copied[name], 5);
      expect(width(interval), name).toBeGreaterThan(width(copied.intervals[name]));
    }
    expect(report).toMatchObject({
      n: 60,
      confusion: calibrate({ samples }).confusion,
      constantAgreement: copied.constantAgreement,
      recommendedThreshold: copied.recommendedThreshold,
      thresholds: copied.thresholds,
    });
    expect(calibrate({ samples: weighted, unlabelled: [1] }).estimate).toBeNull();
  });

  it("decide which cutoff is best", () => {
    const advice = (weight) =>
      calibrate({ samples: [...good, ...many(30, 0, 0.7), ...many(10, 1, 0.65, { weight })] })
        .adjustment;
    expect(advice(1).threshold).toBeGreaterThan(0.7);
    expect(advice(9).method).toBe("none");
  });

  it("count in the change between two judges", () => {
    const cases = [
      ...Array(10).fill({ id: "fixed", expected: 1, baseline: 0, candidate: 1 }),
      ...Array(30).fill({ id: "broken", expected: 1, baseline: 1, candidate: 0, weight: 0.1 }),
    ];
    const { n, baseline, change } = agreementChange(cases, 0.6);
    expect([n, baseline.value, change.value]).toEqual([40, 0.230769, 0.538462]);
  });
});

describe("missing labels", () => {
  it("leave the values, and widen the intervals to hold however they would have gone", () => {
    const samples = scattered(40, 3);
    const missing = [
      ...rated(3, 0.9),
      ...rated(2, 0.2),
      ...rated(1, 0.8, { judgeVeto: true, weight: 2 }),
    ];
    const report = calibrate({ samples, missing });
    const { intervals: _, ...values } = calibrate({ samples });
    expect(report).toMatchObject(values);
    for (let way = 0; way < 64; way++) {
      const labelled = missing.map((one, index) => ({ ...one, expected: (way >> index) & 1 }));
      const whole = calibrate({ samples: [...samples, ...labelled] });
      for (const name of [
        "agreement",
        "kappa",
        "failureRecall",
        "failurePrecision",
        "bias",
        "mae",
      ]) {
        expect(report.intervals[name].low, name).toBeLessThanOrEqual(
          whole.intervals[name].low + 0.01,
        );
        expect(report.intervals[name].high, name).toBeGreaterThanOrEqual(
          whole.intervals[name].high - 0.01,
        );
      }
    }
  });

  it("keep a judge from being well calibrated past a fifth of the weight", () => {
    const assessed = (weight) =>
      calibrate({ samples: good, missing: rated(1, 1, { weight }) }).assessment;
    expect([assessed(20), assessed(21)]).toEqual(["well-calibrated", "usable-with-adjustment"]);
  });
});

describe("the caller's caveats", () => {
  it("come first, and another judge's figures prove nothing", () => {
    const report = calibrate({ samples: good.slice(50, 70), caveats: caveats("other_judge") });
    expect(report.statements.map(({ code }) => code)).toEqual(["other_judge", "too_few_labels"]);
    expect(report.assessment).toBe("needs-attention");
  });

  it("stop chosen labels from moving the cutoff or speaking for the traffic", () => {
    const report = calibrate({
      samples: lenient,
      unlabelled: [1],
      caveats: caveats("chosen_labels"),
    });
    expect(report.adjustment).toMatchObject({ method: "none", candidates: [{ threshold: 0.6 }] });
    expect(report.estimate).toBeNull();
  });
});

describe("an estimate over strata", () => {
  const stratum = (size, labelled, more = {}) => ({
    size,
    labelled,
    skipped: 0,
    unlabelled: [],
    ...more,
  });
  const passing = (passes, failures) => [...many(passes, 1, 1), ...many(failures, 0, 1)];
  const estimate = (...strata) => correctedEstimate(strata, 0.6);

  it("weighs each by its size", () => {
    const result = estimate(stratum(200, passing(90, 10)), stratum(2000, passing(12, 8)));
    expect(result).toMatchObject({ labelled: 120, subjects: 2200, missingShare: 0, lambda: 0 });
    expect(result.passRate.mean).toBeCloseTo(1380 / 2200, 6);
    expect(width(result.passRate)).toBeGreaterThan(0.3);
  });

  it("holds whatever a stratum without labels is, about the centre of the rest", () => {
    const drawn = stratum(700, passing(80, 20));
    const { mean, low, high } = estimate(drawn).passRate;
    const { passRate, missingShare } = estimate(drawn, stratum(300, []));
    expect(missingShare).toBe(0.3);
    expect(passRate).toMatchObject({ mean, reached: { mean, low, high } });
    expect(passRate.low).toBeCloseTo(0.7 * low, 5);
    expect(passRate.high).toBeCloseTo(0.7 * high + 0.3, 5);
  });

  it("holds whatever the skipped are", () => {
    const { passRate, missingShare } = estimate(stratum(2000, passing(112, 3), { skipped: 45 }));
    expect(missingShare).toBe(45 / 160);
    expect(passRate.mean).toBeCloseTo(112 / 115, 6);
    expect(passRate.low).toBe(estimate(stratum(2000, passing(112, 48))).passRate.low);
    expect(passRate.high).toBe(estimate(stratum(2000, passing(157, 3))).passRate.high);
  });

  it("corrects only the subjects that the judge scores", () => {
    const labelled = [...many(40, 1, 1), ...many(10, 0, 0), ...many(50, 0, null)];
    const unlabelled = [...rated(900, 1), ...rated(100, 0)];
    const { mean, lambda } = estimate(stratum(5000, labelled, { unlabelled }));
    expect(lambda).toBeGreaterThan(0.9);
    expect(mean).toBeCloseTo(0.4 + lambda * 0.5 * (0.9 - 0.8), 5);
  });

  it("is null under two labels, with every subject labelled, or without the judge", () => {
    expect(estimate(stratum(9, passing(1, 0)))).toBeNull();
    expect(estimate(stratum(5, passing(4, 1)), stratum(0, []))).toBeNull();
    expect(estimate(stratum(9, many(3, 1, null)))).toBeNull();
  });

  it("never gives NaN or leaves its own centre out, however small the strata", () => {
    const random = seededRandom(4);
    const upTo = (most) => Math.floor(random() * (most + 1));
    const some = (most, make) => Array.from({ length: upTo(most) }, make);
    const judged = () => ({ actual: upTo(2) / 2, judgeVeto: random() < 0.1 });
    const sample = () => ({ ...judged(), expected: upTo(2) / 2, weight: 10 ** (random() * 4) });
    for (let run = 0; run < 300; run++) {
      const strata = some(4, () =>
        stratum(
          5 + 10 ** (random() * 5),
          some(3, () => ({ ...sample(), ...(random() < 0.2 && { actual: null }) })),
          {
            skipped: upTo(4) === 0 ? 2 : 0,
            unlabelled: some(3, judged),
          },
        ),
      );
      const report = calibrate({ samples: some(14, sample), missing: some(2, judged), strata });
      expect(CalibrationReport.safeParse(report).error).toBeUndefined();
      for (const { mean, low, high } of report.estimate
        ? [report.estimate, report.estimate.passRate]
        : []) {
        expect([low <= mean, mean <= high, low < high]).toEqual([true, true, true]);
      }
      for (const [name, interval] of Object.entries(report.intervals)) {
        if (interval)
          expect([interval.low <= report[name], report[name] <= interval.high], name).toEqual([
            true,
            true,
          ]);
      }
    }
  });
});
