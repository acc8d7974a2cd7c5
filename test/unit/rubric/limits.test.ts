import { describe, expect, it } from "vitest";
import { LIMITS } from "../../../src/core/limits.ts";
import { diffRubrics } from "../../../src/rubric/diff.ts";
import { checkRubric, parseValidRubric } from "../../../src/rubric/parse.ts";
import { score } from "../../../src/rubric/score.ts";
import { group, leaf, refusalOf, rubricOf, times } from "../../support/rubrics.ts";

const wide = (count) => rubricOf(times(count, (index) => leaf(`k${index}`)));
const nested = (depth) =>
  rubricOf(times(depth - 1, String).reduce((inner, key) => [group(key, inner)], [leaf("a")]));
const withRule = (operator, value) =>
  rubricOf([leaf("a", { rule: { path: "output", operator, values: [value], levelWhenTrue: 1 } })]);
const withScales = (scales) => rubricOf([leaf("a")], { scales });
const levels = (count) => ({
  type: "levels",
  levels: times(count, (i) => ({ label: `Level ${i}`, value: 0 })),
});

describe("a large rubric", () => {
  it("is scored and compared with as many criteria as are allowed", () => {
    expect(LIMITS.criteria).toBeGreaterThanOrEqual(200);
    const rubric = parseValidRubric(wide(LIMITS.criteria));
    const answers = rubric.criteria.map(({ key }, index) => ({ key, value: index % 2 }));
    expect(score(rubric, answers)).toMatchObject({ score: 0.5, completeness: 1 });
    expect(diffRubrics(wide(1), rubric).changes).toHaveLength(LIMITS.criteria - 1);
  });

  it("is scored at the deepest nesting allowed", () => {
    expect(LIMITS.nesting).toBeGreaterThanOrEqual(10);
    const { criteria } = score(parseValidRubric(nested(LIMITS.nesting)), [
      { key: "a", value: 0.3 },
    ]);
    expect(criteria.map((node) => node.contribution)).toEqual(times(LIMITS.nesting, () => 0.3));
  });

  it.each([
    [`over ${LIMITS.criteria} criteria`, () => wide(LIMITS.criteria + 1)],
    [`over ${LIMITS.nesting} deep`, () => nested(LIMITS.nesting + 1)],
    [`over ${LIMITS.nesting} deep`, () => nested(20_000)],
    [
      `over ${LIMITS.jsonDepth} levels deep`,
      () =>
        withRule(
          "equals",
          times(20_000, String).reduce((x) => [x]),
        ),
    ],
    [
      `${LIMITS.rubricBytes} bytes`,
      () => ({ ...wide(1), instructions: "é".repeat(LIMITS.rubricBytes / 2) }),
    ],
    [`over ${LIMITS.levels} levels`, () => withScales({ unit: levels(LIMITS.levels + 1) })],
    [
      `over ${LIMITS.keyLength} characters`,
      () => withScales({ ["s".repeat(LIMITS.keyLength + 1)]: levels(2) }),
    ],
    [
      `over ${LIMITS.levels} bands`,
      () => ({ ...wide(1), bands: times(LIMITS.levels + 1, () => ({})) }),
    ],
    [
      `over ${LIMITS.patternLength} characters`,
      () => withRule("matches", "a".repeat(LIMITS.patternLength + 1)),
    ],
    [`over ${LIMITS.patternSteps} steps`, () => withRule("matches", "a{1000}".repeat(6))],
  ])("is refused when %s", (words, make) => {
    expect(checkRubric(make()).problems).toMatchObject([
      { message: expect.stringContaining(words) },
    ]);
  });

  it("has every bad answer listed, without repeating a long list of labels in each", () => {
    const rubric = { ...wide(300), scales: { unit: levels(LIMITS.levels) } };
    const { problems } = refusalOf(() =>
      score(
        rubric,
        rubric.criteria.map(({ key }) => ({ key, level: "x" })),
      ),
    );
    expect(problems).toHaveLength(300);
    expect(problems[0].message).toBe(
      `"k0": This scale takes the exact label of one of its ${LIMITS.levels} levels.`,
    );
  });
});

describe("a name that JavaScript objects also have", () => {
  it.each(["constructor", "toString", "__proto__"])("%s is an ordinary key and label", (name) => {
    const unit = {
      type: "levels",
      levels: [
        { label: "No", value: 0 },
        { label: name, value: 1 },
      ],
    };
    const rubric = parseValidRubric(rubricOf([leaf(name)], { scales: { unit } }));
    expect(score(rubric, [{ key: name, level: name }]).score).toBe(1);
    expect(score(rubric, []).score).toBeNull();
    expect(diffRubrics(rubric, { ...rubric, criteria: [leaf(name, { weight: 2 })] }).bump).toBe(
      "Major",
    );
  });

  it.each(["constructor", "__proto__"])("%s is no scale or field by inheritance", (name) => {
    const paths = (rubric) => checkRubric(rubric).problems.map(({ path }) => path);
    expect(paths(rubricOf([leaf("a", { scale: name })]))).toEqual(["criteria[0].scale"]);
    expect(paths(rubricOf([leaf("a", { [name]: { weight: 2 } })]))).toEqual([
      `criteria[0].${name}`,
    ]);
  });

  it("is refused, not dropped, where it cannot be kept", () => {
    const name = "__proto__";
    const rubric = rubricOf([leaf("a", { scale: name, anchors: { [name]: "x" } })], {
      scales: { [name]: levels(2) },
    });
    const message = expect.stringContaining("is reserved");
    expect(checkRubric(rubric).problems).toEqual([
      { path: "scales.__proto__", message },
      { path: "criteria[0].anchors.__proto__", message },
    ]);
  });
});
