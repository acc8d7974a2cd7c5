import { expect, it } from "vitest";
import { textOfValues, valuesIn } from "../../../src/rubric/rule-values.ts";

it.each([
  [
    "in",
    'refund\n\n 5 \ntrue\n"5"\n{path: reference.total}',
    ["refund", 5, true, "5", { path: "reference.total" }],
  ],
  ["notIn", '["refund", "cancel"]', ["refund", "cancel"]],
  ["equals", "[1, 2]", [[1, 2]]],
  ["matchesSchema", '{\n  "type": "object"\n}', [{ type: "object" }]],
  ["matches", "[1]", ["[1]"]],
  ["contains", "1.50", ["1.50"]],
])("reads the values of %s from %j", (operator, text, values) => {
  expect(valuesIn(text, operator)).toEqual(values);
});

it("reads back whatever it writes", () => {
  const awkward = [
    "",
    " a",
    "a\nb",
    "a\rb",
    "null",
    null,
    '"a"',
    "{path: a}",
    { path: "a b" },
    [1],
    "[1]",
    1.5,
  ];
  for (const operator of ["in", "equals", "contains"]) {
    for (const values of [awkward, ...awkward.map((one) => [one])])
      expect(valuesIn(textOfValues({ operator, values }), operator)).toEqual(values);
  }
});
