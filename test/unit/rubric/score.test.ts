import { describe, expect, it } from "vitest";
import { parseValidRubric } from "../../../src/rubric/parse.ts";
import { clampValue, nearestAnswer, worstAnswer } from "../../../src/rubric/scale.ts";
import { requireSupport, score } from "../../../src/rubric/score.ts";
import { group, leaf, QUALITY, refusalOf, rubricOf } from "../../support/rubrics.ts";

const NA = { notApplicable: true };
const GATE = { gate: { minimum: 0.6 } };
const LATENCY = { type: "numeric", min: 1, max: 5, step: 0.1, higherIsBetter: false };

/** Answers are given by key: a value, or the fields of an answer. */
function scored(criteria, given, fields = {}, options = {}) {
  const answers = Object.entries(given).map(([key, answer]) =>
    typeof answer === "number" ? { key, value: answer } : { key, ...answer },
  );
  const result = score(parseValidRubric(rubricOf(criteria, fields)), answers, options);
  return { ...result, ...Object.fromEntries(result.criteria.map((node) => [node.key, node])) };
}

describe("a leaf", () => {
  it("scores its level's value, or its place on a numeric scale", () => {
    expect(scored([leaf("a", { scale: "quality" })], { a: { level: "Fair" } }).score).toBe(0.5);
    expect(scored([leaf("a")], { a: 1.3 }, { scales: { unit: LATENCY } }).score).toBe(0.925);
  });

  it("is unanswered with no answer or an empty one, which is never a 0", () => {
    expect(scored([leaf("a"), leaf("b"), leaf("c")], { a: 1, b: { value: null } })).toMatchObject({
      score: 1,
      completeness: 0.333333,
      b: { score: null, weightShare: null, contribution: null },
    });
  });

  it.each([
    ["ExcludeAndRedistribute", null, 1, "Scored"],
    ["CountAsZero", 0, 0.5, "Scored"],
    ["FailEvaluation", null, 1, "NotApplicableFailure"],
  ])("marked not applicable follows %s, whatever its value", (policy, own, score, outcome) => {
    const given = { a: 1, b: { ...NA, value: 1 } };
    const expected = { score, outcome, completeness: 1, b: { score: own } };
    const inherited = scored([leaf("a"), leaf("b")], given, { notApplicablePolicy: policy });
    const overriding = scored([leaf("a"), leaf("b", { notApplicablePolicy: policy })], given, {
      notApplicablePolicy: "NotAllowed",
    });
    expect([inherited, overriding]).toMatchObject([expected, expected]);
  });

  it.each(["CountAsZero", "FailEvaluation"])("counts for nothing if advisory (%s)", (policy) => {
    const criteria = [leaf("a"), leaf("b", { advisory: true, notApplicablePolicy: policy })];
    const whole = { score: 1, completeness: 1, outcome: "Scored" };
    expect(scored(criteria, { a: 1, b: 0.2 })).toMatchObject({
      ...whole,
      b: { score: 0.2, weightShare: null },
    });
    expect(scored(criteria, { a: 1, b: NA })).toMatchObject({ ...whole, b: { score: null } });
    expect(scored(criteria, { a: 1 })).toMatchObject(whole);
  });

  it("passes at its passScore, which is no gate", () => {
    const criteria = [...["a", "b", "c"].map((key) => leaf(key, { passScore: 0.6 })), leaf("d")];
    const result = scored(criteria, { a: 0.5999996, b: 0.59, d: 1 }, { passThreshold: 0.5 });
    expect(result.criteria.map((node) => node.pass)).toEqual([true, false, null, null]);
    expect(result.outcome).toBe("Passed");
  });
});

