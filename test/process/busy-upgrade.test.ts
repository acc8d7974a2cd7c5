// What 0.1.0 left when it was killed with work pending in every kind of Durable Object, as
// test/fixtures/make-busy.ts recorded it.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { checkout, runCli, scratchFolder } from "../support/cli.ts";
import { startReceiver } from "../support/receiver.ts";
import {
  callName,
  databasesOf,
  moveServer,
  readPacked,
  unpackFolder,
} from "../support/releases.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/stock.ts";

const fixture = join(checkout, "test/fixtures/busy-0.1.0");
const record = readPacked(join(fixture, "record.json.gz"));
const { repeats } = record;
const finished = record.evaluations.filter(({ status }) => status === "Submitted");
const pending = record.evaluations.filter(({ status }) => status === "Pending");
const EVALUATIONS = { finished: 3, queued: 5, waited: 1, batchItems: 5, traces: 2 };

/** A padded copy of a prompt checks that the model read it whole, and is not a second judging. */
const isPadded = (body) => JSON.stringify(body).includes("0 1 2 3 4 5 6 7 8 9 10");

/** A server, with a model and a sink's receiver that answer. `unpack` gives its data folder. */
async function startOn(unpack = scratchFolder) {
  const [model, receiver] = [await startScriptedModel(), await startReceiver()];
  const data = unpack();
  moveServer(data, record.modelUrl, model.url);
  moveServer(data, record.sinkUrl, receiver.url);
  const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "unused", ASSAY_MODEL: "judge" };
  const server = await startServer({ data, env });
  const get = async (path) => (await server.api("GET", path)).body;
  return {
    ...server,
    receiver,
    get,
    calls: () =>
      model.requests("judge").flatMap(({ body }) => (isPadded(body) ? [] : callName(body))),
    evaluationOf: async (name) => (await get(`/v1/evaluations?subjectId=${name}`)).items[0],
    erasures: async (kind) =>
      (await get("/v1/erasures")).items.filter(({ scope }) => scope.kind === kind),
    untilErased: () =>
      until(async () => (await get(`/v1/erasures/${record.erasureId}`)).status === "Done"),
    async stop() {
      await server.stop();
      await model.close();
      receiver.close();
    },
  };
}

const unpack = () => unpackFolder(join(fixture, "data.json.gz"));

/** All that an export holds, with its R2 objects decoded. */
async function exportedText(server) {
  const file = join(scratchFolder(), "all.jsonl");
  await until(async () => (await runCli(["export", "--force", file], { server })).code === 0);
  return readFileSync(file, "utf8").replace(/"base64":"([^"]*)"/g, (_, encoded) => atob(encoded));
}

async function expectFinishedWhole(server) {
  for (const evaluation of finished) {
    expect(await server.get(`/v1/evaluations/${evaluation.id}`)).toMatchObject(evaluation);
  }
  const calls = server.calls().length;
  expect((await server.api("POST", ...repeats.comparison)).body).toMatchObject(record.comparison);
  const [path, request, key] = repeats.comparison;
  const other = await server.api("POST", path, { ...request, b: "Another." }, key);
  expect(other.body.error.code).toMatch(/idempotency/);
  expect(server.calls()).toHaveLength(calls);
}

