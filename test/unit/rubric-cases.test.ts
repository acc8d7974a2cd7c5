import { expect, it } from "vitest";
import { diffRubrics } from "../../src/rubric/diff.ts";
import { parseValidRubric } from "../../src/rubric/parse.ts";
import { score } from "../../src/rubric/score.ts";
import { describeShared, sharedRows } from "../support/shared.ts";

describeShared("the reference cases", () => {
  it("scores or refuses every scoring case as expected", () => {
    const rows = sharedRows("cases/scoring.jsonl");
    expect(rows.length).toBeGreaterThan(0);
    for (const { id, rubric, answers, expected } of rows) {
      const parsed = parseValidRubric(rubric);
      if (expected.refused) {
        expect(() => score(parsed, answers), id).toThrow("An answer is not valid");
        continue;
      }
      const result = score(parsed, answers);
      const criteria = Object.fromEntries(result.criteria.map((node) => [node.key, node]));
      expect({ ...result, criteria }, id).toMatchObject(expected);
    }
  });

  it("gives every pair of versions its expected bump", () => {
    const rows = sharedRows("cases/bumps.jsonl");
    expect(rows.length).toBeGreaterThan(0);
    for (const { id, base, draft, expected } of rows) {
      expect(diffRubrics(parseValidRubric(base), parseValidRubric(draft)).bump, id).toBe(expected);
    }
  });
});
