import { env } from "cloudflare:workers";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { takeTurn } from "../../src/actions/health.ts";
import { newId } from "../../src/core/ids.ts";
import { transact } from "../../src/store/connection.ts";
import { openErasure } from "../../src/store/erasure/erasures.ts";
import { verdict } from "../support/scripted-control.ts";
import { makeSource } from "../support/sources.ts";
import { allObjects, placesHolding } from "../support/storage.ts";
import { api, context, eventually, ok, publish, scripted } from "../support/worker.ts";

const rubric = "tone";
beforeAll(() =>
  publish({
    key: rubric,
    name: "Tone",
    scales: { grade: { type: "numeric", min: 0, max: 4 } },
    criteria: [{ key: "tone", name: "Tone", scale: "grade" }],
  }),
);
const fresh = () => `marker-${crypto.randomUUID()}`;
const echoing = (text) =>
  verdict({ tone: { answer: 3, rationale: text, quotes: [text] }, [text]: 1 }, text);
const judge = (subjectId, output, model, rest = {}) => ({
  ...{ rubric, subjectId, subject: { output }, settings: { model: model.name } },
  ...rest,
});
const evaluate = (...given) => ok("POST", "/v1/evaluations", judge(...given));
const shown = ({ id }) => api("GET", `/v1/evaluations/${id}/subject`);
const calls = async ({ id }) => (await ok("GET", `/v1/evaluations/${id}/calls`)).items;
const called = (model, count = 1) =>
  vi.waitFor(
    async () => expect((await model.requests()).length).toBeGreaterThanOrEqual(count),
    20_000,
  );

async function erase(id, type = "content") {
  const erasure = await ok("DELETE", `/v1/subjects/${type}/${id}`);
  return eventually(`/v1/erasures/${erasure.id}`, { status: "Done" });
}

async function batchOf(items, model, rest = {}) {
  const settings = { model: model.name };
  return ok("POST", "/v1/batches", { rubric, items, settings, ...rest });
}

async function itemsOf({ id }) {
  await eventually(`/v1/batches/${id}`, { status: "Done" });
  const { items } = await ok("GET", `/v1/evaluations?batch=${id}&limit=200`);
  return items.sort((a, b) => a.batchIndex - b.batchIndex);
}

