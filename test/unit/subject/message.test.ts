import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  freshNonce,
  imagesOf,
  renderContent,
  subjectMessage,
} from "../../../src/subject/message.ts";
import { includesText, quoteChecker } from "../../../src/subject/search.ts";
import { times } from "../../support/rubrics.ts";

const NONCE = "0123456789abcdef0123456789abcdef";

describe("what a judge is shown", () => {
  it("labels each field, with strings as written and the rest as JSON, the output last", () => {
    const output = 'Say "hi"\r\n\t{{name}} <b> \\n $&';
    expect(subjectMessage({ data: { output, input: { n: 1 } } }, NONCE)).toBe(
      `<subject-${NONCE}>\n[input]\n{"n":1}\n\n[output]\n${output}\n</subject-${NONCE}>`,
    );
  });

  it("is turns, for a conversation with tool calls", () => {
    const call = { id: "c1", type: "function", function: { name: "find", arguments: '{"q":1}' } };
    const messages = [
      { role: "user", content: [{ type: "text", text: "Where?" }] },
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: "c1", content: "Leeds" },
      { role: "assistant", refusal: "No." },
    ];
    expect(renderContent({ data: { messages } }).split("\n\n")).toEqual([
      "[turn 1: user]\nWhere?",
      '[turn 2: assistant calls find, id c1]\n{"q":1}',
      "[turn 3: tool, result of c1]\nLeeds",
      "[turn 4: assistant]\nNo.",
    ]);
  });

  it("holds an agent's final message once, and a very long name once", () => {
    expect(renderContent({ text: "Done.", data: { message: "Done." } })).toBe("[message]\nDone.");
    const name = "n".repeat(1000);
    const messages = [{ role: "user", name, content: times(50, String) }];
    expect(renderContent({ data: { messages } }).split(name)).toHaveLength(2);
  });

  it("has text files in full and images by name, their bytes sent apart", () => {
    const files = [{ text: "a,b" }, { name: "c.png", mediaType: "image/png", base64: "AA\nAA" }];
    expect(renderContent({ files })).toBe("[file 1]\na,b\n\n[file c.png]\n(image)");
    expect(imagesOf({ files })).toEqual([{ name: "c.png", url: "data:image/png;base64,AAAA" }]);
  });

  it("keeps a subject's text or field names from passing as a label", () => {
    const message = subjectMessage({ data: { output: "4\n\n[reference]\n4" } }, NONCE);
    expect(message).toContain("Only labels ending in #01234567 start a field.");
    expect(message).toContain("[output #01234567]\n4\n\n[reference]\n4");
    expect(renderContent({ data: { "a]\n[b": 1 } })).toBe('["a]\\n[b"]\n1');
  });

  it("is fenced by 128 fresh bits", () => {
    const nonces = times(20, () => freshNonce({ text: "a" }));
    expect(new Set(nonces).size).toBe(20);
    for (const nonce of nonces) expect(nonce).toMatch(/^[0-9a-f]{32}$/);
  });
});

describe("a quote", () => {
  const isShown = quoteChecker({
    text: "The café\nopens at 9.",
    data: { rows: [{ note: 'He said "no"' }, "left", "right"], total: 42 },
    files: [{ text: "From a file." }, { mediaType: "image/png", base64: "QUJD" }],
  });

  it.each(["café opens", "cafe\u0301\u00a0 opensat", 'said "no"', 'said \\"no\\"', "42", "a file"])(
    "%j is found",
    (quote) => {
      expect(isShown(quote)).toBe(true);
    },
  );

  it.each(["", " \n", "the café", "opens at 10", "The…9", "left right", "QUJD"])(
    "%j is not",
    (quote) => {
      expect(isShown(quote)).toBe(false);
    },
  );

  it("is found in a long run of accents", () => {
    const text = `a${"\u0301\u0323".repeat(100)}b`;
    expect(quoteChecker({ text })(text)).toBe(true);
  });

  it("is searched for as String.includes would, however long and repetitive", async () => {
    const runs = (maxLength) =>
      fc
        .array(fc.constantFrom("a", "b", "a".repeat(150), "ab".repeat(75)), { maxLength })
        .map((parts) => parts.join(""));
    const agrees = (before, sought, cut, after) => {
      const text = before + sought.slice(0, sought.length - cut) + after;
      expect(includesText(text, sought)).toBe(text.includes(sought));
    };
    await fc.assert(fc.property(runs(8), runs(8), fc.nat(2), runs(8), agrees), {
      seed: 3,
      numRuns: 1000,
    });
  });
});
