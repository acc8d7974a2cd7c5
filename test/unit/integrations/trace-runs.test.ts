import { readdirSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { AssayError } from "../../../src/core/errors.ts";
import { spansOf } from "../../../src/integrations/otlp/span.ts";
import { shapeTrace, trimmed } from "../../../src/integrations/otlp/trace.ts";
import { shapeSession } from "../../../src/integrations/sessions.ts";
import { shapeArrival } from "../../../src/integrations/sources/events.ts";
import { renderContent } from "../../../src/subject/message.ts";
import { shapeInline } from "../../../src/subject/shape.ts";
import { viewOf } from "../../../src/subject/view.ts";
import { exportOf } from "../../support/chats.ts";
import { REFUND_RUN } from "../../support/conversations.ts";
import { describeShared, sharedPath } from "../../support/shared.ts";
import { traceOf } from "../../support/traces.ts";

/** Spans from a tree of `[name, attributes, ...children]`. `error` and `isCut` go on the span. */
function spansIn(...roots) {
  let clock = 0;
  const visit = ([name, { error, isCut, ...given }, ...children], parentId) => {
    const startedAt = ++clock;
    const spanId = `${name} ${startedAt}`;
    const inner = children.flatMap((child) => visit(child, spanId));
    const entries = Object.entries(given).filter(([, value]) => value !== undefined);
    const attributes = Object.fromEntries(
      entries.map(([key, value]) => [
        key,
        typeof value === "object" ? JSON.stringify(value) : value,
      ]),
    );
    const times = { startedAt, endedAt: ++clock };
    return [...inner, { traceId: "t", spanId, parentId, name, ...times, error, isCut, attributes }];
  };
  return roots.flatMap((root) => visit(root, ""));
}

const shapeSpans = (spans, choice?) =>
  shapeTrace(
    spans.map((span) => trimmed(span, choice)),
    choice,
  );
const shape = (...roots) => shapeSpans(spansIn(...roots));
const read = ({ subject }) => viewOf(shapeInline(subject));
const view = (...roots) => read(shape(...roots));

const [system, user, said] = ["system", "user", "assistant"].map((role) => (content) => ({
  role,
  content,
}));
const calls = (name, input = {}, content = null) => ({
  ...said(content),
  tool_calls: [{ id: `id-${name}`, function: { name, arguments: JSON.stringify(input) } }],
});
const result = (name, content) => ({ role: "tool", tool_call_id: `id-${name}`, content });
const chat = (sent, reply, more = {}) => [
  "chat",
  {
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": sent,
    "gen_ai.output.messages": reply && [reply],
    ...more,
  },
];
const step = (kind, input, output, more = {}) => ({
  "openinference.span.kind": kind,
  "input.value": input,
  "output.value": output,
  ...(typeof input === "object" && { "input.mime_type": "application/json" }),
  ...(typeof output === "object" && { "output.mime_type": "application/json" }),
  ...more,
});
const tool = (name, input, output, more = {}, ...inner) => [
  name,
  step("TOOL", input, output, more),
  ...inner,
];
const http = (...inner) => ["POST /chat", {}, ...inner];

const Q = user("Refund A17.");
const REFUND = calls("refund", { id: "A17" }, "One moment.");
const REFUSED = result("refund", "card expired");
const DONE = said("It is refunded.");
const LOOP = [
  chat([Q], REFUND),
  tool("refund", { id: "A17" }, "card expired"),
  chat([Q, REFUND, REFUSED], DONE),
];
const THE_RUN = {
  output: "One moment.\n\nIt is refunded.",
  toolCalls: [{ name: "refund", arguments: { id: "A17" }, result: "card expired", failed: false }],
};

describe("a run", () => {
  it.each(Object.entries(REFUND_RUN))(
    "in %s reads the same as a trace and as messages",
    (_, messages) => {
      const { output, lastReply, toolCalls } = viewOf(shapeInline({ messages }));
      expect(read(shapeSpans(spansOf(traceOf(messages))))).toMatchObject({
        output,
        lastReply,
        toolCalls,
      });
    },
  );

  it.each([
    ["an agent's span", ["agent", step("AGENT", Q.content, DONE.content), ...LOOP]],
    ["a span with no content", ["agent", step("AGENT"), ...LOOP]],
    ["a hand-written loop", http(...LOOP)],
    ["a loop whose tools have no spans", http(LOOP[0], LOOP[2])],
    ["a server that keeps the history", http(LOOP[0], chat([REFUSED], DONE))],
    [
      "a span for each step",
      http(
        ["one", step("CHAIN", [Q], [REFUND]), LOOP[0]],
        ["two", step("CHAIN", [Q, REFUND, REFUSED], [DONE]), LOOP[2]],
      ),
    ],
    [
      "a graph's state alone",
      [
        "graph",
        step("CHAIN", { messages: [Q] }, { messages: [Q, REFUND, REFUSED, DONE], step: 3 }),
      ],
    ],
    [
      "a call that was tried again",
      http(LOOP[0], LOOP[1], chat([Q, REFUND, REFUSED], undefined, { error: "429" }), LOOP[2]),
    ],
    [
      "two instrumentations",
      http([...LOOP[0], LOOP[0]], [...LOOP[1], LOOP[1]], [...LOOP[2], LOOP[2]]),
    ],
    ["a router after the answer", http(...LOOP, ["route", step("CHAIN", "x", "__end__")])],
    [
      "agents that hand over",
      http(LOOP[0], LOOP[1], tool("handoff to billing", "a", "b"), LOOP[2]),
    ],
  ])("is put together from %s, in any order of arrival", async (_, tree) => {
    const spans = spansIn(tree);
    await fc.assert(
      fc.property(fc.shuffledSubarray(spans, { minLength: spans.length }), (shuffled) => {
        const shaped = shapeSpans(shuffled);
        expect([shaped.subject.input, read(shaped)]).toMatchObject([Q.content, THE_RUN]);
      }),
      { seed: 3, numRuns: 5 },
    );
  });

  it("leaves out of its output what a checkpoint or a prompt held of earlier runs", () => {
    const before = [Q, calls("cancel"), result("cancel", "ok"), said("Cancelled.")];
    const state = { messages: [...before, Q, REFUND, REFUSED, DONE] };
    const shaped = shape(["graph", step("CHAIN", { messages: [Q] }, state)]);
    expect(read(shaped)).toMatchObject(THE_RUN);
    expect(shaped.subject.input).toHaveLength(5);
  });

  it("has the calls of an inner agent and of an earlier one, and not their words", () => {
    const ask = user("Clean up.");
    const inner = [
      chat([ask], calls("erase", {}, "Erasing.")),
      tool("erase", {}, "gone"),
      chat([ask, calls("erase"), result("erase", "gone")], said("Clean.")),
    ];
    const outer = [
      chat([Q], calls("helper")),
      tool("helper", {}, "Clean.", {}, ...inner),
      chat([Q, calls("helper"), result("helper", "Clean.")], DONE),
    ];
    expect(view(http(...outer))).toMatchObject({
      output: DONE.content,
      toolCalls: [{ name: "helper" }, { name: "erase", result: "gone" }],
    });
    expect(view(http(...inner, chat([Q], DONE)))).toMatchObject({
      output: DONE.content,
      toolCalls: [{ name: "erase" }],
    });
  });

  it("ends in what the application said, where that is not what the model wrote", () => {
    const shaped = view(["agent", step("AGENT", Q.content, "I cannot help."), ...LOOP]);
    expect(shaped).toMatchObject({ output: "I cannot help.", toolCalls: THE_RUN.toolCalls });
  });

  it("keeps a structured answer as data, beside its calls", () => {
    const loop = [LOOP[0], LOOP[1], chat([Q, REFUND, REFUSED], said('{"ok": false}'))];
    const shaped = shape(["agent", step("AGENT", Q.content, { ok: false }), ...loop]);
    expect(read(shaped)).toMatchObject({ output: { ok: false }, toolCalls: THE_RUN.toolCalls });
  });

  it("finds the answer in a state that has no messages", () => {
    const [input, answer] = [
      { question: "Open?" },
      chat([user("Answer: Open?")], said("Until six.")),
    ];
    const state = { ...input, documents: ["9 to 6"], generation: "Until six." };
    expect(shape(["graph", step("CHAIN", input, state), answer]).subject).toEqual({
      input,
      output: "Until six.",
    });
  });

  it("marks a call as failed by its span, and pairs calls that have no ids", () => {
    const both = {
      ...said(null),
      tool_calls: [1, 2].map((n) => ({ name: "pay", arguments: { n } })),
    };
    const tools = [
      tool("pay", { n: 2 }, "paid"),
      tool("pay", { n: 1 }, undefined, { error: "Declined\n at x.js" }),
    ];
    expect(view(http(chat([Q], both), ...tools, chat(undefined, DONE))).toolCalls).toEqual([
      { name: "pay", arguments: { n: 1 }, result: "Declined", failed: true },
      { name: "pay", arguments: { n: 2 }, result: "paid", failed: false },
    ]);
  });

  it("keeps every digit of a long id", () => {
    const spans = [
      "agent",
      step("AGENT", "Go.", "Done."),
      tool("ban", '{"id":1234567890123456789}', "ok"),
    ];
    expect(view(spans).toolCalls[0].arguments).toEqual({ id: "1234567890123456789" });
  });

  it("does not take reasoning for speech", () => {
    const parts = "llm.output_messages.0.message.contents";
    const flat = {
      [`${parts}.0.message_content.type`]: "reasoning",
      [`${parts}.0.message_content.text`]: "Ten?",
      [`${parts}.1.message_content.text`]: "Nine.",
    };
    expect(view(["chat", step("LLM", "When?", undefined, flat)]).output).toBe("Nine.");
    expect(view(["agent", step("AGENT", "When?", "<think>Ten?</think>Nine.")]).output).toBe(
      "Nine.",
    );
  });

  it("is not judged when redaction took all that it said", async () => {
    const reader = { kind: "otlp", redact: { patterns: ["One moment\\.|It is refunded\\."] } };
    await expect(
      shapeArrival({ id: "t", payload: spansIn(http(...LOOP)) }, reader),
    ).rejects.toThrow("Redaction left");
  });
});

describe("an odd trace", () => {
  it("is read however deep or wide it is", () => {
    const [model, used] = spansIn(chat([Q], DONE), tool("refund", {}, "ok"));
    const many = (span, parentOf) =>
      Array.from({ length: 19_999 }, (_, n) => ({
        ...span,
        spanId: `s${n}`,
        parentId: parentOf(n),
      }));
    const deep = many({ ...model, attributes: step("CHAIN") }, (n) => `s${n - 1}`);
    expect(read(shapeSpans([...deep, { ...model, parentId: "s19998" }])).output).toBe(DONE.content);
    const wide = many({ ...used, startedAt: 0 }, () => "");
    expect(read(shapeSpans([...wide, model])).toolCalls).toHaveLength(19_999);
  });

  it("is read or refused whatever its spans hold, and however they are nested", async () => {
    const known = [
      ...LOOP.map(([, attributes]) => attributes),
      step("AGENT", [Q], { messages: [Q, DONE] }),
    ];
    const keys = `ai.prompt ai.prompt.messages ai.response.text ai.response.toolCalls ai.response.object
      langfuse.observation.input langfuse.observation.output traceloop.entity.input traceloop.entity.output
      gen_ai.events gen_ai.system_instructions gen_ai.retrieval.documents input.value output.value error isCut`;
    const values = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom([Q], [REFUND, REFUSED], { messages: [DONE] }, [null], ""),
    );
    const damage = fc.dictionary(fc.constantFrom(...keys.split(/\s+/)), values, { maxKeys: 3 });
    const attributes = fc
      .tuple(fc.constantFrom({}, ...known), damage)
      .map(([sound, { error, ...bad }]) => ({
        ...sound,
        ...bad,
        error: error ? "500" : undefined,
      }));
    const nested = (depth) =>
      fc
        .tuple(attributes, depth ? fc.array(nested(depth - 1), { maxLength: 3 }) : fc.constant([]))
        .map(([own, inner]) => ["span", own, ...inner]);
    await fc.assert(
      fc.property(
        nested(2),
        fc.constantFrom({}, { kind: "tool" }, { kind: "chat" }),
        (tree, choice) => {
          try {
            const { subject, ignored, agentFailure } = shapeSpans(spansIn(tree), choice);
            if (!ignored && !agentFailure) read({ subject });
          } catch (error) {
            if (!(error instanceof AssayError)) throw error;
          }
        },
      ),
      { seed: 3, numRuns: 500 },
    );
  });
});