describe("erasing a subject", () => {
  it("leaves its text nowhere, whichever way it came in, and keeps the scores", async () => {
    const marker = fresh();
    const model = await scripted(echoing(marker));
    const about = { rubric, subjectId: "ann" };
    const words = {
      reviewer: "Kim",
      explanation: marker,
      answers: [{ key: "tone", value: 2, rationale: marker }],
    };

    await ok("PUT", "/v1/subjects/content/ann", { text: `${marker}, replaced and never judged` });
    await ok("PUT", "/v1/subjects/content/ann", { text: `${marker}, stored` });
    const judged = await evaluate("ann", marker, model);
    await evaluate("ann", marker, model, { settings: { model: model.name, reuse: true } });
    await evaluate("ann", `${marker} thrice`, model, {
      settings: { model: model.name, samples: 3 },
    });
    const refusing = await scripted({ content: null, message: { refusal: marker } });
    const failed = await api(
      "POST",
      "/v1/evaluations",
      judge("ann", `${marker} refused`, refusing),
    );
    const large = { output: `${marker} ${"x".repeat(300_000)}` };
    await itemsOf(await batchOf([{ subjectId: "ann", subject: large }], model));
    const label = await ok("POST", "/v1/reviews", { ...about, ...words });
    const task = await ok("POST", "/v1/tasks", { ...about, subject: { output: `${marker} task` } });
    await ok("POST", `/v1/tasks/${task.id}/save`, words);
    const dropped = await ok("POST", "/v1/tasks", {
      ...about,
      subject: { output: `${marker} dropped` },
    });
    await ok("DELETE", `/v1/tasks/${dropped.id}`);

    const examples = [{ evaluationId: label.id }];
    await ok("POST", "/v1/prompts", { kind: "judge", name: "taught", from: "default", examples });
    const plain = await scripted({});
    const taught = { settings: { model: plain.name, judge: "taught" } };
    await evaluate("bob", "Another's text", plain, taught);
    await ok("POST", "/v1/comparisons", { rubric, a: "one", b: "two", ...taught });

    const source = await makeSource();
    await source.post("d1", { data: { id: "ann", output: `${marker} hook` } });
    await source.evaluations(1);
    await source.post("d2", { data: { id: "ann", output: `${marker} ${"x".repeat(4_300_000)}` } });
    await source.settled({ failed: 1 });

    const places = (await placesHolding(marker)).join();
    for (const place of [
      "evaluations",
      "task_answers",
      "prompts",
      "payloads/",
      "calls/",
      "INBOX",
    ]) {
      expect(places).toContain(place);
    }
    const stats = await ok("GET", `/v1/rubrics/${rubric}/stats`);

    expect(await erase("ann")).toMatchObject({ erased: 8, records: 3 });
    await vi.waitFor(async () => expect(await placesHolding(marker)).toEqual([]), 20_000);

    expect(await ok("GET", `/v1/evaluations/${judged.id}`)).toMatchObject({
      score: 0.75,
      explanation: null,
      erasedAt: expect.any(String),
      warnings: [{ code: "unknown_criterion" }],
    });
    expect((await ok("GET", `/v1/evaluations/${failed.body.evaluation.id}`)).error.code).toBe(
      "judge_refused",
    );
    expect(await ok("GET", `/v1/rubrics/${rubric}/stats`)).toEqual(stats);
    expect((await api("GET", "/v1/subjects/content/ann")).status).toBe(404);
    expect(JSON.stringify(await ok("GET", "/v1/audit-trail"))).toContain('"subject.erase"');
    const after = await api("POST", "/v1/evaluations", judge("bob", "More", plain, taught));
    expect(after.body.error.code).toBe("prompt_unavailable");
    expect(await erase("ann")).toMatchObject({ erased: 0, records: 0 });
  });

  it("reaches a stored test, a run's outputs, an agent's run and a trace that is still waiting", async () => {
    const marker = fresh();
    const settings = { model: (await scripted(echoing(marker))).name };
    await ok("POST", "/v1/tests", { name: "greets", rubric, input: marker, output: marker });
    const run = await ok("POST", "/v1/runs", { test: "greets", settings });
    const { judgings } = await eventually(`/v1/runs/${run.id}`, { status: "Done" });
    const [item] = await itemsOf({ id: judgings[0].batchId });
    await ok("POST", "/v1/agents", { name: "bot", links: [] });
    await ok("POST", "/v1/agents/bot/runs", { id: "r1", input: marker, output: marker });
    await makeSource({ kind: "otlp", secret: undefined, rubric });
    const traceId = "0123456789abcdef0123456789abcdef";
    const attributes = [{ key: "output.value", value: { stringValue: marker } }];
    const span = {
      traceId,
      spanId: "0123456789abcdef",
      parentSpanId: "1123456789abcdef",
      name: "chat",
      attributes,
    };
    const headers = { "Content-Type": "application/json" };
    await ok(
      "POST",
      "/v1/traces",
      { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] },
      { headers },
    );
    expect((await placesHolding(marker)).join()).toContain("INBOX");

    await erase("greets", "stored-test");
    expect((await shown(item)).status).toBe(404);
    await erase("r1", "agent-run");
    await erase(traceId);
    expect(await placesHolding(marker)).toEqual([]);
  });

  it("keeps a payload that another subject shares, until that one goes too", async () => {
    const [marker, model] = [fresh(), await scripted({})];
    const [first, second] = [
      await evaluate("c1", marker, model),
      await evaluate("c2", marker, model),
    ];
    await erase("c1");
    expect([(await shown(first)).status, (await shown(second)).status]).toEqual([404, 200]);
    await erase("c2");
    expect(await placesHolding(marker)).toEqual([]);
  });

  it("leaves the neighbours' calls readable, when several are erased at once", async () => {
    const items = Array.from({ length: 12 }, (_, n) => ({
      subjectId: `n${n}`,
      subject: { output: fresh() },
    }));
    const rows = await itemsOf(await batchOf(items, await scripted({}), { concurrency: 12 }));
    const { results } = await env.DB.prepare(
      "SELECT DISTINCT calls_key FROM evaluations WHERE subject_id GLOB 'n*'",
    ).all();
    expect(results.length).toBeLessThan(12);
    const before = await Promise.all(rows.map(calls));

    await Promise.all(items.filter((_, n) => n % 2).map(({ subjectId }) => erase(subjectId)));
    expect(await Promise.all(rows.map(calls))).toEqual(
      before.map((kept, n) => (n % 2 ? [] : kept)),
    );
    const objects = JSON.stringify(await allObjects());
    expect(items.map(({ subject }) => objects.includes(subject.output))).toEqual(
      items.map((_, n) => n % 2 === 0),
    );

    await Promise.all(items.map(({ subjectId }) => erase(subjectId)));
    for (const { calls_key } of results) expect(await env.PAYLOADS.head(calls_key)).toBeNull();
  });

  it("ends its queued jobs unjudged, and erases a running one once it is committed", async () => {
    const marker = fresh();
    const model = await scripted({ ...echoing(marker), delayMs: 1500 });
    const items = [1, 2].map((n) => ({ subjectId: "dee", subject: { output: `${marker} ${n}` } }));
    const batch = await batchOf(items, model, { concurrency: 1 });
    await called(model);
    await erase("dee");
    expect(await itemsOf(batch)).toMatchObject([
      { status: "Submitted", explanation: null },
      { status: "Failed", error: { code: "subject_erased" } },
    ]);
    expect(await model.requests()).toHaveLength(1);
    expect(await placesHolding(marker)).toEqual([]);
  });

  it("does not take the payload of another subject that is being judged, or is waiting to be", async () => {
    const [quick, slow] = [await scripted({}), await scripted({ delayMs: 2500 })];
    const [small, large] = [fresh(), fresh() + "x".repeat(300_000)];
    await evaluate("eve", small, quick);
    await evaluate("eve", large, quick);
    const inFlight = evaluate("fay", small, slow);
    const items = ["first", large].map((output) => ({ subject: { output } }));
    const batch = await batchOf(items, slow, { concurrency: 1 });
    await called(slow, 2);
    await erase("eve");
    expect((await shown(await inFlight)).status).toBe(200);
    expect((await itemsOf(batch))[1].status).toBe("Submitted");
  });

  it("erases a request that was in flight as it ends, however late, and leaves what came later", async () => {
    const [marker, slow] = [fresh(), await scripted({ delayMs: 1500 })];
    const inFlight = evaluate("gus", marker, slow, { metadata: { to: marker } });
    await called(slow);
    const { id } = await erase("gus");
    const secondLookIsOver = "UPDATE erasures SET due_at = NULL, finished_at = '2020' WHERE id = ?";
    await env.DB.prepare(secondLookIsOver).bind(id).run();
    const later = await evaluate("gus", "Sent afterwards", await scripted({}));
    expect((await inFlight).status).toBe("Submitted");
    await vi.waitFor(async () => expect(await placesHolding(marker)).toEqual([]), 20_000);
    expect((await shown(later)).status).toBe(200);
  });

  it("goes on after any failure, in turns that fit an invocation", async () => {
    const marker = fresh();
    const { id: first } = await evaluate("hal", marker, await scripted(echoing(marker)));
    const { results } = await env.DB.prepare(
      "SELECT name FROM pragma_table_info('evaluations')",
    ).all();
    const copied = results
      .map(({ name }) => name)
      .filter((name) => !/^(seq|id|calls_.*)$/.test(name));
    await env.DB.prepare(
      `INSERT INTO evaluations (id, ${copied}) SELECT value, ${copied} FROM json_each(?), evaluations WHERE evaluations.id = ?`,
    )
      .bind(JSON.stringify(Array.from({ length: 6000 }, () => newId())), first)
      .run();

    const [real, id] = [context(), newId()];
    await transact(real, [
      openErasure(id, { kind: "subject", subjectType: "content", subjectId: "hal" }),
    ]);
    let [transactions, deletions, mostPerTurn] = [0, 0, 0];
    const PAYLOADS = {
      head: (key) => env.PAYLOADS.head(key),
      get: (key) => env.PAYLOADS.get(key),
      delete: (keys) =>
        ++deletions % 2 ? Promise.reject(new Error("R2 is down.")) : env.PAYLOADS.delete(keys),
    };
    const DB = {
      prepare: (sql) => env.DB.prepare(sql),
      batch: (statements) =>
        ++transactions % 11 ? env.DB.batch(statements) : Promise.reject(new Error("D1 is down.")),
    };
    while ((await ok("GET", `/v1/erasures/${id}`)).status !== "Done") {
      const before = transactions;
      await takeTurn(context({ DB, PAYLOADS })).catch((error) =>
        expect(error.message).toMatch(/is down/),
      );
      mostPerTurn = Math.max(mostPerTurn, transactions - before);
    }
    expect(transactions).toBeGreaterThan(22);
    expect(mostPerTurn).toBeLessThanOrEqual(16);
    expect(await ok("GET", `/v1/erasures/${id}`)).toMatchObject({ erased: 6001 });
    expect(await placesHolding(marker)).toEqual([]);
  });
});
