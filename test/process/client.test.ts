import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import {
  AssayClient,
  AuthError,
  ConnectionError,
  defineRubric,
  InvalidRequestError,
  JudgeError,
  JudgeParseError,
  NotFoundError,
} from "../../src/client/index.ts";
import "../../src/client/vitest.ts";
import { OTHER_SECRET, SECRET, signed } from "../support/platforms.ts";
import { startReceiver } from "../support/receiver.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

const polite = defineRubric({
  name: "Polite",
  criteria: [
    { id: "tone", description: "Courteous." },
    { id: "clear", description: "Easy to follow." },
  ],
});

let server;
let client;
const clientWith = (options) =>
  new AssayClient({ url: server.url, apiKey: server.key, ...options });

beforeAll(async () => {
  server = await startJudgingServer();
  client = clientWith();
  server.model.script("judge", [
    {
      when: "Get lost",
      ...verdict({ tone: { answer: 0, rationale: "It is an insult." }, clear: 5 }),
    },
    { when: "Garbled", content: "No verdict." },
    { when: "Overrated", ...verdict({ tone: 20, clear: 5 }) },
    { when: "Halved", ...verdict({ tone: 0 }) },
    verdict({ tone: 5, clear: 4 }),
  ]);
});
afterAll(() => server.stop());

describe("the client", () => {
  it("judges against a rubric defined in code, which is checked at once", async () => {
    const { score, passed, byKey } = await client.judge("Good morning", polite);
    expect([score, passed, byKey.clear.value]).toEqual([0.9, true, 4]);
    expect(() => defineRubric({ name: "Empty", criteria: [] })).toThrow("at least one criterion");
  });

  it("throws an error of its own kind for each cause", async () => {
    const unread = await client.judge("Garbled", polite).catch((error) => error);
    expect(unread).toBeInstanceOf(JudgeParseError);
    expect(unread.evaluation).toMatchObject({ status: "Failed", score: null });
    await expect(client.judge("Hi", "no/such rubric")).rejects.toBeInstanceOf(NotFoundError);
    await expect(client.judge({}, polite)).rejects.toBeInstanceOf(InvalidRequestError);
    await expect(clientWith({ apiKey: "wrong" }).judge("Hi", polite)).rejects.toBeInstanceOf(
      AuthError,
    );
    const offline = clientWith({
      retries: 0,
      fetch: () => Promise.reject(new TypeError("offline")),
    });
    await expect(offline.judge("Hi", polite)).rejects.toBeInstanceOf(ConnectionError);
  });

  it("says which of its options is unset", () => {
    expect(() => clientWith({ url: undefined })).toThrow("a url");
    expect(() => clientWith({ url: "localhost:8787" })).toThrow("a url");
    expect(() => clientWith({ apiKey: undefined })).toThrow("an apiKey");
    expect(clientWith({ url: "/assay", apiKey: "" }).url).toBe("/assay");
  });

  it("does not judge an output that was not awaited", async () => {
    const output = Promise.resolve("Hi");
    await expect(client.judge({ output }, polite)).rejects.toThrow("Await it");
    await expect(client.compare({ a: "Hi", b: output }, polite)).rejects.toThrow("Await it");
    const items = [{ subject: { output } }];
    await expect(client.batches.create({ rubric: polite, items })).rejects.toThrow("Await it");
  });

  it("asks again when a reply is lost, and the model is called once", async () => {
    let attempts = 0;
    const lossy = clientWith({
      async fetch(url, init) {
        const response = await fetch(url, init);
        if (++attempts === 1) throw new TypeError("connection lost");
        return response;
      },
    });
    expect((await lossy.judge("Once", polite, { settings: { model: "counted" } })).status).toBe(
      "Submitted",
    );
    expect([attempts, server.model.requests("counted").length]).toEqual([2, 1]);
  });

  it("compares two outputs in both orders", async () => {
    server.model.script("biased", [verdict({ tone: "First", clear: "First" })]);
    const options = { settings: { model: "biased" } };
    const comparison = await client.compare(
      { input: "Hi?", a: "Hello", b: "Hey" },
      polite,
      options,
    );
    expect(comparison).toMatchObject({ winner: "tie", consistent: false });
  });

  it("filters by whether it passed, and counts what moves to the archive", async () => {
    const own = await startJudgingServer();
    onTestFinished(() => own.stop());
    own.model.script("judge", [
      { when: "Get lost", ...verdict({ tone: 0, clear: 0 }) },
      verdict({ tone: 5, clear: 5 }),
    ]);
    const assay = clientWith({ url: own.url, apiKey: own.key });
    const [kind, rude] = [await assay.judge("Hi", polite), await assay.judge("Get lost", polite)];
    const ids = (passed) => Array.fromAsync(assay.evaluations.list({ passed }), ({ id }) => id);
    expect([await ids(true), await ids(false)]).toEqual([[kind.id], [rude.id]]);

    expect(await assay.storage()).toMatchObject({ live: 2, archived: 0 });
    await assay.retention.set({ archiveAfterDays: 0 });
    await assay.retention.run();
    expect(await assay.storage()).toMatchObject({ live: 0, archived: 2 });
  });

  it("starts an evaluation and waits for it", async () => {
    const { id } = await client.evaluations.start({ rubric: polite, subject: { output: "Later" } });
    expect((await client.evaluations.wait(id)).score).toBe(0.9);
    expect((await client.evaluations.calls(id)).items).toHaveLength(1);
  });

  it("sends a long batch in parts, goes on after an interruption, and pages its results", async () => {
    const rule = { path: "output", operator: "exists", levelWhenTrue: 1, levelWhenFalse: 0 };
    const rubric = defineRubric({
      name: "Present",
      evaluator: "Deterministic",
      scales: { bit: { type: "numeric", min: 0, max: 1 } },
      criteria: [{ key: "present", name: "Present", scale: "bit", rule }],
    });
    const items = Array.from({ length: 1010 }, (_, n) => ({
      subjectId: `row-${n}`,
      subject: { output: "Same" },
    }));
    const interrupt = new AbortController();
    const options = {
      idempotencyKey: "long",
      signal: interrupt.signal,
      onProgress: () => interrupt.abort(),
    };
    await expect(client.batches.create({ rubric, items }, options)).rejects.toThrow("aborted");

    const { id } = await client.batches.create({ rubric, items }, { idempotencyKey: "long" });
    expect(await client.batches.wait(id)).toMatchObject({ status: "Done", submitted: 1010 });
    const results = await Array.fromAsync(client.batches.results(id), ({ subjectId }) => subjectId);
    expect(results).toEqual(items.map(({ subjectId }) => subjectId));
    expect(await Array.fromAsync(client.batches.list())).toHaveLength(1);
    expect((await client.batches.estimate({ rubric: polite, items })).calls).toBe(1010);
  });
});