describe("a side call", () => {
  const title = said("Lamp refund");
  const sides = {
    "named so": ["generateTitle", step("CHAIN"), chat([Q], said("A refund."))],
    "told to write a title": chat(
      [system("Generate a short title based on the first message."), Q],
      said("A refund."),
    ),
    "shown the whole chat": chat(
      [Q, REFUND, REFUSED, DONE, user("Give this conversation a title.")],
      title,
    ),
    "in another language": chat([system("Anna keskustelulle otsikko."), Q], title),
    "that suggests questions": chat(
      [system("Suggest three follow-up questions."), Q],
      said("Why? When? How?"),
    ),
    "that checks the answer": chat([system("Is it allowed?"), user(DONE.content)], said("PASS")),
    "that grades it in JSON": chat([user(`Rate: ${DONE.content}`)], said('{"why":"Polite."}')),
    "that proposes questions": chat([user(`Next? ${DONE.content}`)], said("When?\nHow much?")),
    "that quotes the question": chat([user(`Three words for: ${Q.content}`)], title),
    "told that it is a guardrail": chat([system("You are a safety guardrail.")], said("It is so.")),
    "that fails": chat([Q], undefined, { "gen_ai.agent.name": "chat_title", error: "500" }),
  };
  it.each(Object.entries(sides))("%s is not judged in place of the answer", (_, side) => {
    expect(view(http(...LOOP, side))).toMatchObject(THE_RUN);
    expect(view(http(side, ...LOOP))).toMatchObject(THE_RUN);
  });

  it("is judged where it is the only call", () => {
    expect(view(http(sides["told to write a title"])).output).toBe("A refund.");
  });

  it("is not the last step of a pipeline, however short, nor an answer about a title", () => {
    const ask = user("What is the title of Melville's whale book?");
    const rewrite = chat(
      [system("Rewrite as a query."), user(`Query: ${ask.content}`)],
      said("Melville whale novel."),
    );
    expect(view(http(rewrite, chat([ask], said("Moby-Dick")))).output).toBe("Moby-Dick");
    const draft = said("It must be Moby-Dick.");
    expect(
      view(
        http(
          chat([ask], draft),
          chat([system(`Shorten: ${draft.content}`), ask], said("Moby-Dick")),
        ),
      ).output,
    ).toBe("Moby-Dick");
  });
});

