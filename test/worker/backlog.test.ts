import { env } from "cloudflare:workers";
import { afterEach, describe, expect, it, vi } from "vitest";
import { coordinators } from "../support/metered-storage.ts";
import { modelRubric, ruleRubric, times } from "../support/rubrics.ts";
import { placesHolding } from "../support/storage.ts";
import { context, eventually, ok, scripted } from "../support/worker.ts";

const MB = 1_000_000;
const until = (check) => vi.waitFor(check, { timeout: 90_000, interval: 50 });
const pagesInR2 = async () => (await env.PAYLOADS.list({ prefix: "waiting/" })).objects;
const bytesHeld = async () =>
  Math.max(...(await coordinators((_, { storage }) => storage.sql.databaseSize)));

const itemsOf = (count, characters) =>
  times(count, () => {
    const text = crypto.randomUUID();
    return { subjectId: crypto.randomUUID(), subject: { output: text.padEnd(characters, " x") } };
  });
const textOf = (item) => item.subject.output.slice(0, 36);

/** A batch whose model is paused, so that its items wait until `resume`. */
async function pausedBatch(items, { perRequest = items.length, ...fields } = {}) {
  const model = await scripted({ status: 401, body: {} });
  const request = { rubric: modelRubric(), settings: { model: model.name }, concurrency: 1 };
  const { id } = await ok("POST", "/v1/batches", {
    ...request,
    ...fields,
    items: [],
    total: items.length,
  });
  for (let offset = 0; offset < items.length; offset += perRequest) {
    const part = items.slice(offset, offset + perRequest);
    await ok("POST", `/v1/batches/${id}/items`, { offset, items: part });
  }
  await eventually(`/v1/batches/${id}`, { paused: { model: model.name } });
  const resume = async (expected) => {
    await model.script({});
    await ok("POST", `/v1/batches/${id}/retry`);
    await eventually(`/v1/batches/${id}`, { status: "Done", ...expected });
  };
  return { id, model, resume, cancel: () => ok("POST", `/v1/batches/${id}/cancel`) };
}

async function erase(subjectId) {
  const { id } = await ok("DELETE", `/v1/subjects/content/${subjectId}`);
  await eventually(`/v1/erasures/${id}`, { status: "Done" });
}

afterEach(() => until(async () => expect(await pagesInR2()).toEqual([])));

describe("a large batch", () => {
  it("of 30 MB leaves under 3 MB in its coordinator, and is dropped whole on request", async () => {
    const items = itemsOf(300, 100_000);
    const { cancel, model } = await pausedBatch(items, { perRequest: 60 });
    expect(await bytesHeld()).toBeLessThan(3 * MB);
    const { items: pauses } = await ok("GET", "/v1/pauses");
    expect(pauses).toMatchObject([{ model: model.name, waiting: 300 }]);
    await cancel();
    await until(async () => expect(await placesHolding(textOf(items[299]))).toEqual([]));
  });

  it("is not drawn into its coordinator by an outage of the database", async () => {
    await env.DB.exec(
      "CREATE TRIGGER outage BEFORE INSERT ON evaluations BEGIN SELECT RAISE(ABORT, 'down'); END",
    );
    const items = itemsOf(70, 200_000);
    const { id } = await ok("POST", "/v1/batches", { rubric: ruleRubric(), items });
    const attempts = async () =>
      (
        await coordinators((_, { storage }) =>
          storage.sql.exec("SELECT 1 FROM jobs WHERE attempts > 1").toArray(),
        )
      ).flat();
    await until(async () => expect((await attempts()).length).toBeGreaterThanOrEqual(40));
    expect(await bytesHeld()).toBeLessThan(10 * MB);
    await env.DB.exec("DROP TRIGGER outage");
    await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 70 });
  });

  it("is judged once and in order, though each part was sent twice at once", async () => {
    const items = itemsOf(60, 50_000);
    const request = { rubric: ruleRubric(), items: items.slice(0, 30), total: 60 };
    const twice = (...sent) => Promise.all([ok("POST", ...sent), ok("POST", ...sent)]);
    const [{ id }, repeat] = await twice("/v1/batches", request, {
      headers: { "Idempotency-Key": "twice" },
    });
    expect(repeat.id).toBe(id);
    await twice(`/v1/batches/${id}/items`, { offset: 30, items: items.slice(30) });
    await eventually(`/v1/batches/${id}`, { status: "Done", received: 60, submitted: 60 });
    const judged = await ok("GET", `/v1/evaluations?batch=${id}&limit=200`);
    expect(judged.items.map((one) => one.subjectId)).toEqual(items.map((one) => one.subjectId));
  });

  it("retries each failure once, with the retries waiting in R2 too", async () => {
    const items = itemsOf(200, 40).map((item) => ({
      ...item,
      metadata: { a: "x".repeat(15_000) },
    }));
    const model = await scripted({ status: 400, body: {} });
    const request = { rubric: modelRubric(), items, settings: { model: model.name } };
    const { id } = await ok("POST", "/v1/batches", request);
    await eventually(`/v1/batches/${id}`, { status: "Done", failed: 200 });
    await model.script({ status: 401, body: {} });
    for (const _ of [1, 2]) await ok("POST", `/v1/batches/${id}/retry`);
    await eventually(`/v1/batches/${id}`, { paused: { model: model.name } });
    expect(await bytesHeld()).toBeLessThan(2.5 * MB);
    await model.script({});
    await ok("POST", `/v1/batches/${id}/retry`);
    await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 200, failed: 0 });
    const stored = env.DB.prepare("SELECT count(*) AS rows FROM evaluations WHERE batch_id = ?");
    expect(await stored.bind(id).first("rows")).toBe(400);
  });
});

