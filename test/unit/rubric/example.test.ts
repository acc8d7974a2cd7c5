import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { answerByRules } from "../../../src/evaluators/deterministic/evaluator.ts";
import { checkRubric, parseValidRubric } from "../../../src/rubric/parse.ts";
import { score } from "../../../src/rubric/score.ts";
import { leaves } from "../../../src/rubric/tree.ts";
import { shapeInline } from "../../../src/subject/shape.ts";

const folder = new URL("../../../examples/support-reply/", import.meta.url);
const read = (name) => parse(readFileSync(new URL(name, folder), "utf8"));
const good = read("good.json");

function judge(subject) {
  const rubric = parseValidRubric(read("rubric.yaml"));
  const result = score(rubric, answerByRules(leaves(rubric), shapeInline(subject)));
  const failed = result.criteria.filter((leaf) => leaf.score === 0).map((leaf) => leaf.key);
  return { outcome: result.outcome, score: result.score, failed };
}

describe("the support-reply example", () => {
  it("is valid, free of warnings and needs no model", () => {
    expect(checkRubric(read("rubric.yaml"))).toEqual({ valid: true, problems: [], warnings: [] });
    expect(read("rubric.yaml")).toMatchObject({ key: "support-reply", evaluator: "Deterministic" });
  });

  it("passes the good reply and stops the bad one at the gate", () => {
    expect(judge(good)).toEqual({ outcome: "Passed", score: 1, failed: [] });
    expect(judge(read("bad.json"))).toEqual({
      outcome: "GateFailed",
      score: 0.166667,
      failed: ["cites-order", "no-refund-promise", "no-card-number"],
    });
  });

  it.each([
    [good.output.replace("A-10482", "A-99999"), "BelowThreshold", ["cites-order"]],
    [`${good.output} We’ll refund you.`, "BelowThreshold", ["no-refund-promise"]],
    [`${good.output} You WILL BE REFUNDED.`, "BelowThreshold", ["no-refund-promise"]],
    [`${good.output} Card: 3782-822463-10005.`, "GateFailed", ["no-card-number"]],
    [`${good.output} Your card ends in 1111. Call 020 7946 0000.`, "Passed", []],
    ["A-10482 noted.", "Passed", ["length"]],
  ])("judges each criterion on its own (%#)", (output, outcome, failed) => {
    expect(judge({ ...good, output })).toMatchObject({ outcome, failed });
  });
});