describe("as a data folder", () => {
  let server;
  let callsUnasked;
  const told = (type) =>
    new Set(server.receiver.bodies().flatMap((body) => (body.type === type ? body.data.id : [])));

  // No request is made until the sink has heard of everything, so that none can have woken an object.
  beforeAll(async () => {
    server = await startOn(unpack);
    const total = Object.values(EVALUATIONS).reduce((sum, count) => sum + count);
    await until(
      () =>
        told("evaluation.submitted").size + told("evaluation.failed").size === total &&
        told("batch.done").has(record.batchId),
    );
    callsUnasked = server.calls();
  });
  afterAll(() => server?.stop());

  it("has what was finished, and the stored comparison under its key", () =>
    expectFinishedWhole(server));

  it("pays once for each call that had no reply, and for none that had", () => {
    // Whether the erased subject's last call is made depends on which object wakes first.
    expect(callsUnasked.filter((name) => name !== "erased warmth").sort()).toEqual([
      "agent turn-2",
      "item-1 warmth",
      "item-2 warmth",
      "item-3 clarity",
      "item-3 warmth",
      "item-4 clarity",
      "item-4 warmth",
      "item-large clarity",
      "item-large warmth",
      "limited-1 clarity+warmth",
      "limited-2 clarity+warmth",
      "queued warmth",
      "trace-1 clarity+warmth",
      "trace-2 clarity+warmth",
      "waited warmth",
    ]);
  });

  it.each(["queued", "waited", "item-1", "item-2"])(
    "joins the journal's reply to the new one: %s",
    async (name) => {
      const { id } = await server.evaluationOf(name);
      expect(await server.get(`/v1/evaluations/${id}`)).toMatchObject({
        status: "Submitted",
        criteria: [
          { key: "clarity", value: 3 },
          { key: "warmth", value: 1 },
        ],
      });
      expect((await server.get(`/v1/evaluations/${id}/calls`)).items).toHaveLength(2);
      expect(JSON.stringify(await server.get(`/v1/evaluations/${id}/subject`))).toContain(
        `This is [${name}].`,
      );
    },
  );

  it("finishes the queued jobs under their ids, and the batch", async () => {
    for (const { id } of pending.filter(({ subjectId }) => subjectId !== "erased")) {
      expect(await server.get(`/v1/evaluations/${id}`)).toMatchObject({ status: "Submitted" });
    }
    expect(await server.get(`/v1/batches/${record.batchId}`)).toMatchObject({
      status: "Done",
      submitted: 6,
      failed: 0,
    });
  });

  it("answers a repeated key with its first result, and frees a cut comparison's key", async () => {
    const calls = server.calls().length;
    const repeat = async (name) => (await server.api("POST", ...repeats[name])).body;
    expect((await repeat("evaluation")).id).toBe((await server.evaluationOf("waited")).id);
    expect((await repeat("batch")).id).toBe(record.batchId);
    expect(server.calls()).toHaveLength(calls);
    const { id } = await repeat("cutComparison");
    expect(await server.get(`/v1/comparisons/${id}`)).toMatchObject({ id });
    expect(server.calls()).toHaveLength(calls + 2);
  });

  it("judges the inbox's traces", async () => {
    expect(record.inbox.waiting).toBe(2);
    const { counts } = await server.get("/v1/sources/app");
    expect(counts).toMatchObject({ received: 2, waiting: 0, sampled: 2 });
  });

  it("sends the undelivered events under their first ids", () => {
    const ids = server.receiver.requests.map(({ headers }) => headers["webhook-id"]);
    expect(record.sinkDeliveries).toHaveLength(3);
    for (const { id } of record.sinkDeliveries) expect(ids).toContain(id);
  });

  it("counts what the limiter's lost permit had reserved", async () => {
    const [first, second] = await Promise.all(["limited-1", "limited-2"].map(server.evaluationOf));
    const paid = first.usage.cost + second.usage.cost;
    expect(paid).toBeGreaterThan(0);
    await until(async () => (await server.get("/v1/models/limited")).spentToday > paid * 1.01);
  });

  it("meters a key in the object that it had", async () => {
    const headers = { Authorization: `Bearer ${record.meteredKey}` };
    const status = async () => (await server.api("GET", "/v1/rubrics", undefined, headers)).status;
    expect([await status(), await status()]).toEqual([200, 429]);
    expect(databasesOf(server.data, "KeyMeter")).toHaveLength(1);
  });

  it("finishes the erasure, with the job that it waited for", async () => {
    await server.untilErased();
    expect((await server.evaluationOf("erased")).erasedAt).not.toBeNull();
    const text = await exportedText(server);
    expect(text).toContain("This is [done-kept].");
    expect(text).not.toContain("A private remark.");
  });
});

/** The folder without any other object, since each might wake the scheduler by what it does. */
async function startWithOnly(className) {
  const server = await startOn(() => {
    const data = unpack();
    const objects = join(data, "storage/do");
    for (const name of readdirSync(objects)) {
      if (name !== `assay-${className}`) rmSync(join(objects, name), { recursive: true });
    }
    return data;
  });
  onTestFinished(server.stop);
  return server;
}

it("finishes an erasure on the alarm of the object that used to erase", async () => {
  await (await startWithOnly("Eraser")).untilErased();
});

it("does the daily chores on the alarm that the scheduler had", async () => {
  const server = await startWithOnly("Scheduler");
  await until(async () => (await server.erasures("retention"))[0]?.status === "Done");
});

describe("as an export", () => {
  let server;
  beforeAll(async () => {
    server = await startOn();
    const { code, stderr } = await runCli(["import", join(fixture, "export.jsonl.gz")], { server });
    expect(code, stderr).toBe(0);
  });
  afterAll(() => server?.stop());

  it("has what was finished, and the stored comparison under its key", () =>
    expectFinishedWhole(server));

  it("ends the work that stayed behind, and says so", async () => {
    expect(pending).toHaveLength(EVALUATIONS.queued);
    for (const { id } of pending) {
      expect(await server.get(`/v1/evaluations/${id}`)).toMatchObject({
        status: "Failed",
        error: { code: "left_behind" },
      });
    }
    expect(await server.get(`/v1/batches/${record.batchId}`)).toMatchObject({
      status: "Cancelled",
      submitted: 1,
    });
    expect((await server.get("/v1/sinks/hook")).counts).toEqual({ pending: 0, failed: 3 });
    expect(server.calls()).toEqual([]);
  });

  it("finishes the erasure", async () => {
    await server.untilErased();
    expect(await exportedText(server)).not.toContain("A private remark.");
  });

  it("erases what 0.1.0 left of an erased subject, once an admin can list safe keys", async () => {
    expect(await server.erasures("leftovers")).toMatchObject([{ status: "Running" }]);
    expect(await server.evaluationOf("done-erased")).toMatchObject({
      contextId: "left-context",
      metadata: { team: "shop", email: "left-email" },
    });

    const assay = (...words) => runCli(words, { server });
    expect((await assay("retention", "set", "--safe-metadata", "team")).code).toBe(0);
    expect((await assay("retention", "run")).code).toBe(0);
    await until(async () => (await server.erasures("leftovers"))[0].status === "Done");
    const { metadata, contextId } = await server.evaluationOf("done-erased");
    expect([metadata, contextId]).toEqual([{ team: "shop" }, null]);
    const text = await exportedText(server);
    expect(text).toContain("kept-email");
    expect(text).not.toMatch(/left-(context|key|email)/);
  });
});
