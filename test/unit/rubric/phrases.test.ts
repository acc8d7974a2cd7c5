import { expect, it } from "vitest";
import { patternOf, phrasesIn } from "../../../src/rubric/phrases.ts";
import { MUST_NOT, outcome } from "../../support/rules.ts";

const PHRASES = ["as an AI", "I can't", "$5 (net) a|b", "größe", String.raw`C:\Quit\s+ [x]/y`];
const ban = { operator: "matches", values: [patternOf(PHRASES)], ...MUST_NOT };

it.each([
  ["Well, AS AN\nai I think", "fail"],
  ["i can’t", "fail"],
  ["It is $5 (NET) a|b.", "fail"],
  ["GRÖßE", "fail"],
  [String.raw`c:\quit\s+ [X]/y`, "fail"],
  ["b, 5 net a, and I can", "pass"],
])("a ban of phrases gives %j a %s", (output, expected) => {
  expect(outcome(ban, { output })).toBe(expected);
});

it("gives back the phrases of its own patterns, and of no other", () => {
  expect(phrasesIn(patternOf(PHRASES))).toEqual(PHRASES);
  for (const other of ["sorry", "(?i)", "(?i)a|", "(?i)a.b", "(?i)\\bno", "(?i)a b", 5]) {
    expect(phrasesIn(other), String(other)).toBeUndefined();
  }
});
