import { expect, it } from "vitest";
import { findQuotes } from "../../src/ui/components/subject.tsx";

const found = (text, ...quotes) =>
  findQuotes(text, quotes).map(({ start, end }) => text.slice(start, end));

it("finds a verified quote where it stands, white space and accents aside", () => {
  expect(found("a  big\n\tcat sat", " bigcat ", "cat sat")).toEqual(["big\n\tcat", "cat sat"]);
  expect(found("😀 the cafe\u0301 closed", "café")).toEqual(["cafe\u0301"]);
  expect(found("plain", "absent", " ")).toEqual([]);
});

it("finds a quote inside JSON, escaped or with its punctuation", () => {
  const json = JSON.stringify({ said: 'a "b"\nc', n: [1] }, null, 2);
  expect(found(json, 'a "b"\nc', '"n":[1]')).toEqual(['a \\"b\\"\\nc', '"n": [\n    1\n  ]']);
});

it("finds a long quote in repetitive text", () => {
  const [span] = findQuotes(`${"a ".repeat(1000)}b`, [`${"a".repeat(300)}b`]);
  expect(span).toMatchObject({ start: 1400, end: 2001 });
});
