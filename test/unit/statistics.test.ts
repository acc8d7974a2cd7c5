import { describe, expect, it } from "vitest";
import {
  intervalAlpha,
  ordinalAlpha,
  raterAgreement,
  weightedKappa,
} from "../../src/stats/agreement.ts";
import { consensus } from "../../src/stats/consensus.ts";
import { diagnose } from "../../src/stats/diagnostics.ts";
import { driftBetween } from "../../src/stats/drift.ts";
import { meanFigure, meanFromSums, rateFromSums, shareFigure } from "../../src/stats/intervals.ts";
import { tQuantile } from "../../src/stats/numbers.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { compareRuns, RunComparison } from "../../src/stats/run-comparison.ts";
import { clusteredSums, sumsOf } from "../../src/stats/sums.ts";
import { winRate } from "../../src/stats/win-rate.ts";

const times = (n, make) => Array.from({ length: n }, (_, index) => make(index));
const repeat = (n, value) => Array(n).fill(value);

describe("intervals", () => {
  it.each([
    [0.975, 1, 12.7062],
    [0.975, 2, 4.3027],
    [0.975, 9, 2.2622],
    [0.8, 10, 0.8791],
    [0.995, 30, 2.75],
    [0.975, 40, 2.0211],
    [0.9995, 60, 3.4602],
  ])("match the t table at %f with %i degrees of freedom", (p, df, t) => {
    expect(tQuantile(p, df)).toBeCloseTo(t, 3);
  });

  it("put a t interval round a mean, and Wilson's round a share", () => {
    expect(meanFigure([0.35, 0.5, 0.65]).interval).toEqual({ low: 0.127379, high: 0.872621 });
    expect(shareFigure(80, 100).interval).toEqual({ low: 0.711171, high: 0.866633 });
    expect(rateFromSums(sumsOf([...repeat(8, 1), 0, 0]))).toEqual(shareFigure(8, 10));
  });

  it("are null without data, and never a point", () => {
    expect(meanFigure([])).toEqual({ value: null, n: 0, interval: null });
    expect(meanFigure(repeat(20, 1)).interval).toEqual(shareFigure(20, 20).interval);
    expect(meanFigure(repeat(30, 0.7)).interval.low).toBeLessThan(0.65);
  });

  it("do not narrow when the same subjects are judged again", () => {
    const scores = [0, 1, 1, 0, 1, 1];
    const repeated = clusteredSums(scores.map((score) => repeat(50, score)));
    expect(meanFromSums(repeated)).toEqual({ ...meanFigure(scores), n: 300 });
    expect(rateFromSums(repeated)).toEqual({ ...shareFigure(4, 6), n: 300 });
  });
});

describe("consensus", () => {
  const rating = (score, human = false) => ({ score, human, criteria: [{ key: "a", score }] });
  const ten = [0, 0.5, 0.5, 0.5, 0.5, 0.7, 0.7, 0.7, 0.7, 0.8].map((score) => rating(score));

  it("takes the mean, the median or the trimmed mean", () => {
    expect(consensus(ten, "mean").score).toBe(0.56);
    expect(consensus(ten, "median").score).toBe(0.6);
    expect(consensus(ten, "trimmedMean")).toMatchObject({ score: 0.6, count: 10, range: 0.8 });
    expect(consensus(ten.slice(0, 2), "trimmedMean").score).toBe(0.25);
  });

  it("keeps people apart from models, and gives nulls for nobody", () => {
    expect(consensus([rating(1, true), rating(0.5)], "mean")).toMatchObject({
      humanMean: 1,
      aiMean: 0.5,
      stdDev: 0.25,
      criteria: [{ key: "a", mean: 0.75, count: 2 }],
    });
    expect(consensus([], "median")).toMatchObject({ score: null, count: 0, stdDev: null });
  });
});

