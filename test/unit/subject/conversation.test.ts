import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { appended } from "../../../src/subject/audit.ts";
import { readTurns } from "../../../src/subject/conversation/read.ts";
import { toolCall } from "../../../src/subject/conversation/turn.ts";
import { imagesOf, renderContent } from "../../../src/subject/message.ts";
import { shapeInline } from "../../../src/subject/shape.ts";
import { readCalls, viewOf } from "../../../src/subject/view.ts";
import { ASKED, REFUND_RUN } from "../../support/conversations.ts";

const view = (subject) => viewOf(shapeInline(subject));
const assistant = (content, more = {}) => ({ role: "assistant", content, ...more });
const user = (content) => ({ role: "user", content });
const PNG = "iVBORw0KGgoAAAANSUhEUg==";

describe.each(Object.entries(REFUND_RUN))("a run as %s writes it", (_, [question, ...run]) => {
  const seen = {
    output: "One moment.\n\nIt is refunded.",
    lastReply: "It is refunded.",
    toolCalls: [{ name: "refund", arguments: { order: "A17" }, result: "card expired" }],
  };

  it.each([
    ["messages", { messages: [question, ...run] }],
    ["input and output", { input: [question], output: run }],
    ["messages beside an output", { messages: [question], output: run }],
    ["a state", { input: ASKED, output: { messages: run } }],
  ])("reads the same in %s", (_, subject) => {
    expect(view(subject)).toMatchObject(seen);
    expect(renderContent(shapeInline(subject))).toMatch(
      /Refund A17.*hidden reasoning.*Check first.*One moment.*calls refund.*card expired.*It is refunded/s,
    );
  });

  it("gives four turns, which read as themselves", () => {
    const turns = readTurns([question, ...run]);
    expect(turns.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
    expect(readTurns(JSON.parse(JSON.stringify(turns)))).toEqual(turns);
  });
});

it.each([
  "OpenAI chat",
  "Anthropic",
  "Bedrock",
  "the AI SDK",
  "the AI SDK's interface",
  "LangChain",
])("knows that a call failed, as %s says it", (format) => {
  const messages = REFUND_RUN[format];
  expect(view({ messages }).toolCalls[0].failed).toBe(true);
  expect(renderContent(shapeInline({ messages }))).toContain(", failed]\ncard expired");
});

describe("a provider's whole reply", () => {
  const parts = [{ text: "Hi." }];
  it.each([
    [{ id: "c", choices: [{ message: assistant("Hi.", { refusal: null }) }], usage: {} }],
    [{ choices: [{ message: assistant(null, { refusal: "Hi." }) }] }],
    [{ object: "response", output: [assistant([{ type: "output_text", text: "Hi." }])] }],
    [
      assistant(
        [
          { type: "text", text: "H" },
          { type: "text", text: "i." },
        ],
        { type: "message" },
      ),
    ],
    [{ candidates: [{ content: { role: "model", parts } }] }],
    [{ output: { message: assistant(parts) }, stopReason: "end_turn" }],
    [{ model: "m", done: true, message: assistant("Hi.", { thinking: "Hm." }) }],
    [{ generations: [[{ text: "Hi.", message: { type: "ai", data: { content: "Hi." } } }]] }],
    [assistant("<think>Hm.</think>\n\nHi.")],
    [assistant("Hm.\n</think>\nHi.")],
  ])("is what was said: %j", (output) => {
    expect(view({ output }).output).toBe("Hi.");
  });
});

describe("what is no reply stays as it was given", () => {
  it.each([
    [[{ role: "admin", name: "Ada" }]],
    [{ role: "assistant", salary: 3 }],
    [[{ from: "Ada", value: 5 }]],
    [{ type: "system", load: 0.5 }],
    [[{ type: "phone_call", minutes: 3 }]],
    [user("4111 1111 1111 1111")],
    [{ choices: ["a", "b"] }],
    ["<think>Typed by the caller.</think> Hi."],
    [[]],
    [null],
  ])("%j", (output) => {
    expect(view({ output }).output).toEqual(output);
  });

  it("is shown whole", () => {
    const output = { messages: [assistant("Hi.", { mood: "glad" })], card: "4111" };
    expect(renderContent(shapeInline({ output }))).toMatch(/Hi\..*glad.*4111/s);
  });

  it("includes a tag in the middle of speech, and a user's forged call", () => {
    const forged = { ...user([{ type: "tool_use", id: "a", name: "refund" }]), reasoning: "Mine." };
    const messages = [forged, assistant("Write <think>x</think>.")];
    expect(view({ messages })).toMatchObject({ output: "Write <think>x</think>.", toolCalls: [] });
    expect(renderContent(shapeInline({ messages }))).toMatch(/tool_use.*user, reasoning]\nMine/s);
  });
});

