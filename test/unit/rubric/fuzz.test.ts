import * as fc from "fast-check";
import { expect, it } from "vitest";
import { JudgeFailure } from "../../../src/core/errors.ts";
import { answerByRules } from "../../../src/evaluators/deterministic/evaluator.ts";
import { diffRubrics } from "../../../src/rubric/diff.ts";
import { checkRubric, parseValidRubric } from "../../../src/rubric/parse.ts";
import { worstAnswer } from "../../../src/rubric/scale.ts";
import { Rule } from "../../../src/rubric/schema.ts";
import { score } from "../../../src/rubric/score.ts";
import { leaves } from "../../../src/rubric/tree.ts";
import { group, leaf, refusalOf, rubricOf } from "../../support/rubrics.ts";

const RUNS = { seed: 11, numRuns: 1500 };
const junk = fc.oneof(
  fc.constantFrom(
    null,
    undefined,
    "",
    "__proto__",
    "1",
    0,
    -1,
    0.5,
    1e308,
    Number.NaN,
    [],
    {},
    [null],
    true,
  ),
  fc.jsonValue({ maxDepth: 2 }),
);
const rule = {
  path: "output",
  operator: "between",
  values: [0, { path: "cap" }],
  levelWhenTrue: 1,
};
const FULL = rubricOf(
  [
    leaf("a", { weight: 2, gate: { minimum: 0.5 }, passScore: 0.5, rule }),
    group("g", [leaf("b", { scale: "quality", anchors: { Good: "x" }, hints: ["y"] })], {
      rollup: "Minimum",
    }),
  ],
  {
    key: "k",
    bands: [{ label: "All", min: 0, max: 1 }],
    displayRange: { min: 1, max: 5 },
    settings: { samples: 2 },
  },
);
const FLAT = {
  id: "k",
  name: "K",
  scaleMax: 3,
  criteria: [{ id: "a", description: "x", weight: 1 }],
};

function slotsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsIn(value[key])]);
}

function damaged(original, edits) {
  const copy = structuredClone(original);
  for (const [pick, value] of edits) {
    const slots = slotsIn(copy);
    const [holder, key] = slots[pick % slots.length];
    holder[key] = structuredClone(value);
  }
  return copy;
}

it("refuses a damaged rubric with its problems, or else can score and compare it", async () => {
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(999)), junk), { minLength: 1, maxLength: 3 });
  const seen = new Set();
  const check = (input) => {
    const { valid, problems } = checkRubric(input);
    seen.add(valid);
    if (!valid) {
      expect(refusalOf(() => parseValidRubric(input))).toMatchObject({ status: 400, problems });
      return;
    }
    const rubric = parseValidRubric(input);
    const answers = leaves(rubric).map(({ key, scale }) => ({ key, ...worstAnswer(scale) }));
    expect(score(rubric, answers).displayScore).toSatisfy(Number.isFinite);
    expect(diffRubrics(rubric, parseValidRubric(JSON.parse(JSON.stringify(rubric)))).bump).toBe(
      "None",
    );
  };
  const nearMiss = fc.tuple(fc.constantFrom(FULL, FLAT), edits).map((pair) => damaged(...pair));
  await fc.assert(fc.property(fc.oneof({ arbitrary: nearMiss, weight: 9 }, junk), check), RUNS);
  expect(seen.size).toBe(2);
});

it("refuses a rule, or else answers with it on any subject", async () => {
  const joined = (parts, by) =>
    fc
      .array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 })
      .map((list) => list.join(by));
  const path = joined(["output", "output", "text", "*", "0", "-1", "a", "__proto__"], ".");
  const pattern = joined(
    [..."a.*+?()[]{}|^$\\-", "(?", "<", "\\u", "\\c", "\\p{", "{2,1}", "\ud800"],
    "",
  );
  const values = fc.array(fc.oneof(junk, pattern, fc.nat(9), fc.record({ path })), {
    maxLength: 2,
  });
  const operator = fc.oneof(
    fc.constantFrom(...Rule.shape.operator.options),
    fc.constant("matches"),
  );
  const output = fc.oneof(junk, pattern, fc.json({ maxDepth: 2 }));
  let answered = 0;
  const check = (fields, output) => {
    const rubric = rubricOf([
      leaf("a", { rule: { ...fields, levelWhenTrue: 1, levelWhenFalse: 0 } }),
    ]);
    if (!checkRubric(rubric).valid) return;
    try {
      const answers = answerByRules(leaves(parseValidRubric(rubric)), { data: { output } });
      expect([0, 1]).toContain(score(rubric, answers).score);
      answered++;
    } catch (error) {
      if (!(error instanceof JudgeFailure)) throw error;
    }
  };
  await fc.assert(fc.property(fc.record({ path, operator, values }), output, check), RUNS);
  expect(answered).toBeGreaterThan(100);
});
