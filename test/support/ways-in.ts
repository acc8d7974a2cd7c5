// Every way by which a subject comes in. Each puts `mark(field)` in every field that is the
// caller's own text, under the name `id`, and gives the paths whose DELETE erases it all.
import { vi } from "vitest";
import { randomHex } from "../../src/core/hash.ts";
import { answerAt, exportOf } from "./chats.ts";
import { hmac, SECRET } from "./platforms.ts";
import { makeSource } from "./sources.ts";
import { readBatch } from "./tables.ts";
import { api, eventually, modelUrl, ok } from "./worker.ts";

const JSON_BODY = { "Content-Type": "application/json" };

const named = (id, type = "content") => [`/v1/subjects/${type}/${encodeURIComponent(id)}`];
const keyed = (mark, more = {}) => ({ headers: { "Idempotency-Key": mark("key"), ...more } });
const marked = (mark, ...fields) => Object.fromEntries(fields.map((one) => [one, mark(one)]));
const tags = (mark, name = "metadata") => ({ [mark(`${name}-key`)]: mark(name) });

const subjectOf = (mark) => ({
  ...marked(mark, "input", "output", "context", "reference"),
  files: [{ name: mark("file-name"), text: mark("file") }],
});

const about = (id, mark) => ({
  subjectId: id,
  subject: subjectOf(mark),
  contextId: mark("contextId"),
});

const tagged = (id, mark) => ({
  ...about(id, mark),
  metadata: { ...tags(mark), nested: { list: [mark("nested")] }, source: mark("own-looking") },
});

const answersOf = (mark, whose = "") => ({
  reviewer: "Kim",
  explanation: mark(`${whose}explanation`),
  answers: [{ key: "tone", value: 2, rationale: mark(`${whose}rationale`) }],
});

const done = (path) => eventually(path, { status: "Done" });

async function judgeBatch(body, options?) {
  await done(`/v1/batches/${(await ok("POST", "/v1/batches", body, options)).id}`);
}

async function callTool(name, args) {
  const request = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name, arguments: args },
  };
  const headers = { ...JSON_BODY, Accept: "application/json, text/event-stream" };
  await ok("POST", "/mcp", request, { headers });
}

/** `send` posts one event to the source, which is then judged. */
const webhook =
  (fields, send) =>
  async ({ id, mark, judging }) => {
    const source = await makeSource({ ...judging, ...fields });
    await send(source, id, mark);
    await source.evaluations(1);
    await source.settled();
    return named(id);
  };

const byToken = { headers: { Authorization: `Bearer ${SECRET}` } };

const standardEvent = (source, id, mark) =>
  source.post(mark("delivery"), {
    type: mark("type"),
    data: { id, ...subjectOf(mark), metadata: tags(mark) },
  });

const turns = (mark, field, assistant) => [
  { role: "user", [field]: mark("asked") },
  { role: assistant, [field]: mark("said") },
];

async function sendTraces(judging, fields, ...spans) {
  const otlp = { kind: "otlp", secret: undefined, settleMs: 0 };
  const source = await makeSource({ ...judging, ...otlp, ...fields });
  await ok("POST", `/v1/traces?source=${source.name}`, exportOf(...spans), { headers: JSON_BODY });
  return source;
}

function spanOf(mark, sessionId, second = 1) {
  const span = answerAt(second, sessionId, [mark(`asked-${second}`), mark(`said-${second}`)]);
  const agent = { key: "gen_ai.agent.name", value: { stringValue: mark("agent") } };
  return { ...span, attributes: [...span.attributes, agent] };
}