it("sets up a source and a sink, and follows a delivery from one to the other", async (context) => {
  const { sources, sinks } = client;
  const receiver = await startReceiver();
  context.onTestFinished(receiver.close);
  const desk = { name: "desk", secret: SECRET, rubric: polite, mapping: { output: "answer" } };
  const { path } = await sources.create({ ...desk, kind: "generic" });
  await sinks.create({ name: "out", kind: "webhook", secret: SECRET, url: receiver.url });
  await sources.rotate("desk", { secret: OTHER_SECRET });
  const payload = { reply: "Good morning" };
  await server.api("POST", path, payload, signed("m/1", JSON.stringify(payload)));
  const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
  await until(async () => expect((await sources.get("desk")).counts.failed).toBe(1));
  expect(await sources.delivery("desk", "m/1")).toMatchObject({ payload });

  await sources.update("desk", { mapping: { output: "reply" } });
  expect((await sources.test("desk", payload)).items).toMatchObject([{ status: "Sampled" }]);
  expect(await sources.replay("desk")).toEqual({ queued: 1 });
  const delivered = () => Array.fromAsync(sinks.deliveries("out", { status: "Delivered" }));
  await until(async () => expect(await delivered()).toHaveLength(1));
  expect(await sinks.retry("out")).toEqual({ queued: 0 });
  await Promise.all([sinks.delete("out"), sources.delete("desk")]);
  expect(await Array.fromAsync(sources.list())).toEqual([]);
});

describe("toPassRubric", () => {
  it("passes and fails with the verdict, and prints the rationales", async () => {
    vi.stubEnv("ASSAY_URL", server.url).stubEnv("ASSAY_API_KEY", server.key);
    await expect("Good morning").toPassRubric(polite);
    await expect({ output: "Get lost" }).not.toPassRubric(polite);
    await expect(expect("Get lost").toPassRubric(polite)).rejects.toThrow(
      /BelowThreshold: score 0.5, threshold 0.6\n {2}tone: 0 \(0\) It is an insult\./,
    );
    vi.unstubAllEnvs();
  });

  it.each(["Garbled", "Halved", "Overrated"])(
    "takes %s, which was not judged, for neither a pass nor a failure",
    async (output) => {
      await expect(expect(output).toPassRubric(polite, { client })).rejects.toBeInstanceOf(
        JudgeError,
      );
      await expect(expect(output).not.toPassRubric(polite, { client })).rejects.toBeInstanceOf(
        JudgeError,
      );
    },
  );
});
