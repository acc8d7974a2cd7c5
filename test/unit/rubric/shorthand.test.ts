import { describe, expect, it } from "vitest";
import { checkRubric, parseValidRubric, rubricKey } from "../../../src/rubric/parse.ts";
import { score } from "../../../src/rubric/score.ts";

const criterion = (id, fields = {}) => ({ id, description: `Is ${id}.`, ...fields });
const flat = (fields = {}) => ({ id: "r", name: "R", criteria: [criterion("clear")], ...fields });

describe("the flat shorthand", () => {
  it("expands with its defaults", () => {
    expect(parseValidRubric(flat())).toEqual({
      key: "r",
      name: "R",
      passThreshold: 0.6,
      notApplicablePolicy: "NotAllowed",
      scales: { score: { type: "numeric", min: 0, max: 5 } },
      criteria: [
        {
          key: "clear",
          name: "clear",
          description: "Is clear.",
          weight: 1,
          passScore: 0.6,
          scale: "score",
        },
      ],
      settings: { onBadAnswer: "lenient" },
    });
  });

  it("scores on scaleMax without steps, and keeps a weight or threshold of 0", () => {
    const criteria = [criterion("a"), criterion("b", { weight: 0, passScore: 0 })];
    const rubric = parseValidRubric(flat({ criteria, scaleMax: 10, passThreshold: 0 }));
    const result = score(rubric, [
      { key: "a", value: 2.5 },
      { key: "b", value: 0 },
    ]);
    expect(result).toMatchObject({ score: 0.25, outcome: "Passed" });
    expect(result.criteria.map((node) => node.pass)).toEqual([false, true]);
  });

  it("pins its judge model, and lets settings turn leniency off", () => {
    const written = flat({
      judgeModelOverride: { model: "m", tier: "local" },
      settings: { onBadAnswer: "fail" },
    });
    expect(parseValidRubric(written).settings).toEqual({
      model: "m",
      tier: "local",
      onBadAnswer: "fail",
    });
  });

  it.each([
    [{ criteria: [] }, ["criteria"]],
    [{ scaleMax: 0 }, ["scaleMax"]],
    [{ id: "a/b" }, ["id"]],
    [
      { criteria: [criterion("a"), { id: "a", weight: -1 }] },
      ["criteria[1].description", "criteria[1].id", "criteria[1].weight"],
    ],
  ])("reports %j in its own terms", (fields, paths) => {
    expect(checkRubric(flat(fields)).problems.map(({ path }) => path)).toEqual(paths);
  });
});

describe("a rubric's key", () => {
  it("is the author's, or else a slug of the name in any script", () => {
    expect(rubricKey({ key: "Mine", name: "Other" })).toBe("Mine");
    expect(rubricKey({ name: " Support reply (v2)! " })).toBe("support-reply-v2");
    expect(rubricKey({ name: "Qualité 回答" })).toBe("qualité-回答");
    expect(rubricKey({ name: "word ".repeat(500) })).toHaveLength(99);
  });

  it("differs for names that have no letters", () => {
    expect(rubricKey({ name: "👍" })).not.toBe(rubricKey({ name: "👎" }));
  });
});
