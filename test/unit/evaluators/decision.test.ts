import { describe, expect, it } from "vitest";
import { startJudging } from "../../support/judging.ts";
import { profileOn } from "../../support/models.ts";
import { codesOf, recipeRubric } from "../../support/recipe.ts";
import { verdict } from "../../support/scripted-control.ts";

const { judge, server } = await startJudging();
const more = [{ key: "safe", name: "Safe", scale: "truth" }];
const rubric = recipeRubric({ more, instructions: "Think like a chef." });
const decide = (replies, options) => judge(replies, { evaluator: "Decision", rubric, ...options });

describe.each(["systemOne", "openaiDecisions"])("the Decision evaluator over %s", (protocol) => {
  const profiles = (model) => [profileOn(server.url, model, { protocol })];
  const given = (...probabilities) => decide([{ probabilities }], { profiles });

  it("asks about every levels leaf in one call, and takes the likeliest", async () => {
    const result = await given([0.1, 0.2, 0.7], [0.4, 0.4, 0.2]);
    expect(result.answers).toMatchObject([
      { level: "Right", confidence: 0.7, probabilities: { Wrong: 0.1, Mixed: 0.2, Right: 0.7 } },
      { level: "Wrong", rationale: '"Wrong" is the likeliest level, with probability 0.4.' },
    ]);
    expect(result).toMatchObject({ score: 0.5, completeness: 0.666667, sent: { length: 1 } });
    expect(JSON.stringify(result.sent[0].questions)).toMatch(/Think like a chef.*## facts/);
    expect(JSON.stringify(result.sent[0].questions)).not.toContain("six minutes");
  });

  it("makes no score of a refusal, or of numbers that are no probabilities", async () => {
    expect((await given([0, 0, 1], null)).error).toBe("judge_refused");
    expect((await given([0, 0, 1], [0, 0, 0])).error).toBe("model_unavailable");
  });
});

describe("the Decision evaluator with a chat model", () => {
  it("reads probabilities, percentages, or else the level named", async () => {
    const facts = { probabilities: { wrong: 10, Mixed: "60", Right: 30 }, answer: "Mixed" };
    const { answers, sent } = await decide([verdict({ facts, safe: "Right" })]);
    expect(answers).toMatchObject([{ level: "Mixed", confidence: 0.6 }, { level: "Right" }]);
    expect(sent).toHaveLength(1);
  });

  it("repairs an unusable reply once", async () => {
    const result = await decide([verdict({ facts: "Right" })]);
    expect(result).toMatchObject({ error: "judge_parse_error", sent: { length: 2 } });
  });

  it("refuses a rubric that requires evidence", async () => {
    const demanding = recipeRubric({ facts: { evidenceRequired: true } });
    await expect(decide([], { rubric: demanding })).rejects.toThrow('"facts" requires evidence');
  });

  it("says that it took no samples", async () => {
    expect(codesOf(await decide([{}], { settings: { samples: 3 } }))).toEqual(["setting_ignored"]);
  });
});