describe("an item that waits in R2", () => {
  it("is erased with its particulars, and the others are judged", async () => {
    const items = itemsOf(40, 60_000);
    const [erased, kept] = items.slice(-2);
    Object.assign(erased, { contextId: textOf(erased), metadata: { note: textOf(erased) } });
    const { id, resume } = await pausedBatch(items);
    expect(await placesHolding(textOf(erased))).toEqual([expect.stringMatching(/^waiting\//)]);
    await erase(erased.subjectId);
    expect(await placesHolding(textOf(erased))).toEqual([]);
    expect(await placesHolding(textOf(kept))).toHaveLength(1);
    await resume({ submitted: 39, failed: 1 });
    const failed = await ok("GET", `/v1/evaluations?batch=${id}&status=Failed`);
    expect(failed.items).toMatchObject([
      { subjectId: erased.subjectId, error: { code: "subject_erased" } },
    ]);
  });

  it("is erased from more pages than one step rewrites", async () => {
    const items = itemsOf(110, 250_000).map((item) => ({ ...item, subjectId: "everywhere" }));
    const { cancel } = await pausedBatch(items, { perRequest: 55 });
    expect((await pagesInR2()).length).toBeGreaterThan(21);
    await erase("everywhere");
    expect(Math.max(...(await pagesInR2()).map(({ size }) => size))).toBeLessThan(10_000);
    await cancel();
  });

  it("is spared by the erasure of another type's subject with its id", async () => {
    const items = itemsOf(40, 60_000);
    const { cancel } = await pausedBatch(items, { subjectType: "ticket" });
    await erase(items[39].subjectId);
    expect(await placesHolding(textOf(items[39]))).toHaveLength(1);
    await cancel();
  });

  it("keeps the payload that it has yet to read, and stays out of an export", async () => {
    const items = [...itemsOf(40, 60_000), ...itemsOf(1, 300_000)];
    const { cancel } = await pausedBatch(items);
    const [payload] = await placesHolding(textOf(items[40]));
    const digest = payload.replace("payloads/", "");
    expect(await context().jobs.awaitedPayloads([digest, "0".repeat(64)])).toEqual([digest]);

    const exported = [];
    for (let { cursor } = await ok("POST", "/v1/exports"); cursor; ) {
      const { part, nextCursor } = await ok("POST", "/v1/exports/next", { cursor });
      exported.push(...(part?.objects ?? []).map(({ key }) => key));
      cursor = nextCursor;
    }
    expect(exported).toContain(payload);
    expect(exported.filter((key) => key.startsWith("waiting/"))).toEqual([]);
    await cancel();
  });
});

it("runs the items that wait in a coordinator as an earlier release stored them", async () => {
  const { id } = await ok("POST", "/v1/batches", { rubric: ruleRubric(), items: [], total: 41 });
  const body = JSON.stringify({
    content: { output: "Stored long ago" },
    occasion: { subjectId: "old", subjectDigest: "a".repeat(64), metadata: {} },
    id: "01900000-0000-7000-8000-000000000000",
    index: 0,
  });
  await coordinators((_, { storage: { sql } }) => {
    sql.exec("INSERT INTO jobs (lane, body) SELECT id, ? FROM batches WHERE id = ?", body, id);
    sql.exec("UPDATE batches SET body = json_set(body, '$.received', 1) WHERE id = ?", id);
  });
  await ok("POST", `/v1/batches/${id}/items`, { offset: 1, items: itemsOf(40, 60_000) });
  await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 41 });
  expect((await ok("GET", `/v1/evaluations?batch=${id}`)).items[0].subjectId).toBe("old");
});
