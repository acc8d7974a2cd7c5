import { describe, expect, it } from "vitest";
import { deterministic } from "../../../src/evaluators/deterministic/evaluator.ts";
import { pathReader } from "../../../src/evaluators/deterministic/paths.ts";
import { parseValidRubric } from "../../../src/rubric/parse.ts";
import { leaf, rubricOf } from "../../support/rubrics.ts";
import { answer } from "../../support/rules.ts";

const ABSENT = undefined;

describe("an operator", () => {
  it.each([
    ["equals", [1], [1], ["1", true, [1], null, ABSENT]],
    ["equals", [null], [null], [0, "", ABSENT]],
    [
      "equals",
      [{ a: [1], b: 2 }],
      [{ b: 2, a: [1] }],
      [{ a: [1] }, { a: { 0: 1 }, b: 2 }, { a: [1], c: 2 }],
    ],
    ["notEquals", ["a"], ["A", "a ", 1, null], ["a"]],
    ["in", ["a", 2, [3]], ["a", 2, [3]], ["2", 3, ABSENT]],
    ["notIn", ["a", 2], ["b", "2"], ["a", 2]],
    ["contains", ["ab"], ["cabs", ["x", "ab"]], ["AB", ["cabs"], { ab: 1 }, ABSENT]],
    ["contains", [42], ["order 42", [42]], [42, ["42"]]],
    ["contains", [{ a: 1 }], [[{ a: 2 }, { a: 1 }]], ["[object Object]", [{ a: 1, b: 1 }, {}]]],
    ["exists", [], ["", 0, false, []], [null, ABSENT]],
    [
      "isJson",
      [],
      [{}, [], '{"a": 1}', "null", "3"],
      ["", "{a: 1}", "```json\n{}\n```", 3, null, ABSENT],
    ],
    [
      "lengthBetween",
      [2, 3],
      ["ab", "😀😀😀", [1, 2, 3]],
      ["a", "abcd", [], 22, { a: 1, b: 2 }, ABSENT],
    ],
    ["gte", [0], [0, " 2.5 ", "1e3"], [-1, "", "0x10", "3 kg", true, null, [1], ABSENT]],
    ["lte", ["10"], [10, "9"], [10.1, "", null, ABSENT]],
    ["between", [1, 2], [1, "1.5", 2], [0.9, 2.1, ABSENT]],
    ["matches", ["\\d{3}"], ["room 101.", ["101"], { a: [101] }], ["10", 101, ["10"], ABSENT]],
    ["matches", ["\\\\k\\Q\\Z\\E"], ["\\k\\Z"], ["kZ"]],
    ["matches", ["(?i)^yes$"], ["YES"], ["no\nyes"]],
    ["matches", ["^\\p{L}+\\u0021$"], ["Привет!"], ["1!"]],
  ])("%s %j is true and false where it should be", (operator, values, yes, no) => {
    const holds = (output) => answer({ operator, values }, { output }).value === 1;
    expect(yes.filter((output) => !holds(output))).toEqual([]);
    expect(no.filter(holds)).toEqual([]);
  });

  it("ends on a pattern that a backtracking engine never would", () => {
    const output = `${"a".repeat(50_000)}!`;
    expect(answer({ operator: "matches", values: ["^(a+)+$"] }, { output }).value).toBe(0);
  });

  it("compares JSON of any depth inside strings", () => {
    const deep = `{"a":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
    const rule = { path: "output.a", operator: "equals", values: [{ path: "reference.a" }] };
    expect(answer(rule, { output: deep, reference: ` ${deep}` }).value).toBe(1);
  });
});

describe("a path", () => {
  const data = {
    items: [{ name: "a", tags: [1, 2] }, { tags: [3] }, '{"name": "c"}'],
    none: [],
    json: '{"inner": "{\\"n\\": null}"}',
    prose: "hello",
  };

  it.each([
    ["items.0.name", "a"],
    ["items.-1.name", "c"],
    ["items.3", ABSENT],
    ["items.*.name", ["a", "c"]],
    ["items.*.tags", [[1, 2], [3]]],
    ["items.*.tags.*", [1, 2, 3]],
    ["none.*.name", []],
    ["missing.*.name", ABSENT],
    ["prose.*", ABSENT],
    ["json.inner.n", null],
    ["json", data.json],
    ["text", "the text"],
    ...["prose.0", "items.length", "constructor", "__proto__", "items.0.toString"].map((path) => [
      path,
      ABSENT,
    ]),
  ])("%s reads %j", (path, expected) => {
    expect(pathReader({ text: "the text", data })(path)).toEqual(expected);
  });

  it("prefers data's own text field, and can enter JSON in the content's text", () => {
    expect(pathReader({ text: "outer", data: { text: "inner" } })("text")).toBe("inner");
    expect(pathReader({ text: '{"__proto__": 1}' })("text.__proto__")).toBe(1);
  });
});

describe("a rule", () => {
  const sameAsReference = { operator: "equals", values: [{ path: "reference" }] };

  it("takes a value from another field, and never finds two absent fields equal", () => {
    expect(answer(sameAsReference, { output: "x", reference: "x" }).value).toBe(1);
    expect(answer(sameAsReference, { output: "x", reference: "y" }).value).toBe(0);
    expect(answer(sameAsReference, {}).value).toBe(0);
    expect(
      answer({ operator: "between", values: [0, { path: "cap" }] }, { output: 3, cap: "3" }).value,
    ).toBe(1);
  });

  it("is not applicable, when it asks to be, if either field is absent rather than null", () => {
    const rule = { ...sameAsReference, notApplicableWhenMissing: true };
    expect(answer(rule, { reference: "x" }).notApplicable).toBe(true);
    expect(answer(rule, { output: "x" })).toEqual({
      key: "a",
      notApplicable: true,
      rationale: "Not applicable: reference is absent.",
    });
    expect(answer(rule, { output: null, reference: "x" }).value).toBe(0);
  });

  it("could not judge when a pattern from the subject is unusable, and does not quote it", () => {
    const call = () =>
      answer({ operator: "matches", values: [{ path: "p" }] }, { output: "x", p: "(private" });
    expect(call).toThrow(
      expect.objectContaining({
        code: "rule_failed",
        message: expect.not.stringContaining("private"),
      }),
    );
  });

  it("says what it checked", () => {
    expect(answer({ operator: "lengthBetween", values: [5, 9] }, { output: "abc" }).rationale).toBe(
      "Checked that output has a length between 5 and 9: no (its length is 3).",
    );
  });

  it("leaves a leaf unanswered without a rule, or an outcome for the way that it went", async () => {
    const rule = { path: "output", operator: "exists" };
    const version = parseValidRubric(
      rubricOf([
        leaf("ruled", { scale: "quality", rule: { ...rule, levelWhenTrue: "Good" } }),
        leaf("one-sided", { rule: { ...rule, levelWhenFalse: 0 } }),
        leaf("open"),
      ]),
    );
    const { answers } = await deterministic.evaluate({
      version,
      content: { data: { output: "" } },
    });
    expect(answers).toMatchObject([{ key: "ruled", level: "Good" }]);
  });
});