describe("agreement between raters", () => {
  const subjects = (n, make) => times(n, (index) => new Map(Object.entries(make(index))));

  it("reproduces Krippendorff's worked example with missing ratings", () => {
    const units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11"
      .split(" ")
      .map((unit) => [...unit].map(Number));
    expect(ordinalAlpha(units)).toBeCloseTo(0.815, 3);
    expect(intervalAlpha(units)).toBeCloseTo(0.849, 3);
  });

  it("weights kappa by the ranks of the scores, not their values", () => {
    const units = (middle) => [
      [0, 0],
      [0, middle],
      [middle, middle],
      [1, middle],
      [1, 1],
    ];
    expect(weightedKappa(units(0.5))).toBeCloseTo(2 / 3, 9);
    expect(weightedKappa(units(0.9))).toBeCloseTo(2 / 3, 9);
  });

  it("withholds figures under twenty shared subjects, and still counts them", () => {
    const result = raterAgreement(subjects(30, (i) => (i < 19 ? { a: 1, b: 0 } : { a: 1 })));
    expect(result).toMatchObject({ n: 19, kappa: { value: null }, alphaOrdinal: { value: null } });
  });

  it("is 1 with one category, and has no kappa for three raters", () => {
    expect(raterAgreement(subjects(20, () => ({ a: 1, b: 1 }))).kappa.value).toBe(1);
    expect(raterAgreement(subjects(20, () => ({ a: 1, b: 1, c: 1 })))).toMatchObject({
      kappa: { value: null },
      alphaInterval: { value: 1 },
    });
  });

  it("follows each rater, whoever rated first", () => {
    const scores = (i) => ({ a: (i % 3) / 4, b: (i % 3) / 4 + 0.25 });
    const mixed = subjects(30, (i) => (i % 2 ? scores(i) : { b: scores(i).b, a: scores(i).a }));
    expect(raterAgreement(mixed).kappa.value).toBe(0.571429);
  });
});

describe("diagnostics", () => {
  const flags = (n, make) => {
    const results = times(n, (index) =>
      Object.entries(make(index)).map(([key, score]) => ({
        key,
        score,
        notApplicable: score === null,
      })),
    );
    return Object.fromEntries(diagnose(Object.keys(make(0)), results).map((d) => [d.key, d.flags]));
  };

  it("flag twins, constants, unrelated and skipped criteria", () => {
    const row = (i) => ({ a: i % 2, twin: i % 2, constructor: 1, apart: (i >> 1) % 2 });
    expect(flags(40, row)).toEqual({
      a: ["HighCorrelation"],
      twin: ["HighCorrelation"],
      constructor: ["RangeCollapse"],
      apart: ["NoDiscrimination"],
    });
    expect(flags(20, (i) => ({ a: i % 2 ? null : i / 20 }))).toEqual({
      a: ["MostlyNotApplicable"],
    });
  });

  it("say when there is too little to go on", () => {
    expect(flags(1, () => ({ a: 1 }))).toEqual({ a: ["InsufficientData"] });
  });
});

describe("drift", () => {
  const period = (mean, n = 40) => sumsOf(times(n, (i) => mean + (i % 2 ? 0.2 : -0.2)));
  const rule = { threshold: 0.05, comparisons: 1 };

  it("alerts on a drop, and not on a rise or a drop under the threshold", () => {
    expect(driftBetween(period(0.7), period(0.5), rule)).toMatchObject({ drop: 0.2, alert: true });
    expect(driftBetween(period(0.5), period(0.7), rule).alert).toBe(false);
    expect(driftBetween(period(0.7), period(0.5), { ...rule, threshold: 0.2 }).alert).toBe(false);
  });

  it("asks for more when many criteria are watched", () => {
    expect(driftBetween(period(0.7), period(0.6), rule).alert).toBe(true);
    expect(driftBetween(period(0.7), period(0.6), { ...rule, comparisons: 10 }).alert).toBe(false);
  });

  it("stays quiet without a previous mean, or after a short lucky run", () => {
    expect(driftBetween(sumsOf([]), period(0.2), rule)).toMatchObject({ drop: null, alert: false });
    const usual = sumsOf(times(500, (i) => Number(i % 5 > 0)));
    expect(driftBetween(sumsOf(repeat(5, 1)), usual, rule).alert).toBe(false);
  });
});

