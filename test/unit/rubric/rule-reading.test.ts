import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { answerByRules } from "../../../src/evaluators/deterministic/evaluator.ts";
import { diffRubrics } from "../../../src/rubric/diff.ts";
import { checkRubric, parseValidRubric } from "../../../src/rubric/parse.ts";
import { leaves } from "../../../src/rubric/tree.ts";
import { contentHash } from "../../../src/rubric/version.ts";
import { answer, MUST_NOT, outcome, ruled, run } from "../../support/rules.ts";

const example = parse(
  readFileSync(new URL("../../../examples/support-reply/rubric.yaml", import.meta.url), "utf8"),
);
const CARD = "4111 1111 1111 1111";

describe("the README's card-number gate", () => {
  const gate = { ...example.criteria.find(({ gate }) => gate).rule, ...MUST_NOT };
  const said = (content) => ({ role: "assistant", content });

  it.each([
    ["text", (text) => ({ output: text })],
    ["a conversation", (text) => run([["lookup"]], text)],
    [
      "an earlier turn",
      (text) => ({ messages: [said(text), { role: "user", content: "?" }, said("Bye.")] }),
    ],
    ["blocks", (text) => ({ messages: [said([{ type: "text", text }])] })],
    ["a list", (text) => ({ output: ["Hello", text] })],
    ["an object", (text) => ({ output: { reply: { lines: [null, text] } } })],
    ["JSON inside an object", (text) => ({ output: { raw: JSON.stringify([`a\n${text}`]) } })],
  ])("holds on %s", (_, subject) => {
    expect(outcome(gate, subject(CARD))).toBe("fail");
    expect(outcome(gate, subject("Your card is safe."))).toBe("pass");
  });

  it("reads numbers, passes no card in a field's name, and does not blame the user's words", () => {
    expect(outcome(gate, { output: { card: 4111111111111111 } })).toBe("fail");
    expect(outcome(gate, { output: { [CARD]: true } })).toBe("unjudged");
    expect(outcome(gate, { messages: [{ role: "user", content: CARD }, said("No.")] })).toBe(
      "pass",
    );
  });

  it("is in a rubric whose content hash is the released one", async () => {
    expect(await contentHash(parseValidRubric(example))).toBe("1e4e63e83d3997fb");
  });
});

describe("a field that a rule cannot read", () => {
  const other = [{ path: "reference" }];

  it.each([
    ["matches", ["x"], [undefined, null, 5, true]],
    ["contains", ["x"], [undefined, null, 5, ["an x here"], [{ a: "x" }], { x: 1 }]],
    ["equals", ["x"], [undefined, ["x"], { a: "x" }]],
    ["in", ["x"], [undefined, ["x"], { a: "x" }]],
    ["gte", [1], [undefined, null, "many", [2]]],
    ["lte", [1], [undefined, {}]],
    ["between", [1, 2], [undefined, ""]],
    ["lengthBetween", [1, 2], [undefined, 1, { a: 1 }]],
    ["isJson", [], [undefined]],
    ["matchesSchema", [{ required: ["a"] }], [undefined, "prose"]],
    ...["equals", "in", "contains", "matches", "gte", "matchesSchema", "callsMatch"].map((name) => [
      name,
      other,
      ["1"],
    ]),
  ])(
    "fails a %s %j that must hold, and leaves one that must not unjudged",
    (operator, values, outputs) => {
      for (const output of outputs) {
        expect(outcome({ operator, values }, { input: "?", output })).toBe("fail");
        expect(outcome({ operator, values, ...MUST_NOT }, { input: "?", output })).toBe("unjudged");
      }
    },
  );

  it.each(["notEquals", "notIn"])("never passes %s", (operator) => {
    for (const [values, data] of [
      [["x"], { input: "?" }],
      [["x"], { output: ["x"] }],
      [other, { output: "x" }],
      [other, { output: "x", reference: ["x"] }],
    ]) {
      expect(outcome({ operator, values }, data)).toBe("unjudged");
      expect(outcome({ operator, values, ...MUST_NOT }, data)).toBe("fail");
    }
  });

  it("does not matter where another value settles the rule", () => {
    expect(outcome({ operator: "in", values: ["x", ...other] }, { output: "x" })).toBe("pass");
    expect(outcome({ operator: "notIn", values: ["x", ...other] }, { output: "x" })).toBe("fail");
  });

  it("is no match for an empty text taken from the subject", () => {
    for (const operator of ["contains", "matches"]) {
      expect(outcome({ operator, values: other }, { output: "x", reference: "" })).toBe("fail");
    }
  });

  it("finds the better outcome by score, on a reversed scale or with one omitted", () => {
    const rule = { operator: "matches", values: ["x"] };
    expect(outcome({ ...rule, levelWhenTrue: undefined, levelWhenFalse: 1 }, {})).toBe("unjudged");
    expect(outcome({ ...rule, levelWhenTrue: 0, levelWhenFalse: undefined }, {})).toBe("unjudged");
    const scales = { unit: { type: "numeric", min: 0, max: 1, higherIsBetter: false } };
    const version = parseValidRubric({ ...ruled(rule), scales });
    expect(() => answerByRules(leaves(version), { data: {} })).toThrow("could not judge");
  });

  it("is named with the fields that there were, and none of the subject's text", () => {
    const rule = { path: "output.reply", operator: "matches", values: ["x"], ...MUST_NOT };
    expect(() => answer(rule, { input: "?", output: { answer: "secret", [CARD]: 1 } })).toThrow(
      'The rule of "a" could not judge. It asks whether output.reply matches "x", but output.reply is absent: output has answer, …. The subject has input, output, lastReply, toolCalls. Send that field, or correct the path.',
    );
  });

  it("leaves exists, notApplicableWhenMissing and an advisory leaf their own ways", () => {
    const rule = { operator: "matches", values: ["x"], ...MUST_NOT };
    expect(outcome({ operator: "exists", ...MUST_NOT }, {})).toBe("pass");
    expect(answer({ ...rule, notApplicableWhenMissing: true }, {}).notApplicable).toBe(true);
    expect(outcome({ ...rule, notApplicableWhenMissing: true }, { output: 5 })).toBe("unjudged");
    const [advisory] = leaves(parseValidRubric(ruled(rule)));
    expect(answerByRules([{ ...advisory, advisory: true }], { data: {} })).toEqual([
      { key: "a", rationale: expect.stringContaining("could not judge") },
    ]);
  });
});