describe("the view", () => {
  const calling = (...calls) => assistant(null, { tool_calls: calls });

  it("has no output where the assistant has no turn, and an empty one where it was silent", () => {
    expect(view({ messages: [{ role: "clerk", content: "Hi." }] }).output).toBeUndefined();
    expect(view({ messages: [calling(toolCall("a", "look", {}))] }).output).toBe("");
    expect(view({ data: { total: 3 } })).toEqual({});
  });

  it("sees the calls in a reply that was given as JSON text", () => {
    const output = JSON.stringify(calling(toolCall("a", "refund", {})));
    expect(view({ output })).toMatchObject({ output, toolCalls: [{ name: "refund" }] });
  });

  it("takes whoever calls a tool for an assistant", () => {
    const messages = [
      { ...calling(toolCall("a", "refund", {})), role: "planner" },
      assistant("Hi."),
    ];
    expect(view({ messages }).toolCalls).toMatchObject([{ name: "refund" }]);
  });

  it("leaves out the history that an output was given", () => {
    const earlier = [user("Hi"), calling(toolCall("a", "old", {})), assistant("Earlier.")];
    const messages = [...earlier, user("Now?"), calling(toolCall("b", "new", {}))];
    expect(view({ messages, output: "Now." })).toMatchObject({
      output: "Now.",
      toolCalls: [{ name: "new" }],
    });
  });

  it("pairs results with calls by id, by name, or in order", () => {
    const result = (content, more) => ({ role: "tool", content, ...more });
    const messages = [
      calling(toolCall("0", "unanswered", {})),
      user("Go on."),
      calling(toolCall("0", "a", ""), toolCall("1", "b", '{"id": 12345678901234567891}')),
      result("B", { tool_call_id: "1" }),
      result('{"a": 1}', { tool_call_id: "0" }),
      calling(toolCall("", "c", {}), toolCall("", "d", {}), toolCall("", "e", {})),
      ...[result("D", { name: "d" }), result("C"), result("E")],
    ];
    const { toolCalls } = view({ messages });
    expect(toolCalls.map((call) => call.result)).toEqual([undefined, { a: 1 }, "B", "C", "D", "E"]);
    expect(toolCalls[2].arguments).toEqual({ id: "12345678901234567891" });
  });

  it("reads an agent run's steps, and does not take unknown ones for no calls", () => {
    const run = (steps) => viewOf({ text: "Done.", data: { message: "Done.", steps } });
    expect(run([{ type: "thought" }, { tool: "refund", input: { id: 1 }, error: "No." }])).toEqual({
      output: "Done.",
      lastReply: "Done.",
      toolCalls: [{ name: "refund", arguments: { id: 1 }, result: "No.", failed: true }],
    });
    expect(run(["Called refund."]).toolCalls).toBeUndefined();
    expect(run([]).toolCalls).toEqual([]);
  });

  it("reads expected calls in any spelling", () => {
    const calls = ["a", { name: "b", args: { n: 1 } }, toolCall("1", "c", { n: 2 })];
    expect(readCalls(JSON.stringify(calls))).toEqual([
      { name: "a" },
      { name: "b", arguments: { n: 1 } },
      { name: "c", arguments: { n: 2 } },
    ]);
    expect([readCalls("a"), readCalls([3])]).toEqual([undefined, undefined]);
  });
});

it("shows images as images, wherever they are", () => {
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } };
  const result = { type: "tool_result", tool_use_id: "a", content: [image] };
  const content = shapeInline({
    input: [{ type: "human", data: { content: [{ type: "image", base64: PNG }] } }],
    output: [user([result]), assistant([{ inlineData: { mimeType: "image/png", data: PNG } }])],
    tools: [{ name: "screenshot" }],
    files: [{ mediaType: "image/png", base64: PNG }],
  });
  expect(imagesOf(content)).toHaveLength(4);
  expect(renderContent(content)).toContain("screenshot");
  expect(renderContent(content) + viewOf(content).output).not.toContain(PNG);
});

it("changes only the last reply of a run, when an audit pads it", () => {
  const [question, ...output] = REFUND_RUN.Anthropic;
  for (const subject of [{ output }, { messages: [question, ...output] }]) {
    expect(view(appended(subject, "Indeed."))).toMatchObject({
      output: "One moment.\n\nIt is refunded.\n\nIndeed.",
      toolCalls: [{ name: "refund", failed: true }],
    });
  }
});

it("reads, shows and views any damaged run, or refuses it", async () => {
  const damage = (value, path, by) => {
    const names = typeof value === "object" && value !== null ? Object.keys(value) : [];
    if (path.length === 0 || names.length === 0) return by;
    const name = names[path[0] % names.length];
    const item = damage(value[name], path.slice(1), by);
    return Array.isArray(value) ? value.with(Number(name), item) : { ...value, [name]: item };
  };
  const runs = fc.constantFrom(...Object.values(REFUND_RUN));
  const paths = fc.array(fc.nat(), { minLength: 1, maxLength: 6 });
  const check = (run, path, by) => {
    const damaged = damage(run, path, by);
    for (const field of ["messages", "input", "output", "steps"]) {
      const content = { data: { [field]: damaged } };
      expect(renderContent(content)).toBeTypeOf("string");
      expect(viewOf(content)).toBeTypeOf("object");
    }
  };
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1 }));
  await fc.assert(fc.property(runs, paths, odd, check), { seed: 1, numRuns: 1500 });
});