describe("a run against its baseline", () => {
  const verdicts = (scores) => [scores].flat().map((score) => ({ score, passed: score >= 0.6 }));
  const compare = (rows, tolerance = 0) =>
    RunComparison.parse(
      compareRuns(
        rows.map(([a, b], i) => ({ id: `c${i}`, baseline: verdicts(a), current: verdicts(b) })),
        tolerance,
      ),
    );

  it("finds a small steady drop that the spread between cases would hide", () => {
    const rows = times(30, (i) => [0.2 + i / 40, 0.15 + i / 40]);
    expect(compare(rows).score).toMatchObject({ difference: -0.05, verdict: "regression" });
    expect(compare(rows, 0.1).score.verdict).toBe("unchanged");
  });

  it("takes cases that move both ways for noise, and lists them", () => {
    const { score, moved } = compare([...repeat(17, [1, 1]), [0.5, 1], [1, 0.75], [1, 0]]);
    expect(score.verdict).toBe("unchanged");
    expect(moved.map(({ id, flipped }) => [id, flipped])).toEqual([
      ["c19", "broken"],
      ["c18", null],
      ["c17", "fixed"],
    ]);
  });

  it("fails a tiny suite that collapses, and claims no certainty when nothing moves", () => {
    expect(compare(repeat(3, [1, 0])).passRate.verdict).toBe("regression");
    const { score } = compare(repeat(3, [1, 1]));
    expect(score.verdict).toBe("unchanged");
    expect(score.detectable).toBeGreaterThan(0.1);
  });

  it.each([5, 20, 100])("shows the drop in pass rate that it says %i quiet cases can", (n) => {
    const { detectable } = compare(repeat(n, [1, 1])).passRate;
    const random = seededRandom("flips");
    const runs = times(300, () => compare(times(n, () => [1, Number(random() >= detectable)])));
    const shown = runs.filter(({ passRate }) => passRate.verdict === "regression");
    expect(shown.length / runs.length).toBeGreaterThan(0.75);
  });

  it("judges a lone case by its repeats, and cannot without them", () => {
    expect(compare([[1, 0]]).score).toMatchObject({ difference: -1, verdict: "inconclusive" });
    expect(compare([[repeat(3, 1), repeat(3, 0)]]).score.verdict).toBe("regression");
  });

  it("gives a case one say however often it was repeated, and sets unpaired ones aside", () => {
    const { score, unpaired } = compare([
      [repeat(9, 1), repeat(9, 0.5)],
      [1, 1],
      [[], 0],
    ]);
    expect(score).toMatchObject({ n: 2, difference: -0.25 });
    expect(unpaired).toEqual(["c2"]);
  });

  it("names the criterion that moved", () => {
    const verdict = (score) => ({
      score: (1 + score) / 2,
      criteria: [
        { key: "tone", score: 1 },
        { key: "__proto__", score },
      ],
    });
    const cases = times(10, (i) => ({ id: `${i}`, baseline: [verdict(1)], current: [verdict(0)] }));
    expect(compareRuns(cases).criteria).toMatchObject([
      { key: "__proto__", verdict: "regression" },
      { key: "tone", verdict: "unchanged" },
    ]);
  });
});

it("counts a tie as half a win, and names a winner only beyond chance", () => {
  const pairs = (a, b, ties) => [
    ...repeat(a, { winner: "a", consistent: true }),
    ...repeat(b, { winner: "b", consistent: true }),
    ...repeat(ties, { winner: "tie", consistent: false }),
  ];
  expect(winRate(pairs(6, 2, 2))).toMatchObject({
    winRate: { value: 0.7 },
    flipRate: { value: 0.2 },
    better: null,
  });
  expect(winRate(pairs(20, 60, 20)).better).toBe("b");
});
