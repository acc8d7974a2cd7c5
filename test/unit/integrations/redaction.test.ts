import { expect, it } from "vitest";
import { Redaction } from "../../../src/api/sources.ts";
import { redactor } from "../../../src/integrations/redaction.ts";

const MARK = "[redacted]";

it("hides a field at any depth, in any case, in lists and in dotted keys", () => {
  const redact = redactor({ fields: ["user.email", "cards.*.number"] });
  expect(
    redact({
      email: "kept",
      list: [{ User: { Email: { home: "a" } } }],
      "app.user.email.work": "b",
      cards: { visa: { number: 4, year: 2030 } },
    }),
  ).toEqual({
    email: "kept",
    list: [{ User: { Email: MARK } }],
    "app.user.email.work": MARK,
    cards: { visa: { number: MARK, year: 2030 } },
  });
});

it("looks inside JSON held in a string, and leaves an innocent one as written", () => {
  const redact = redactor({ fields: ["ssn"], patterns: ["\\w+@example\\.com"] });
  expect(redact(['{"ssn": 1, "to": "a\\u0040example.com"}', '{ "n": 1.0 }'])).toEqual([
    `{"ssn":"${MARK}","to":"${MARK}"}`,
    '{ "n": 1.0 }',
  ]);
});

it("replaces every match, in numbers too", () => {
  const redact = redactor({ patterns: ["\\d{6}"] });
  expect(redact({ a: "111111 or 222222", b: 333333, c: 12 })).toEqual({
    a: `${MARK} or ${MARK}`,
    b: MARK,
    c: 12,
  });
});

it("treats __proto__ as a field like any other", () => {
  const clean = redactor({ fields: ["pin"] })(JSON.parse('{"__proto__": {"pin": 1}}'));
  expect(JSON.stringify(clean)).toBe(`{"__proto__":{"pin":"${MARK}"}}`);
});

it.each(["(a)\\1", "(?=a)b", "[", "\\d*"])("refuses the pattern %s when it is set", (pattern) => {
  expect(Redaction.safeParse({ patterns: [pattern] }).success).toBe(false);
});

it("hides a text whose JSON is too deep to search, and keeps what is around it", () => {
  const deep = `${"[".repeat(100)}{"email":"a@example.com"}${"]".repeat(100)}`;
  const redact = redactor({ fields: ["email"] });
  expect(redact({ deep, reply: "Hello." })).toEqual({ deep: "[redacted]", reply: "Hello." });
});
