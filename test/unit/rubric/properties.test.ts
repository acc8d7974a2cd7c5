import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { diffRubrics } from "../../../src/rubric/diff.ts";
import { parseValidRubric } from "../../../src/rubric/parse.ts";
import { score } from "../../../src/rubric/score.ts";
import { group, leaf, rubricOf } from "../../support/rubrics.ts";

const LAST_DIGIT = 1.1e-6;
const fraction = fc.integer({ min: 0, max: 20 }).map((steps) => steps / 20);
const common = fc.record(
  { weight: fc.constantFrom(0, 0.1, 1, 2.5, 1000), gate: fc.record({ minimum: fraction }) },
  { requiredKeys: [] },
);
const leafPlan = fc.record({
  common,
  notApplicablePolicy: fc.constantFrom("ExcludeAndRedistribute", "CountAsZero", "FailEvaluation"),
  answer: fc.oneof(
    { arbitrary: fc.record({ value: fraction, confidence: fraction }), weight: 5 },
    fc.constantFrom({}, { notApplicable: true }),
  ),
});
const plansOf = (depth) => {
  const rollup = fc.constantFrom("WeightedMean", "Minimum", "Maximum");
  const node =
    depth === 0
      ? leafPlan
      : fc.oneof(leafPlan, fc.record({ common, rollup, children: plansOf(depth - 1) }));
  return fc.array(node, { minLength: 1, maxLength: 3 });
};
const cases = fc.tuple(plansOf(3), fraction).map(([plans, passThreshold]) => {
  const answers = [];
  const build = (siblings, prefix) =>
    siblings.map(({ common, rollup, children, notApplicablePolicy, answer }, index) => {
      const key = `${prefix}${index}`;
      if (children) return group(key, build(children, key), { ...common, rollup });
      answers.push({ key, ...answer });
      return leaf(key, { ...common, notApplicablePolicy });
    });
  return { rubric: parseValidRubric(rubricOf(build(plans, "k"), { passThreshold })), answers };
});
const always = (check) => fc.assert(fc.property(cases, fc.nat(), check), { seed: 7, numRuns: 300 });
const reversed = (criteria) =>
  criteria
    .map((node) => (node.criteria ? { ...node, criteria: reversed(node.criteria) } : node))
    .reverse();

describe("for any rubric and answers", () => {
  it("every figure is from 0 to 1, and the score lies between the leaves' scores", () => {
    always(({ rubric, answers }) => {
      const result = score(rubric, answers);
      const figures = result.criteria.flatMap((node) => [
        node.score,
        node.weightShare,
        node.contribution,
      ]);
      figures.push(result.score, result.completeness, result.confidence);
      expect(figures.filter((x) => x !== null && !(x >= 0 && x <= 1))).toEqual([]);
      const given = result.criteria
        .filter((node) => node.score !== null && answers.some(({ key }) => key === node.key))
        .map((node) => node.score);
      expect(result.score === null).toBe(given.length === 0);
      if (result.score === null) return;
      expect(result.score).toBeGreaterThanOrEqual(Math.min(...given));
      expect(result.score).toBeLessThanOrEqual(Math.max(...given));
    });
  });

  it("the top level's contributions add up to the score", () => {
    always(({ rubric, answers }) => {
      const result = score(rubric, answers);
      const top = result.criteria.filter(({ key }) =>
        rubric.criteria.some((node) => node.key === key),
      );
      const total = top.reduce((sum, node) => sum + (node.contribution ?? 0), 0);
      expect(total).toBeCloseTo(result.score ?? 0, 5);
    });
  });

  it("the order of answers and of siblings does not matter", () => {
    always(({ rubric, answers }) => {
      const result = score(rubric, answers);
      expect(score(rubric, answers.toReversed())).toEqual(result);
      const mirror = { ...rubric, criteria: reversed(rubric.criteria) };
      const mirrored = score(mirror, answers);
      expect(Math.abs(mirrored.score - result.score)).toBeLessThan(LAST_DIGIT);
      expect(mirrored.outcome).toBe(result.outcome);
      expect(["None", "Patch"]).toContain(diffRubrics(rubric, mirror).bump);
    });
  });

  it("raising an answer never lowers the score, nor loses a pass", () => {
    always(({ rubric, answers }, pick) => {
      const valued = answers.filter((answer) => answer.value !== undefined);
      fc.pre(valued.length > 0);
      const chosen = valued[pick % valued.length];
      const raised = answers.map((each) =>
        each === chosen ? { ...each, value: (each.value + 1) / 2 } : each,
      );
      const [before, after] = [score(rubric, answers), score(rubric, raised)];
      expect(after.score).toBeGreaterThanOrEqual(before.score);
      expect(after.passed || !before.passed).toBe(true);
    });
  });

  it("an advisory leaf changes nothing", () => {
    always(({ rubric, answers }) => {
      const criteria = [...rubric.criteria, leaf("aside", { advisory: true, weight: 9 })];
      const result = score({ ...rubric, criteria }, [
        ...answers,
        { key: "aside", value: 0, confidence: 0 },
      ]);
      expect({ ...result, criteria: result.criteria.slice(0, -1) }).toEqual(score(rubric, answers));
    });
  });
});