describe("an agent's own failure", () => {
  const failing = chat([Q, REFUND, REFUSED], undefined, { error: "500" });
  it.each([
    [
      "its span failed",
      ["agent", step("AGENT", Q.content, undefined, { error: "" }), ...LOOP],
      "crashed",
    ],
    ["its last call failed", http(LOOP[0], LOOP[1], failing), "crashed"],
    [
      "the request failed after a first step",
      ["POST", { error: "500" }, chat([Q], said("Query: A17."))],
      "crashed",
    ],
    [
      "it failed before any call",
      ["agent", step("AGENT", Q.content, undefined, { error: "No key" })],
      "crashed",
    ],
    [
      "only the inner agent is marked",
      [
        "flow",
        step("AGENT", Q.content, "One moment."),
        ["shop", step("AGENT", undefined, undefined, { error: "Max turns (1) exceeded" }), LOOP[0]],
      ],
      "ran out of turns",
    ],
    [
      "it stopped after a tool",
      ["agent", step("AGENT", Q.content, "One moment."), LOOP[0], LOOP[1]],
      "gave no answer",
    ],
    [
      "its framework gave up",
      [
        "agent",
        step("AGENT", Q.content, {
          input: Q.content,
          output: "Agent stopped due to max iterations.",
        }),
        LOOP[0],
      ],
      "ran out of turns",
    ],
    [
      "Langfuse says so",
      [
        "run",
        { "langfuse.observation.type": "agent", "langfuse.observation.level": "ERROR" },
        ...LOOP,
      ],
      "crashed",
    ],
    [
      "a loop ends at a tool that it ran before",
      http(LOOP[0], chat([Q, REFUND, REFUSED], REFUND)),
      "gave no answer",
    ],
    [
      "a middleware ends it",
      ["graph", step("CHAIN", [Q], [said("Model call limits exceeded: run limit (1/1)")]), LOOP[0]],
      "ran out of turns",
    ],
    ["a request was bad", http(chat([Q], undefined, { error: "BadRequestError" })), "crashed"],
  ])("is found when %s", (_, tree, words) => {
    expect(shape(tree)).toMatchObject({ agentFailure: expect.stringContaining(words) });
    expect(shape(tree).subject).toEqual({});
  });

  it.each([
    ["asks its caller to run a tool", http(LOOP[0]), "One moment."],
    [
      "answers with a tool's result",
      ["agent", step("AGENT", Q.content, "card expired"), LOOP[0], LOOP[1]],
      "card expired",
    ],
    [
      "is a graph that ends at a tool",
      [
        "graph",
        step("CHAIN", { messages: [Q] }, { messages: [Q, REFUND, REFUSED] }),
        LOOP[0],
        LOOP[1],
      ],
      "One moment.",
    ],
    [
      "pauses for a person",
      [
        "graph",
        step("CHAIN", undefined, undefined, { error: "GraphInterrupt: Approve?" }),
        LOOP[0],
      ],
      "One moment.",
    ],
    [
      "apologises for a failed call",
      ["agent", step("AGENT", Q.content, "Try later."), failing],
      "Try later.",
    ],
    [
      "was built to stop at a tool",
      ["shop", step("AGENT", undefined, undefined, { "graph.node.id": "shop" }), LOOP[0], LOOP[1]],
      "One moment.",
    ],
  ])("is not found when it %s", (_, tree, output) => {
    expect(view(tree).output).toBe(output);
  });
});

