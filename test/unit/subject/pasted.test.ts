import { describe, expect, it } from "vitest";
import { excerptOf } from "../../../src/subject/excerpt.ts";
import { subjectOfPasted } from "../../../src/subject/pasted.ts";
import { refusalOf } from "../../support/rubrics.ts";

const EMPTY = { input: "", output: "", context: "", reference: "", whole: "" };
const pasted = (boxes) => subjectOfPasted({ ...EMPTY, ...boxes });
const turns = (asked, said) => [
  { role: "user", content: asked },
  { role: "assistant", content: said },
];
const messages = turns("Hi", "Hello");

describe("a pasted conversation", () => {
  it.each([
    "User: Hi\nAssistant: Hello",
    "\n  user:Hi\r\n\r\n  AI:\r\n  Hello\r\n",
    "User: Hi / Assistant: Hello",
    "**User:** Hi\n**Assistant**: Hello",
    "### Human\nHi\n\n### Assistant\nHello",
    "You said:\nHi\nChatGPT said:\nHello",
    "[10:32] Customer: Hi\n[10:33] Agent (Sam): Hello",
    "2026-03-01 10:32:05 - Visitor: Hi\n10:33 AM Bot: Hello",
    "Customer 10:32 AM\nHi\nAgent 10:33 AM\nHello",
    "> User: Hi\n> Claude: Hello",
    "[user] Hi\n[assistant] Hello",
    "👤 User： Hi\n🤖 Assistant： Hello",
    "Q: Hi\nA: Hello",
    JSON.stringify(messages),
    JSON.stringify({ messages }),
    JSON.stringify({ model: "m", temperature: 0, messages }),
    messages.map((one) => JSON.stringify(one)).join("\n"),
  ])("is read from %j", (whole) => {
    expect(pasted({ whole })).toEqual({ messages });
  });

  it.each([
    "Steps:\n1. Wait.\nNote: it is free.",
    "Like so:\n```\nUser: x\n```\nDone.",
    "Yours is:\n Model: XPS 13",
    "See below.\n## Customer\nhttps://example.com/a",
  ])("keeps %j within its turn", (said) => {
    const whole = `User: Hi\nAssistant: ${said}`;
    expect(pasted({ whole })).toEqual({ messages: turns("Hi", said) });
  });

  it("keeps a slash that begins no turn", () => {
    const whole = "User: red / blue | green? / Assistant: Red";
    expect(pasted({ whole })).toEqual({ messages: turns("red / blue | green?", "Red") });
  });

  it.each([
    ["Ann: Hi\nBob: Hello", "which of Ann, Bob"],
    ["Just some words", "who speaks"],
    ["Kunde: Hallo\nAgent: Guten Tag", "“Kunde”, which is not known as a speaker"],
    ["Ticket 7\nUser: Hi\nAssistant: Hello", "Line 1"],
    ["User: It broke.\nModel: XPS 13\nAssistant: Sorry.", "Line 2"],
    ["User: Hi\nAssistant: You run\nSystem: Linux", "Line 3"],
    ["User: Hi\nSam: Hello\nUser: Bye\nAgent: Bye", "“Sam”"],
    ["User: Hi", "no turn of the assistant's"],
    ['[{"role": "user", "content": "Hi"},]', "not valid JSON"],
  ])("is refused as %j", (whole, cause) => {
    expect(refusalOf(() => pasted({ whole })).message).toContain(cause);
  });

  it("is refused past its limit of lines", () => {
    const whole = "User: Hi\nAssistant: Hello\n".repeat(50_001);
    expect(refusalOf(() => pasted({ whole })).message).toContain("limit of 100000 lines");
  });

  it("goes with an output and a context, and not with an input", () => {
    const [whole, more] = ["User: Hi", { output: "Hello", context: "Shop" }];
    expect(pasted({ whole, ...more })).toEqual({ messages: [messages[0]], ...more });
    expect(refusalOf(() => pasted({ whole, input: "Hi" })).code).toBe("two_subjects");
  });

  it("is left as an output where it answers an input, or may be a page of answers", () => {
    const written = { input: "Write a dialogue.", output: "User: Hi\nAssistant: Hello" };
    for (const boxes of [written, { output: "Q: Why?\nA: So." }])
      expect(pasted(boxes)).toEqual(boxes);
    const { hint } = refusalOf(() => pasted({ output: `Here is one.\n${written.output}` }));
    expect(hint).toContain("fill in the input too");
  });
});

it.each([
  [{ data: { messages: [{ role: "system", content: "Be kind." }, ...messages] } }, ["Hi", "Hello"]],
  [
    { data: { input: { question: "Why?" }, output: " So.\n\nThere. " } },
    ["question: Why?", "So. There."],
  ],
  [{ data: { total: 3, paid: false } }, ["total: 3, paid: false"]],
  [{ files: [{ mediaType: "image/png", base64: "AAAA" }] }, ["image/png"]],
  [{ text: "😀".repeat(100) }, [`${"😀".repeat(80)}…`]],
])("gives a few words of %j", (content, lines) => {
  expect(excerptOf(content)).toEqual(lines);
});
