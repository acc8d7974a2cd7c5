import { describe, expect, it } from "vitest";
import { LIMITS } from "../../../src/core/limits.ts";
import { digestOf } from "../../../src/subject/content.ts";
import { shapeInline, shapeSubject } from "../../../src/subject/shape.ts";
import { refusalOf, times } from "../../support/rubrics.ts";

describe("a subject passed with a call", () => {
  it.each([
    { input: { q: 1 }, output: ["a"], context: "c", reference: null },
    { output: "" },
    { messages: [{ role: "user", content: "Hi" }] },
  ])("becomes data: %j", (subject) => {
    expect(shapeInline(subject)).toEqual({ data: subject });
  });

  it("is kept as it is when it is already content", () => {
    const content = { text: "t", data: [0], files: [{ mediaType: "image/png", base64: "AAAA" }] };
    expect(shapeInline(content)).toEqual(content);
  });

  it.each([
    [undefined, "There is no subject"],
    ["text", "must be an object"],
    [{}, "is empty"],
    [{ text: " ", data: {}, files: [] }, "is empty"],
    [{ messages: [] }, "is empty"],
    [{ input: "q" }, "Give the output"],
    [{ ouput: "a" }, 'Did you mean "output"?'],
    [{ output: "a", text: "b" }, '"text" does not go with'],
    [{ messages: [{ content: "Hi" }] }, "needs a role"],
    [{ files: [{ name: "a" }] }, "either text, or base64"],
    [{ files: [{ mediaType: "application/pdf", base64: "AAAA" }] }, "is for images"],
    [
      { files: [{ mediaType: "image/png", base64: "data:image/png;base64,AA" }] },
      "no data: prefix",
    ],
  ])("is refused: %j", (subject, words) => {
    expect(refusalOf(() => shapeInline(subject))).toMatchObject({
      status: 400,
      code: "invalid_subject",
      message: expect.stringContaining(words),
    });
  });

  it("is whole up to the limit, and past it is refused with the limit's size", () => {
    const output = "a".repeat(LIMITS.subjectBytes - '{"data":{"output":""}}'.length);
    expect(shapeInline({ output }).data.output).toHaveLength(output.length);
    const tooLarge = (words) => ({
      status: 413,
      code: "subject_too_large",
      message: expect.stringContaining(words),
    });
    expect(refusalOf(() => shapeInline({ output: `${output}a` }))).toMatchObject(
      tooLarge(`${LIMITS.subjectBytes} bytes`),
    );
    const deep = times(20_000, String).reduce((inner) => [inner]);
    expect(refusalOf(() => shapeInline({ output: deep }))).toMatchObject(
      tooLarge(`${LIMITS.jsonDepth} levels`),
    );
  });
});

describe("a stored record", () => {
  it("of a test run gives its details, its three fields and its outputs", () => {
    const data = { input: "2+2", expectedOutput: 4, actualOutput: 0 };
    const record = {
      ...data,
      resultDetails: "Wrong.",
      outputs: ["log", { name: "a.txt", text: "a" }],
      id: 7,
    };
    expect(shapeSubject("Test Run", record)).toEqual({
      text: "Wrong.",
      data,
      files: [{ text: "log" }, { name: "a.txt", text: "a" }],
    });
  });

  it("of an agent run gives its message, payload and steps, in either spelling", () => {
    expect(
      shapeSubject("agent_run", { message: "Done.", final_payload: { n: 1 }, steps: [1] }),
    ).toEqual({
      text: "Done.",
      data: { finalPayload: { n: 1 }, message: "Done.", steps: [1] },
    });
  });

  it("of any other type is read as an inline shape if it is one, and otherwise as data", () => {
    expect(shapeSubject("ticket", { text: "Hi" })).toEqual({ text: "Hi" });
    expect(shapeSubject("constructor", { text: "Hi", to: "A" })).toEqual({
      data: { text: "Hi", to: "A" },
    });
  });

  it("with none of its type's fields is refused, naming them", () => {
    expect(refusalOf(() => shapeSubject("agent-run", { reply: "Hi" })).hint).toContain(
      "finalPayload",
    );
  });
});

describe("the digest", () => {
  it("is the SHA-256 of the content with sorted keys", async () => {
    expect(await digestOf({ data: { b: 1, a: "é" } })).toBe(
      "9552d5a1f5ec99ee9867c95c3cb50a200c055fb15c27fd57016bb2769f295836",
    );
  });

  it("tells apart any two contents that differ", async () => {
    const outputs = [
      "1",
      "1 ",
      1,
      [1, 2],
      [2, 1],
      "\ud800",
      "\ud801",
      {},
      JSON.parse('{"__proto__":1}'),
    ];
    const digests = await Promise.all(outputs.map((output) => digestOf(shapeInline({ output }))));
    expect(new Set(digests).size).toBe(outputs.length);
  });
});