describe("an answer", () => {
  const rubric = rubricOf(
    [
      leaf("level", { scale: "quality" }),
      group("g", [leaf("number")]),
      leaf("aside", { advisory: true }),
    ],
    { scales: { quality: QUALITY, unit: LATENCY }, notApplicablePolicy: "NotAllowed" },
  );

  it.each([
    [{ key: "level", level: "good" }, "level", 'Did you mean "Good"?'],
    [{ key: "level", value: 1 }, "level", "takes a level"],
    [{ key: "number", level: "Good" }, "value", "takes a number"],
    [{ key: "number", value: 5.1 }, "value", "outside the scale"],
    [{ key: "number", value: Number.NaN }, "value", "outside the scale"],
    [{ key: "number", value: 1.05 }, "value", "steps of 0.1"],
    [{ key: "aside", value: 0 }, "value", "outside the scale"],
    [{ key: "aside", ...NA }, "notApplicable", "may not be marked"],
    [{ key: "g", value: 1 }, "key", "is a group"],
    [{ key: "numbr", value: 1 }, "key", 'Did you mean "number"?'],
  ])("is refused, not clamped: %j", (answer, field, words) => {
    expect(refusalOf(() => score(rubric, [answer]))).toMatchObject({
      code: "answer_refused",
      problems: [{ path: `answers[0].${field}`, message: expect.stringContaining(words) }],
    });
  });

  it("is refused when repeated, along with every other bad one", () => {
    const answers = [{ key: "number" }, { key: "number" }, { key: "other" }];
    const { problems } = refusalOf(() => score(rubric, answers));
    expect(problems.map(({ path }) => path)).toEqual(["answers[1].key", "answers[2].key"]);
  });

  it("needs its required rationale and evidence on submission", () => {
    const strict = rubricOf([leaf("a", { rationaleRequired: true, evidenceRequired: true })]);
    const submit = (fields) => () => requireSupport(strict, [{ key: "a", ...fields }]);
    const { problems } = refusalOf(submit({ value: 1, rationale: " ", quotes: [""] }));
    expect(problems.map(({ path }) => path)).toEqual(["answers[0].rationale", "answers[0].quotes"]);
    expect(submit({ value: 1, rationale: "Because.", quotes: ["x"] })).not.toThrow();
    expect(submit({ ...NA, rationale: "Nothing to quote." })).not.toThrow();
  });
});

describe("a rollup", () => {
  const tree = (rollup) => [
    group("g", [leaf("a", { weight: 3 }), leaf("b"), leaf("c", { weight: 0 })], { rollup }),
    leaf("d"),
  ];
  const given = { a: 0.8, b: 0.4, c: 0.1, d: 1 };

  it("weighs children, and lists each node's share and contribution in tree order", () => {
    const { criteria, score } = scored(tree(undefined), given);
    expect(score).toBe(0.85);
    expect(
      criteria.map((node) => [node.key, node.score, node.weightShare, node.contribution]),
    ).toEqual([
      ["g", 0.7, 0.5, 0.35],
      ["a", 0.8, 0.75, 0.3],
      ["b", 0.4, 0.25, 0.05],
      ["c", 0.1, 0, 0],
      ["d", 1, 0.5, 0.5],
    ]);
  });

  it.each([
    ["Minimum", 0.1],
    ["Maximum", 0.8],
  ])("by %s ignores weights, and names no contribution below it", (rollup, score) => {
    expect(scored(tree(rollup), given)).toMatchObject({
      g: { score, contribution: score / 2 },
      a: { weightShare: 0.75, contribution: null },
    });
  });

  it("is unweighted when the included weights total 0, and null with nothing included", () => {
    const criteria = [leaf("a", { weight: 0 }), leaf("b", { weight: 0 }), group("g", [leaf("c")])];
    expect(scored(criteria, { a: 1, b: 0.5 })).toMatchObject({
      score: 0.75,
      a: { weightShare: 0.5 },
      g: { score: null },
    });
  });

  it("rounds only what it reports", () => {
    const result = scored([leaf("a"), leaf("b"), leaf("c")], { a: 1, b: 0, c: 0 });
    expect(result).toMatchObject({ score: 0.333333, displayScore: 33.333333 });
  });
});