describe("a span that reached a limit", () => {
  const flat = { "llm.input_messages.0.message.content": "Small talk.", isCut: true };
  const whole = [user("Small talk."), said("Noted."), Q];

  it("is read from the provider's JSON, or from the span around it", () => {
    const model = (input) => ["chat", step("LLM", input, DONE.content, flat)];
    expect(shape(model({ messages: whole })).subject.input).toEqual(whole);
    expect(shape(["agent", step("AGENT", whole), model()]).subject.input).toEqual(whole);
  });

  it.each([
    ["OpenInference", step("LLM", undefined, DONE.content, flat)],
    [
      "OpenLLMetry",
      {
        "gen_ai.prompt.0.content": "Small talk.",
        "gen_ai.completion.0.content": "Yes.",
        isCut: true,
      },
    ],
    ["a cut value", chat(JSON.stringify(whole).slice(0, 50), DONE)[1]],
  ])("is otherwise refused, in %s", (_, attributes) => {
    expect(() => shape(["chat", attributes])).toThrow("A limit in the OpenTelemetry SDK cut");
  });

  it("does not leave an earlier step to be judged", () => {
    const lost = chat([Q, REFUND, REFUSED], undefined, { isCut: true });
    expect(() => shape(http(LOOP[0], LOOP[1], lost))).toThrow("cut the reply");
  });
});