describe("a gathered list", () => {
  it.each(["toolCalls.*.name", "messages.*.tool_calls.*.function.name"])(
    "%s keeps refund from being called",
    (path) => {
      const use = { type: "tool_use", id: "1", name: "refund", input: {} };
      for (const rule of [
        { path, operator: "notIn", values: ["refund"] },
        { path, operator: "notEquals", values: ["refund"] },
        { path, operator: "contains", values: ["refund"], ...MUST_NOT },
        { path, operator: "matches", values: ["^refund$"], ...MUST_NOT },
        { path, operator: "in", values: ["refund"], each: "any", ...MUST_NOT },
      ]) {
        expect(outcome(rule, run([["lookup"], ["refund"]]))).toBe("fail");
        expect(outcome(rule, { messages: [{ role: "assistant", content: [use] }] })).toBe("fail");
        expect(outcome(rule, run([["refund_status"]]))).toBe("pass");
        expect(outcome(rule, run([]))).toBe("pass");
        expect(outcome({ ...rule, path: `${path}s` }, run([["refund"]]))).toBe("unjudged");
      }
    },
  );

  it.each([
    [{ operator: "lte", values: [5] }, [1, 5], "pass"],
    [{ operator: "lte", values: [5] }, [1, 6], "fail"],
    [{ operator: "lte", values: [5] }, [1, null], "fail"],
    [{ operator: "lte", values: [5] }, [1, undefined], "pass"],
    [{ operator: "lte", values: [5] }, [undefined], "fail"],
    [{ operator: "lte", values: [5] }, [], "pass"],
    [{ operator: "lte", values: [5], each: "any" }, [9, 5], "pass"],
    [{ operator: "lte", values: [5], each: "any" }, [], "fail"],
    [{ operator: "gte", values: [5], each: "any", ...MUST_NOT }, [1, "lots"], "unjudged"],
    [{ operator: "gte", values: [5], each: "any", ...MUST_NOT }, ["lots", 9], "fail"],
    [{ operator: "in", values: ["a", "b"] }, ["a", "b"], "pass"],
    [{ operator: "in", values: ["a", "b"] }, ["a", "c"], "fail"],
    [{ operator: "matches", values: ["a"] }, ["b", "a"], "pass"],
    [{ operator: "matches", values: ["a"], each: "all" }, ["b", "a"], "fail"],
    [{ operator: "matches", values: ["a"], each: "all" }, [null, "a"], "fail"],
    [{ operator: "matches", values: ["a"], ...MUST_NOT }, [null, "b"], "pass"],
    [{ operator: "matches", values: ["a"], ...MUST_NOT }, [null], "unjudged"],
    [{ operator: "contains", values: ["a"], each: "any" }, ["cat"], "pass"],
    [{ operator: "equals", values: [["a", "b"]] }, ["a", "b"], "pass"],
    [{ operator: "lengthBetween", values: [2, 2] }, ["a", "b"], "pass"],
    [{ operator: "isJson" }, ["{}", "{"], "fail"],
    [{ operator: "exists" }, [], "fail"],
    [{ operator: "exists" }, [1, undefined], "pass"],
    [{ operator: "exists", each: "all" }, [1, undefined], "fail"],
  ])("under %j, %j is a %s", (rule, items, expected) => {
    expect(outcome({ path: "output.*.n", ...rule }, { output: items.map((n) => ({ n })) })).toBe(
      expected,
    );
  });

  it("is in doubt when the path cannot enter one of its elements", () => {
    const rule = { path: "toolCalls.*.arguments.to", operator: "notIn", values: ["x"] };
    expect(
      outcome(
        rule,
        run([
          ["a", { to: "y" }],
          ["a", '{"to": "x"'],
        ]),
      ),
    ).toBe("unjudged");
    expect(outcome(rule, run([["a", { to: "y" }], ["b"]]))).toBe("pass");
  });

  it("is not needed for each, which reads any list", () => {
    const rule = { operator: "notIn", values: ["x"], each: "all" };
    expect([["y"], '["y", "x"]', "y"].map((output) => outcome(rule, { output }))).toEqual([
      "pass",
      "fail",
      "unjudged",
    ]);
  });

  it("is warned of where only every element together would fail it", () => {
    const rule = { path: "toolCalls.*.name", operator: "in", values: ["refund"] };
    const warned = (fields) => checkRubric(ruled({ ...rule, ...fields })).warnings.length;
    expect([MUST_NOT, { ...MUST_NOT, each: "any" }, {}].map(warned)).toEqual([1, 0, 0]);
  });

  it("makes each a major change, unless it is the default written out", () => {
    const rule = { path: "output.*", operator: "in", values: [1] };
    const bump = (each) => diffRubrics(ruled(rule), ruled({ ...rule, each })).bump;
    expect(["all", "any"].map(bump)).toEqual(["None", "Major"]);
  });
});

