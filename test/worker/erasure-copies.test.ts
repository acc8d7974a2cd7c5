// Which evaluations under other names an erasure takes, and which are someone else's.

import { beforeAll, describe, expect, it, vi } from "vitest";
import { randomHex } from "../../src/core/hash.ts";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { placesHolding } from "../support/storage.ts";
import { api, eventually, ok, publish, scripted } from "../support/worker.ts";

let rubric;
let byModel;
beforeAll(async () => {
  rubric = (await publish(ruleRubric())).key;
  byModel = (await publish(modelRubric())).key;
});

const fresh = () => `marker-${randomHex(8)}`;
const done = (path) => eventually(path, { status: "Done" });
const judge = (output, fields = {}) =>
  ok("POST", "/v1/evaluations", { rubric, subject: { output }, ...fields });
const areShown = (...all) =>
  Promise.all(
    all.map(async ({ id }) => (await api("GET", `/v1/evaluations/${id}/subject`)).status === 200),
  );
const gone = (marker) =>
  vi.waitFor(async () => expect(await placesHolding(marker)).toEqual([]), 20_000);

async function erase(id, type = "content") {
  return done(`/v1/erasures/${(await ok("DELETE", `/v1/subjects/${type}/${id}`)).id}`);
}

async function slowly() {
  const model = await scripted({ delayMs: 1000 });
  const called = () =>
    vi.waitFor(async () => expect(await model.requests()).not.toEqual([]), 20_000);
  return { model, called, judging: { rubric: byModel, settings: { model: model.name } } };
}

async function runOf(body) {
  const { id, judgings } = await done(`/v1/runs/${(await ok("POST", "/v1/runs", body)).id}`);
  const { items } = await ok("GET", `/v1/evaluations?batch=${judgings[0].batchId}`);
  return { id, evaluation: items[0] };
}

describe("content with no name", () => {
  it("goes at once as an experiment or a label, and as traffic with its last name", async () => {
    const canned = fresh();
    await judge(canned, { subjectId: "ann" });
    const bob = await judge(canned, { subjectId: "bob", purpose: "Experiment" });
    const traffic = await judge(canned, { subjectType: "chat" });
    const trial = await judge(canned, { purpose: "Experiment" });
    const answers = [{ key: "polite", level: "Good" }];
    const about = { rubric, subject: { output: canned } };
    const label = await ok("POST", "/v1/reviews", { ...about, reviewer: "Kim", answers });
    const task = await ok("POST", "/v1/tasks", about);
    const unrelated = await judge(fresh(), { purpose: "Experiment" });

    expect(await erase("ann")).toMatchObject({ erased: 3, shared: 1 });
    expect(await areShown(bob, traffic, trial, label)).toEqual([true, true, false, false]);
    expect((await api("GET", `/v1/tasks/${task.id}`)).status).toBe(200);
    expect(await erase("bob")).toMatchObject({ erased: 3, shared: 0 });
    expect(await placesHolding(canned)).toEqual([]);
    expect(await areShown(unrelated, await judge(canned))).toEqual([true, true]);
  });

  it("goes with a record that was never judged under its name, or was replaced", async () => {
    const text = fresh();
    await ok("PUT", "/v1/subjects/content/cy", { text });
    await ok("PUT", "/v1/subjects/content/cy", { text: "Newer" });
    await judge(undefined, { subject: { text } });
    expect(await erase("cy")).toMatchObject({ erased: 1, records: 2, shared: 0 });
    expect(await placesHolding(text)).toEqual([]);
  });

  it("goes from experiments that are queued, unjudged, and from those in flight", async () => {
    const [output, { model, called, judging }] = [fresh(), await slowly()];
    await judge(output, { subjectId: "dee" });
    const items = [{ subject: { output } }, { subject: { output } }];
    const batch = { ...judging, purpose: "Experiment", items, concurrency: 1 };
    const { id } = await ok("POST", "/v1/batches", { ...batch, metadata: { output } });
    await called();
    await erase("dee");
    await done(`/v1/batches/${id}`);
    expect(await model.requests()).toHaveLength(1);
    await gone(output);
  });

  it("goes from a request that ends after the erasure", async () => {
    const [output, { called, judging }] = [fresh(), await slowly()];
    await judge(output, { subjectId: "eve" });
    const inFlight = judge(output, judging);
    await called();
    await erase("eve");
    await inFlight;
    await gone(output);
  });
});

it("takes an audit's altered copies that come late, and no record of the type audit", async () => {
  const [output, { called, judging }] = [fresh(), await slowly()];
  await judge(output, { subjectId: "fay" });
  const real = await judge(fresh(), { subjectType: "audit", subjectId: "fay" });
  const items = [
    { subject: { output }, metadata: { row: 0, probe: "original" } },
    { subject: { output: `${output} And more.` }, metadata: { row: 0, probe: "padded" } },
  ];
  const audit = { subjectType: "audit", purpose: "Experiment", concurrency: 1 };
  const { id } = await ok("POST", "/v1/batches", { ...judging, ...audit, items });
  await called();
  await erase("fay");
  await done(`/v1/batches/${id}`);
  await gone(output);
  expect(await areShown(real)).toEqual([true]);
});

describe("a comparison", () => {
  const compare = async (a, metadata) => {
    const settings = { model: (await scripted({})).name };
    return ok("POST", "/v1/comparisons", { rubric: byModel, a, b: "b", settings, metadata });
  };

  it("that 0.1.0 made of two runs goes by the name of its case", async () => {
    const [input, other] = [fresh(), fresh()];
    await compare(other, { pairId: "greets" });
    await ok("POST", "/v1/tests", { name: "greets", rubric, input, output: "please" });
    await runOf({ test: "greets" });
    await compare(input, { pairId: "greets" });
    await compare(other, { pairId: "another" });
    await compare(other, { pairId: "greets", evaluationA: (await judge("Of a file")).id });
    expect(await erase("greets", "stored-test")).toMatchObject({ comparisons: 1 });
    expect(await placesHolding(input)).toEqual([]);
    expect(await placesHolding(other)).toHaveLength(6);
  });

  it.each(["evaluationA", "evaluationB"])("goes with its %s, however late", async (side) => {
    const output = fresh();
    const cases = [{ name: "one", input: "Hi", output }];
    const { id, evaluation } = await runOf({ definition: { name: "file", rubric, cases } });
    await erase(`${id}:0`, "test-run");
    await compare(output, { pairId: "one", [side]: evaluation.id });
    await gone(output);
  });
});
