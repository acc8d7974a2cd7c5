import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { AssayError } from "../../../src/core/errors.ts";
import { LIMITS } from "../../../src/core/limits.ts";
import { shapeTrace } from "../../../src/integrations/otlp/trace.ts";
import { readSpans } from "../../../src/integrations/otlp/transport.ts";
import { CONVERSATION } from "../../support/platforms.ts";

const span = (spanId, parentId, endedAt, attributes = {}) => ({
  traceId: "t",
  spanId,
  parentId,
  name: spanId,
  endedAt,
  attributes,
});
const step = (kind, output) => ({ "openinference.span.kind": kind, "output.value": output });

describe("a trace's subject", () => {
  const trace = [
    span("http", "", 9),
    span("agent", "http", 8, { ...step("AGENT", "Until six."), "input.value": "Open?" }),
    span("search", "agent", 2, {
      "openinference.span.kind": "RETRIEVER",
      "retrieval.documents.10.document.content": "second",
      "retrieval.documents.2.document.content": "first",
    }),
    span("queue", "agent", 9),
    span("plan", "queue", 1, step("LLM", "Look it up.")),
    span("write", "queue", 9, step("LLM", "Six.")),
    span("log", "http", 10, step("TOOL", "saved")),
  ];

  it("is the outermost answer with the documents as context, in any order of arrival", async () => {
    await fc.assert(
      fc.property(fc.shuffledSubarray(trace, { minLength: trace.length }), (spans) => {
        expect(shapeTrace(spans).subject).toEqual({
          input: "Open?",
          output: "Until six.",
          context: ["first", "second"],
        });
      }),
      { seed: 6, numRuns: 30 },
    );
  });

  it("is the last span of the chosen kind or name", () => {
    expect(shapeTrace(trace, { kind: "llm" }).ids).toEqual({ spanId: "write" });
    expect(shapeTrace(trace, { name: "log" }).subject.output).toBe("saved");
    expect(shapeTrace(trace, { name: "absent" }).ignored).toContain('"span"');
  });

  it("is absent without a model, and an error when content was not captured", () => {
    expect(shapeTrace([span("http", "", 1, { "url.path": "/" })]).ignored).toContain(
      "instrumented",
    );
    const bare = span("chat", "", 1, { "gen_ai.operation.name": "chat" });
    expect(() => shapeTrace([bare])).toThrow("has an output");
  });

  it.each([
    "output.value",
    "llm.output_messages.0.message.content",
    "llm.output_messages.0.message.contents.0.message_content.text",
  ])("is never the mark that an instrumentation left in %s", (key) => {
    const hidden = span("chat", "", 1, { "input.value": "Open?", [key]: "__REDACTED__" });
    expect(() => shapeTrace([hidden])).toThrow("has an output");
  });

  const parts = [
    { role: "user", parts: [{ type: "text", content: "Open on Friday?" }] },
    {
      role: "assistant",
      parts: [{ type: "tool_call", id: "t1", name: "hours", arguments: { day: 5 } }],
    },
    { role: "tool", parts: [{ type: "tool_call_response", id: "t1", response: "9 to 6" }] },
  ];
  const answer = [{ role: "assistant", parts: [{ type: "text", content: "Until six." }] }];
  const call = "llm.input_messages.1.message.tool_calls.0.tool_call";
  const conventions = {
    "GenAI, structured": { "gen_ai.input.messages": parts, "gen_ai.output.messages": answer },
    "GenAI, as JSON text": {
      "gen_ai.input.messages": JSON.stringify(parts),
      "gen_ai.output.messages": JSON.stringify(answer),
    },
    "older GenAI": {
      "gen_ai.prompt": JSON.stringify(CONVERSATION.slice(0, 3)),
      "gen_ai.completion.0.content": "Until six.",
    },
    OpenInference: {
      "llm.input_messages.0.message.contents.0.message_content.text": "Open on Friday?",
      "llm.input_messages.1.message.role": "assistant",
      [`${call}.id`]: "t1",
      [`${call}.function.name`]: "hours",
      [`${call}.function.arguments`]: '{"day":5}',
      "llm.input_messages.2.message.role": "tool",
      "llm.input_messages.2.message.tool_call_id": "t1",
      "llm.input_messages.2.message.content": "9 to 6",
      "llm.output_messages.0.message.content": "Until six.",
    },
  };

  it.each(Object.entries(conventions))("keeps turns and tool calls in %s", (_, attributes) => {
    expect(shapeTrace([span("chat", "", 1, attributes)]).subject).toEqual({
      input: CONVERSATION.slice(0, 3),
      output: "Until six.",
    });
  });

  it("is found or refused whatever the attributes hold and however spans are linked", async () => {
    const keys = Object.values(conventions).flatMap(Object.keys);
    const id = fc.constantFrom("", "a", "b", "c");
    const attributes = fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 3 }));
    await fc.assert(
      fc.property(fc.array(fc.tuple(id, id, fc.nat(), attributes), { maxLength: 4 }), (rows) => {
        try {
          expect(shapeTrace(rows.map((row) => span(...row))).subject?.output).not.toBeNull();
        } catch (error) {
          expect(error).toBeInstanceOf(AssayError);
        }
      }),
      { seed: 6, numRuns: 300 },
    );
  });
});

describe("an export request", () => {
  const read = (body, type = "application/json", encoding = "identity") =>
    readSpans(
      new Request("http://127.0.0.1/v1/traces", {
        method: "POST",
        body,
        headers: { "content-type": type, "content-encoding": encoding },
      }),
    );

  it("may have ids in capitals, numbers as text and content in an event", async () => {
    const sent = {
      traceId: "AB",
      spanId: "CD",
      endTimeUnixNano: "2000000",
      attributes: [{ key: "n", value: { intValue: "0" } }],
      events: [
        {
          name: "gen_ai.client.inference.operation.details",
          attributes: [{ key: "gen_ai.completion", value: { stringValue: "Yes" } }],
        },
      ],
    };
    const body = gzipSync(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [sent] }] }] }));
    expect(await read(body, "application/json; charset=utf-8", "gzip")).toEqual([
      { ...span("cd", "", 2, { n: 0, "gen_ai.completion": "Yes" }), traceId: "ab", name: "" },
    ]);
  });

  it("is refused when it expands past the limit, is broken or has another type", async () => {
    const large = gzipSync(Buffer.alloc(LIMITS.requestBytes + 1, " "));
    await expect(read(large, "application/json", "gzip")).rejects.toMatchObject({ status: 413 });
    await expect(read("{}", "application/json", "gzip")).rejects.toMatchObject({ status: 400 });
    await expect(read("{}", "text/plain")).rejects.toMatchObject({ status: 415 });
  });

  it("is read or refused with 400 whatever its protobuf bytes", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom(0, 1, 2, 4, 10, 18, 74, 255)), async (bytes) => {
        const result = await read(Uint8Array.from(bytes), "application/x-protobuf").catch((e) => e);
        expect(Array.isArray(result) || result.status === 400).toBe(true);
      }),
      { seed: 6, numRuns: 300 },
    );
  });
});