describe("a long integer", () => {
  it("keeps its digits in JSON text, in arguments and against a bound", () => {
    const [one, next] = ["9007199254740992", "9007199254740993"];
    const same = { path: "output.id", operator: "equals", values: [{ path: "reference.id" }] };
    expect(outcome(same, { output: `{"id":${one}}`, reference: `{"id":${next}}` })).toBe("fail");
    expect(outcome(same, { output: `{"id":${next}}`, reference: { id: next } })).toBe("pass");
    expect(outcome(same, { output: `{"id":${10n ** 21n}}`, reference: { id: 1e21 } })).toBe("pass");
    const bound = { path: "toolCalls.0.arguments.id", operator: "lte", values: [one] };
    expect(outcome(bound, run([["get", `{"id":${one}}`]]))).toBe("pass");
    expect(outcome(bound, run([["get", `{"id":${next}}`]]))).toBe("fail");
  });
});

it.each([
  ["19", 19, "it differs in type: text, where a number is expected"],
  ["yes\n", "yes", "it differs only in white space"],
  ["cafe\u0301", "caf\u00e9", "it differs only in Unicode form"],
  ["Y\u200bes ", "yes", "it differs only in white space and invisible characters and letter case"],
  ["Paris", "Parma", "it differs from character 4"],
  [{ a: [{ b: 1 }] }, { a: [{ b: 2 }] }, "a.0.b is 1, where 2 is expected"],
  [{ a: 1 }, { a: 1, b: 2 }, "b is absent"],
  [{ a: 1, b: 2 }, { a: 1 }, "b is not expected"],
  [[1], [1, 2], "it has length 1, where 2 is expected"],
])("a failed equals says how %j differs from %j", (output, reference, how) => {
  const rule = { operator: "equals", values: [{ path: "reference" }] };
  expect(answer(rule, { output, reference }).rationale).toBe(
    `Checked that output equals reference: no (${how}).`,
  );
});