describe("a gate", () => {
  it.each([
    [0.6, false],
    [0.5999996, false],
    [0.59, true],
    [NA, false],
    [{}, true],
  ])("at 0.6, given %j, fails: %s", (a, gateFailed) => {
    const result = scored([group("g", [leaf("a", GATE)]), leaf("b")], { a, b: 1 });
    expect(result).toMatchObject({ a: { gateFailed }, g: { gateFailed: false } });
    expect(result.outcome).toBe(gateFailed ? "GateFailed" : "Scored");
  });

  it("on a group without a score fails for a gap at any depth, even at minimum 0", () => {
    const criteria = [group("g", [group("h", [leaf("a"), leaf("b")])], { gate: { minimum: 0 } })];
    const failed = (given) => scored(criteria, given).g.gateFailed;
    expect([{ a: NA }, { a: NA, b: NA }, { a: 0 }].map(failed)).toEqual([true, false, false]);
  });
});

describe("the result", () => {
  const failing = { notApplicablePolicy: "FailEvaluation" };

  it.each([
    ["Incomplete", null, {}, { a: NA }, { ...failing, minimumCompleteness: 0.5 }],
    ["NotApplicableFailure", false, {}, { a: NA }, failing],
    ["NotApplicableFailure", false, GATE, { a: 0, b: NA }, failing],
    ["Incomplete", null, {}, {}, {}],
    ["Incomplete", false, {}, {}, { passThreshold: 0 }],
    ["Incomplete", false, GATE, {}, {}],
    ["GateFailed", false, GATE, { a: 0.5, b: 1 }, { passThreshold: 0.7 }],
    ["Passed", true, {}, { a: 0.1, b: 0.7 }, { passThreshold: 0.4 }],
    ["BelowThreshold", false, {}, { a: 0.399999 }, { passThreshold: 0.4 }],
    ["Scored", null, GATE, { a: 1 }, { minimumCompleteness: 0.5 }],
  ])(
    "is %s, passed %s, by the first rule that fits (%#)",
    (outcome, passed, own, given, fields) => {
      expect(scored([leaf("a", own), leaf("b")], given, fields)).toMatchObject({ outcome, passed });
    },
  );

  it("takes a call's threshold over the rubric's", () => {
    expect(scored([leaf("a")], { a: 0 }, { passThreshold: 1 }, { passThreshold: 0 }).passed).toBe(
      true,
    );
  });

  it("is complete, yet has no score, when nothing applies", () => {
    expect(scored([leaf("a")], { a: NA })).toMatchObject({
      completeness: 1,
      score: null,
      outcome: "Incomplete",
    });
  });

  it.each([
    [0, "Low", 1],
    [0.5, "High", 3],
    [1, "High", 5],
    [{}, null, null],
  ])("shows %j in band %s as %s, whatever the outcome", (a, band, displayScore) => {
    const bands = [
      { label: "High", min: 0.5, max: 1 },
      { label: "Low", min: 0, max: 0.5 },
    ];
    const fields = { bands, displayRange: { min: 1, max: 5 } };
    expect(scored([leaf("a", GATE)], { a }, fields)).toMatchObject({ band, displayScore });
  });

  it("weighs confidence by shares from leaf to root, over the included leaves that give one", () => {
    const criteria = [
      group("g", [leaf("a"), leaf("b")], { rollup: "Minimum" }),
      leaf("c"),
      leaf("aside", { advisory: true }),
      leaf("skipped"),
      leaf("weightless", { weight: 0 }),
    ];
    const sure = (confidence) => ({ value: 1, confidence });
    const ignored = {
      b: 1,
      aside: sure(0),
      skipped: { ...NA, confidence: 0 },
      weightless: sure(0),
    };
    expect(scored(criteria, { ...ignored, a: sure(0.3), c: sure(0.9) }).confidence).toBe(0.7);
    expect(scored(criteria, ignored).confidence).toBeNull();
  });
});

describe("snapping to a scale", () => {
  it("stays in range and on a step, with ties going to the lower score", () => {
    const even = { type: "numeric", min: 0, max: 5, step: 2 };
    expect([-1, 1, 1.1, 9].map((value) => clampValue(even, value))).toEqual([0, 0, 2, 4]);
    expect(clampValue(LATENCY, 1.25)).toBe(1.3);
    expect(nearestAnswer(QUALITY, 0.75)).toEqual({ level: "Fair" });
    expect([QUALITY, LATENCY].map(worstAnswer)).toEqual([{ level: "Poor" }, { value: 5 }]);
  });
});