export const WAYS_IN = {
  async evaluation({ id, mark, judging }) {
    await ok("POST", "/v1/evaluations", { ...judging, ...tagged(id, mark) });
    return named(id);
  },

  async "evaluation with no id"({ mark, judging }) {
    const subject = { text: mark("text"), data: { [mark("data-key")]: mark("data") } };
    const body = { ...judging, subject, metadata: tags(mark) };
    return named((await ok("POST", "/v1/evaluations", body, keyed(mark))).subjectId);
  },

  async "async evaluation"({ id, mark, judging }) {
    const options = keyed(mark, { Prefer: "respond-async" });
    const made = await ok("POST", "/v1/evaluations", { ...judging, ...tagged(id, mark) }, options);
    await eventually(`/v1/evaluations/${made.id}`, { status: "Submitted" });
    return named(id);
  },

  async "refused repeat"({ id, mark, judging }) {
    const headers = { "Idempotency-Key": id, Prefer: "respond-async" };
    const send = (output) =>
      api(
        "POST",
        "/v1/evaluations",
        { ...judging, subjectId: id, subject: { output } },
        { headers },
      );
    await eventually(`/v1/evaluations/${(await send("First")).body.id}`, { status: "Submitted" });
    await send(mark("output"));
    return named(id);
  },

  async batch({ id, mark, judging }) {
    const items = [
      tagged(id, mark),
      { subjectId: id, error: mark("error"), contextId: mark("failed-contextId") },
      { subjectId: id, subject: { [mark("misnamed")]: 1 }, metadata: tags(mark, "refused") },
    ];
    await judgeBatch({ ...judging, items, metadata: tags(mark, "shared") }, keyed(mark));
    return named(id);
  },

  async "file columns"({ id, mark, judging }) {
    const row = [id, mark("input"), mark("output"), mark("contextId"), mark("cell")];
    const csv = `id,input,output,contextId,${mark("header")}\n${row}`;
    await judgeBatch({ ...judging, items: (await readBatch("a.csv", csv)).items });
    return named(id);
  },

  async "stored record"({ id, mark }) {
    await ok("PUT", `/v1/subjects/ticket/${id}`, { text: mark("replaced") });
    await ok("PUT", `/v1/subjects/ticket/${id}`, { [mark("field")]: mark("value") });
    return named(id, "ticket");
  },

  async review({ id, mark, judging: { rubric } }) {
    await ok("POST", "/v1/reviews", { rubric, ...about(id, mark), ...answersOf(mark) });
    return named(id);
  },

  async "label import"({ id, mark, judging: { rubric } }) {
    const labels = [{ ...about(id, mark), ...answersOf(mark) }];
    await ok("POST", "/v1/reviews/import", { rubric, labels, random: true });
    return named(id);
  },

  async task({ id, mark, judging: { rubric } }) {
    const task = await ok("POST", "/v1/tasks", { rubric, ...about(id, mark) });
    await ok("POST", `/v1/tasks/${task.id}/save`, {
      ...answersOf(mark, "saved-"),
      reviewer: "Lee",
    });
    await ok("POST", `/v1/tasks/${task.id}/skip`, { reviewer: "Lee", note: mark("note") });
    await ok("POST", `/v1/tasks/${task.id}/submit`, answersOf(mark));
    return named(id);
  },

  async run({ id, mark, judging }) {
    const definition = { name: id, cases: [{ name: "only", ...subjectOf(mark) }] };
    const body = { ...judging, definition, metadata: tags(mark) };
    const run = await ok("POST", "/v1/runs", body, keyed(mark));
    await done(`/v1/runs/${run.id}`);
    return named(`${run.id}:0`, "test-run");
  },

  async "stored test"({ id, mark, judging }) {
    const save = (fields) => ok("POST", "/v1/tests", { name: id, ...fields });
    const start = (body, options?) => ok("POST", "/v1/runs", { ...judging, ...body }, options);
    await save(marked(mark, "input", "output"));
    const first = await start({ test: id, repeats: 2, metadata: tags(mark) }, keyed(mark));
    await done(`/v1/runs/${first.id}`);

    const definition = { name: "a file", cases: [{ name: id, input: mark("input") }] };
    const again = { definition, sendOutputs: true, baselineRun: first.id, passThreshold: 0.1 };
    await save({ input: mark("edited"), description: mark("description") });
    const sent = await start({ test: id, sendOutputs: true });
    for (const run of [sent, await start(again)]) {
      const outputs = [{ subject: { input: mark("edited"), output: mark("target") } }];
      await ok("POST", `/v1/runs/${run.id}/outputs`, { offset: 0, outputs });
      await done(`/v1/runs/${run.id}`);
    }
    return named(id, "stored-test");
  },

  async comparison({ mark, judging }) {
    const pair = marked(mark, "input", "context", "reference", "a", "b");
    const body = { ...judging, ...pair, metadata: tags(mark) };
    await api("POST", "/v1/comparisons", body, keyed(mark));
    return [`/v1/comparisons/${(await ok("GET", "/v1/comparisons")).items[0].id}`];
  },

  async "self-check"({ id, mark, judging }) {
    const links = [{ ...judging, purpose: "SelfCheck", passThreshold: 0.1 }];
    await ok("POST", "/v1/agents", { name: id, links });
    await ok("POST", `/v1/agents/${id}/self-check`, tagged(id, mark), keyed(mark));
    return named(id);
  },

  async "agent run"({ id, mark, judging }) {
    const links = [{ ...judging, purpose: "ProductionSampling", sampleRate: 1, dailyCap: 1000 }];
    await ok("POST", "/v1/agents", { name: id, links });
    const run = { id, ...marked(mark, "input", "message", "finalPayload"), metadata: tags(mark) };
    const { sampling } = await ok("POST", `/v1/agents/${id}/runs`, run);
    await eventually(`/v1/evaluations/${sampling[0].evaluationId}`, { status: "Submitted" });
    return named(id, "agent-run");
  },

  async MCP({ id, mark, judging }) {
    await callTool("evaluate_record_against_rubric", { ...judging, ...tagged(id, mark) });
    const review = { rubric: judging.rubric, ...about(id, mark), ...answersOf(mark) };
    await callTool("submit_human_rubric", review);
    return named(id);
  },

  standard: webhook({}, standardEvent),
  svix: webhook({ kind: "svix" }, standardEvent),

  generic: webhook(
    {
      kind: "generic",
      mapping: { id: "id", type: "kind", output: "reply", metadata: { to: "to" } },
    },
    (source, id, mark) => source.post("", { id, ...marked(mark, "kind", "reply", "to") }, byToken),
  ),

  openai: webhook(
    { kind: "openai", apiKey: "sk-1", baseUrl: modelUrl },
    async (source, id, mark) => {
      const said = (role, type, text) => ({ type: "message", role, content: [{ type, text }] });
      const response = {
        instructions: mark("instructions"),
        output: [said("assistant", "output_text", mark("said"))],
        metadata: tags(mark),
      };
      const input = { data: [said("user", "input_text", mark("asked"))] };
      const real = globalThis.fetch;
      const platform = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
        if (!String(url).includes(`/responses/${id}`)) return real(url, init);
        return Response.json(String(url).includes("input_items") ? input : response);
      });
      await source.post(mark("delivery"), { type: "response.completed", data: { id } });
      await source.evaluations(1).finally(() => platform.mockRestore());
    },
  ),

  langsmith: webhook({ kind: "langsmith" }, (source, id, mark) => {
    const texts = { inputs: marked(mark, "question"), outputs: marked(mark, "answer") };
    const run = { id, ...texts, ...marked(mark, "name", "trace_id", "session_id") };
    return source.post("", { runs: [{ ...run, extra: { metadata: tags(mark) } }] }, byToken);
  }),

  elevenlabs: webhook({ kind: "elevenlabs" }, (source, id, mark) => {
    const call = { conversation_id: id, transcript: turns(mark, "message", "agent") };
    const data = { ...call, ...marked(mark, "agent_id", "status") };
    const body = JSON.stringify({ type: "post_call_transcription", data });
    const time = Math.floor(Date.now() / 1000);
    const headers = { "elevenlabs-signature": `t=${time},v0=${hmac(SECRET, `${time}.${body}`)}` };
    return source.post("", body, { headers });
  }),

  retell: webhook({ kind: "retell" }, (source, id, mark) => {
    const said = { transcript_object: turns(mark, "content", "agent"), metadata: tags(mark) };
    const call = { call_id: id, ...said, ...marked(mark, "agent_id", "disconnection_reason") };
    const [body, time] = [JSON.stringify({ event: "call_ended", call }), Date.now()];
    const headers = { "x-retell-signature": `v=${time},d=${hmac(SECRET, body + time)}` };
    return source.post("", body, { headers });
  }),

  vapi: webhook({ kind: "vapi" }, (source, id, mark) => {
    const message = {
      type: "end-of-call-report",
      endedReason: mark("endedReason"),
      call: { id, assistantId: mark("assistantId"), metadata: tags(mark) },
      artifact: { messages: turns(mark, "message", "bot") },
    };
    return source.post("", { message }, byToken);
  }),

  async "failed delivery"({ id, mark, judging }) {
    const source = await makeSource(judging);
    await source.post(mark("delivery"), { type: mark("type"), data: { id, text: mark("text") } });
    await source.settled({ failed: 1 });
    return named(id);
  },

  async trace({ mark, judging }) {
    const span = spanOf(mark, mark("conversation"));
    await (await sendTraces(judging, {}, span)).evaluations(1);
    return named(span.traceId);
  },

  async session({ mark, judging }) {
    const id = randomHex(8);
    const spans = [1, 2].map((second) => spanOf(mark, id, second));
    await (await sendTraces(judging, { sessionIdleMs: 1000 }, ...spans)).evaluations(1);
    return named(id);
  },
};