describe("the conventions", () => {
  const definition = { name: "refund", parameters: { type: "object" } };
  const call = { name: "refund", arguments: { id: "A17" } };
  it.each([
    [
      "OpenLLMetry's flat one",
      {
        "llm.request.type": "chat",
        "llm.request.functions.0.name": "refund",
        "llm.request.functions.0.parameters": definition.parameters,
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": [{ type: "text", text: Q.content }],
        "gen_ai.completion.0.content": "One moment.",
        "gen_ai.completion.0.tool_calls.0.name": "refund",
        "gen_ai.completion.0.tool_calls.0.arguments": call.arguments,
      },
    ],
    [
      "Langfuse's, as Python's LangChain handler writes it",
      {
        "langfuse.observation.type": "generation",
        "langfuse.observation.input": [
          Q,
          { role: "tool", content: { type: "function", function: definition } },
        ],
        "langfuse.observation.output": REFUND,
      },
    ],
    [
      "OpenInference's, with a request to the Responses API",
      step(
        "LLM",
        { model: "m", input: Q.content },
        {
          object: "response",
          output: [said("One moment."), { type: "function_call", call_id: "c", ...call }],
        },
        { "llm.invocation_parameters": { tools: [definition] } },
      ),
    ],
  ])("include %s", (_, attributes) => {
    const shaped = shape(["chat", attributes]);
    expect(shaped.subject.input).toBe(Q.content);
    expect(JSON.stringify(shaped.subject.tools)).toContain(JSON.stringify(definition));
    expect(read(shaped)).toMatchObject({ output: "One moment.", toolCalls: [call] });
  });

  it.each([
    [
      {
        "langfuse.observation.type": "retriever",
        "langfuse.observation.output": [{ pageContent: "9 to 6" }],
      },
    ],
    [
      {
        "gen_ai.operation.name": "vector_db_retrieve",
        "traceloop.entity.output": { documents: [{ page_content: "9 to 6" }] },
      },
    ],
  ])("give retrieved documents as context (%#)", (retriever) => {
    expect(shape(http(["search", retriever], chat([Q], DONE))).subject.context).toEqual(["9 to 6"]);
  });

  it("read messages that are events on the span", () => {
    const pairs = (fields) =>
      Object.entries(fields).map(([key, value]) => ({
        key,
        value: { stringValue: JSON.stringify(value) },
      }));
    const event = (name, fields) => ({ name: `gen_ai.${name}`, attributes: pairs(fields) });
    const blocks = [
      { text: "One moment." },
      { toolUse: { name: "refund", input: call.arguments } },
    ];
    for (const events of [
      [
        event("user.message", { content: [{ text: Q.content }] }),
        event("choice", { message: blocks }),
      ],
      [
        event("user.message", { "gen_ai.event.content": Q }),
        event("choice", { "gen_ai.event.content": { message: REFUND } }),
      ],
    ]) {
      const shaped = shapeSpans(spansOf(exportOf({ spanId: "a", events })));
      expect([shaped.subject.input, read(shaped)]).toMatchObject([
        Q.content,
        { output: "One moment.", toolCalls: [call] },
      ]);
    }
  });

  it("read a decorated function and a generated object", () => {
    const input = { args: ["Open?"], kwargs: {} };
    const decorated = {
      "traceloop.entity.input": input,
      "traceloop.entity.output": '"Until six."',
    };
    expect(shape(["ask", decorated]).subject).toEqual({ input: "Open?", output: "Until six." });
    const object = { "ai.prompt": { prompt: "Open?" }, "ai.response.object": { until: 6 } };
    expect(shape(["ai.generateObject", object]).subject).toEqual({
      input: "Open?",
      output: { until: 6 },
    });
  });
});

