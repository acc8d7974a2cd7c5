import { expect, it } from "vitest";
import { corrections } from "../../src/rubric/corrections.ts";

it("teaches the worst mistakes of both directions in turn, with people's answers", () => {
  const mistake = (id, expected, actual) => ({
    subjectDigest: id,
    reviewIds: [id],
    expected,
    actual,
  });
  const mistakes = [mistake("soft", 0, 1), mistake("less soft", 0, 0.8), mistake("harsh", 1, 0.4)];
  const labelled = mistakes.map(({ subjectDigest, expected }) => ({
    reviews: [{ evaluationId: subjectDigest, answers: [{ key: "tone", value: expected }] }],
  }));
  expect(corrections(mistakes, labelled, 2)).toEqual([
    { subjectDigest: "soft", answers: [{ key: "tone", value: 0 }], taught: true },
    { subjectDigest: "harsh", answers: [{ key: "tone", value: 1 }], taught: true },
  ]);
});