describe("a source's choice", () => {
  const agent = (more, words) => ["run", step("AGENT", Q.content, words, more)];
  const spans = spansIn(
    http(
      ["stage", { "app.stage": "refund" }, ...LOOP],
      agent({ metadata: { node: "a" }, tries: 2 }, "A."),
      agent({}, "B."),
    ),
  );
  it.each([
    [{ attributes: { "app.stage": "refund" } }, THE_RUN.output],
    [{ name: "stage" }, THE_RUN.output],
    [{ attributes: { "metadata.node": "a" } }, "A."],
    [{ kind: "agent", attributes: { tries: "2" } }, "A."],
    [{ kind: "agent" }, "B."],
  ])("may be %j", (choice, output) => {
    expect(read(shapeSpans(spans, choice)).output).toBe(output);
  });

  it("that matches no span is Ignored", () => {
    expect(shapeSpans(spans, { attributes: { tries: 3 } }).ignored).toContain('"span"');
  });
});

describeShared("the traces of real instrumentations", () => {
  const load = (name) => JSON.parse(readFileSync(sharedPath(`cases/traces/${name}.json`), "utf8"));
  const expected = load("expected");
  it("all have a result", () => {
    expect(Object.keys(expected)).toHaveLength(readdirSync(sharedPath("cases/traces")).length - 1);
  });
  it.each(Object.entries(expected))(
    "%s",
    (name, { unscored, output, toolCalls, shows = [], hides = [] }) => {
      const shaped = shapeSpans(spansOf(load(name)));
      expect(shaped.agentFailure !== undefined).toBe(unscored === true);
      if (unscored) return;
      const seen = read(shaped);
      expect(seen.output).toEqual(output ?? expect.any(String));
      expect(seen.toolCalls.map((call) => call.name)).toEqual(toolCalls ?? []);
      const shown = renderContent(shapeInline(shaped.subject));
      for (const text of hides) expect(shown).not.toContain(text);
      shows.reduce((from, text) => {
        expect(shown.slice(from)).toContain(text);
        return shown.indexOf(text, from) + text.length;
      }, 0);
    },
  );
});

describe("one call with several spans", () => {
  const [asks, runs, answers] = LOOP;

  it.each([
    ["paused for approval", tool("refund", { id: "A17" })],
    ["tried again", tool("refund", { id: "A17" }, undefined, { error: "timeout" })],
  ])("is one call when it was %s", (_, attempt) => {
    expect(view(http(asks, attempt, runs, answers))).toMatchObject(THE_RUN);
  });

  it("is two when the model asked twice", () => {
    const failing = tool("refund", { id: "A17" }, undefined, { error: "timeout" });
    const again = chat([Q, REFUND, result("refund", "timeout")], REFUND);
    const { toolCalls } = view(http(asks, failing, again, runs, answers));
    expect(toolCalls.map(({ failed }) => failed)).toEqual([true, false]);
  });

  it("is one call in a run that resumes with it, and keeps its failure", () => {
    expect(view(http(runs, answers)).toolCalls).toEqual(THE_RUN.toolCalls);
    const failing = tool("refund", { id: "A17" }, undefined, { error: "card expired" });
    expect(view(http(failing, answers)).toolCalls).toMatchObject([{ failed: true }]);
  });
});

describe("a session", () => {
  const sessionOf = async (...roots) => {
    const traces = roots.map((root, at) => {
      const arrival = { id: `t${at}`, ids: {}, payload: spansIn(root) };
      return { id: arrival.id, read: async () => arrival };
    });
    return shapeSession({ id: "s", subjectId: "s", traces }, { kind: "otlp" });
  };

  it("has a call once that was approved between two traces", async () => {
    const approval = (role, type) => ({ role, parts: [{ type, approval_id: "a" }] });
    const asking = approval("assistant", "tool_approval_request");
    const sent = [Q, REFUND, asking, approval("tool", "tool_approval_response"), REFUSED];
    const session = await sessionOf(http(LOOP[0]), http(LOOP[1], chat(sent, DONE)));
    expect(read(session)).toMatchObject(THE_RUN);
  });

  it("leaves out a trace that only gives it a title", async () => {
    const titling = chat([system("Write a title for this chat."), Q], said("Lamp refund"));
    const session = await sessionOf(http(...LOOP), http(titling));
    expect(read(session)).toMatchObject(THE_RUN);
    expect([...session.leftOut.keys()]).toEqual(["t1"]);
  });
});

it.each(["AI_NoSuchToolError: no such tool", { denied: true }])(
  "a call that the AI SDK refused with %j is failed",
  (response) => {
    const part = { type: "tool_call_response", id: "id-refund", response };
    const answers = chat([Q, REFUND, { role: "tool", parts: [part] }], DONE);
    expect(view(http(LOOP[0], answers)).toolCalls).toMatchObject([{ failed: true }]);
  },
);

it("a framework's notice that its model never replied is the agent's failure", () => {
  const messages = [Q, said("Model call failed after 3 attempts with APIError: 500")];
  const graph = ["graph", step("CHAIN", { messages: [Q] }, { messages })];
  const { agentFailure } = shape([...graph, chat([Q], undefined, { error: "500" })]);
  expect(agentFailure).toContain("no reply from its model");
});

it("a guardrail's tripwire is named as the cause", () => {
  const error = "Guardrail tripwire triggered";
  const { agentFailure } = shape(["agent", step("AGENT", undefined, undefined, { error })]);
  expect(agentFailure).toContain("stopped by a guardrail");
});

it("a stream that its reader left is judged if the answer had come", () => {
  const graph = ["graph", step("CHAIN", undefined, undefined, { error: "GeneratorExit()" })];
  const node = ["model", step("CHAIN", undefined, [{ goto: [], update: { messages: [DONE] } }])];
  expect(view([...graph, LOOP[0], LOOP[1], [...node, LOOP[2]]])).toMatchObject(THE_RUN);
  const cut = chat([Q], said("It is"), { error: "GeneratorExit()" });
  expect(shape([...graph, cut]).agentFailure).toContain("crashed");
});

it("a state with a router's and a grader's words gives its answer", () => {
  const state = { question: "Bags?", route: "docs", answer: "23 kg.", grade: "yes" };
  const calls = ["docs", "23 kg.", "yes"].map((words) => chat([user("Go.")], said(words)));
  expect(view(["graph", step("CHAIN", "Bags?", state), ...calls]).output).toBe("23 kg.");
});

it("Pydantic AI's final result is the output", () => {
  const agent = { "gen_ai.operation.name": "invoke_agent", final_result: { ok: true } };
  const ending = chat([Q, REFUND, REFUSED], calls("final_result", { ok: true }));
  expect(view(["agent", agent, LOOP[0], LOOP[1], ending])).toMatchObject({
    output: { ok: true },
    toolCalls: THE_RUN.toolCalls,
  });
});
