import { env } from "cloudflare:workers";
import { afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { randomHex } from "../../src/core/hash.ts";
import { newId } from "../../src/core/ids.ts";
import { sleep } from "../../src/core/values.ts";
import { evaluate } from "../../src/engine/evaluate.ts";
import { storeSubject } from "../../src/engine/subjects.ts";
import { queueDriftEvent } from "../../src/store/sinks.ts";
import { SECRET } from "../support/platforms.ts";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { makeSource } from "../support/sources.ts";
import { placesHolding } from "../support/storage.ts";
import { context, eventually, modelUrl, ok, publish, scripted } from "../support/worker.ts";

// How far an erasure reaches, and what it must leave working.

let rubric;
let byModel;
beforeAll(async () => {
  rubric = (await publish(ruleRubric())).key;
  byModel = (await publish(modelRubric())).key;
});
afterEach(async () => {
  vi.useRealTimers();
  await ok("PUT", "/v1/retention", { safeMetadataKeys: [] });
});

const fresh = () => `marker-${randomHex(8)}`;
const done = (path) => eventually(path, { status: "Done" });
const read = ({ id }) => ok("GET", `/v1/evaluations/${id}`);
const gone = (marker) =>
  vi.waitFor(async () => expect(await placesHolding(marker)).toEqual([]), 20_000);

function judge(subjectId, fields = {}, options?) {
  const request = { rubric, subjectId, subject: { output: fresh() }, ...fields };
  return ok("POST", "/v1/evaluations", request, options);
}

async function erase(id, type = "content") {
  return done(`/v1/erasures/${(await ok("DELETE", `/v1/subjects/${type}/${id}`)).id}`);
}

async function retainFor(eraseAfterDays, daysLater) {
  vi.setSystemTime(Date.now() + daysLater * 86_400_000);
  await ok("PUT", "/v1/retention", { eraseAfterDays });
  await done(`/v1/erasures/${(await ok("POST", "/v1/retention/run")).id}`);
}

describe("metadata", () => {
  it("stays only under the keys that are listed as safe, for as long as they are", async () => {
    const [team, email] = [fresh(), fresh()];
    const safe = { team, 'a "b".c': { sum: 0.1 + 0.2, ok: true } };
    await ok("PUT", "/v1/retention", { safeMetadataKeys: Object.keys(safe) });
    expect((await ok("PUT", "/v1/retention", {})).safeMetadataKeys).toEqual(Object.keys(safe));
    const made = await judge("ann", { metadata: { ...safe, email, Team: email } });
    await erase("ann");
    expect((await read(made)).metadata).toEqual(safe);
    expect((await ok("GET", `/v1/evaluations?metadata.team=${team}`)).items).toHaveLength(1);
    expect(await placesHolding(email)).toEqual([]);

    const live = await judge("ann", { metadata: { team: "new" } });
    await ok("PUT", "/v1/retention", { safeMetadataKeys: [] });
    await gone(team);
    expect((await read(live)).metadata).toEqual({ team: "new" });
  });

  it("of an evaluation that is not erased cannot be changed", async () => {
    const { id } = await judge("al", { contextId: "c" });
    for (const change of ["metadata = '{}'", "context_id = NULL"]) {
      const update = env.DB.prepare(`UPDATE evaluations SET ${change} WHERE id = ?`).bind(id);
      await expect(update.run()).rejects.toThrow(/never change/);
    }
  });

  it("of a batch goes with its last item, and a repeat then starts no other batch", async () => {
    const [marker, key] = [fresh(), fresh()];
    const items = ["b1", "b2"].map((subjectId) => ({ subjectId, subject: { output: subjectId } }));
    const body = { rubric, items, metadata: { marker } };
    const send = () => ok("POST", "/v1/batches", body, { headers: { "Idempotency-Key": key } });
    const { id } = await send();
    await done(`/v1/batches/${id}`);
    await erase("b1");
    expect((await ok("GET", `/v1/batches/${id}`)).metadata).toEqual({ marker });
    await erase("b2");
    expect(await send()).toMatchObject({ id, submitted: 2, metadata: {} });
    expect([await placesHolding(marker), await placesHolding(key)]).toEqual([[], []]);
  });

  it("leaves a job that is still queued, and the batch's later items keep theirs", async () => {
    const [marker, slow] = [fresh(), await scripted({ delayMs: 1500 })];
    const items = [
      { subjectId: "q1", subject: { output: "First" } },
      { subjectId: "q2", subject: { output: "Second" }, metadata: { marker }, contextId: marker },
    ];
    const judging = { rubric: byModel, settings: { model: slow.name }, concurrency: 1 };
    const { id } = await ok("POST", "/v1/batches", { ...judging, items, metadata: { week: 1 } });
    await erase("q2");
    expect(await placesHolding(marker)).toEqual([]);
    await done(`/v1/batches/${id}`);
    const rows = (await ok("GET", `/v1/evaluations?batch=${id}`)).items;
    expect(rows.map(({ metadata }) => metadata)).toEqual([{ week: 1 }, {}]);
  });

  it("that Assay wrote for an audit stays", async () => {
    const metadata = { row: 3, probe: "padded" };
    const own = await judge("probed", { purpose: "Experiment", metadata });
    const alike = await judge("probed", { purpose: "Experiment", metadata: { probe: "Ann" } });
    await erase("probed");
    expect([(await read(own)).metadata, (await read(alike)).metadata]).toEqual([metadata, {}]);
  });

  it("leaves a drift event that waits for a sink", async () => {
    const [value, sink] = [fresh(), { name: "alerts", kind: "webhook", secret: SECRET }];
    await ok("POST", "/v1/sinks", { ...sink, url: modelUrl, events: ["drift.found"] });
    await judge("dot", { metadata: { customer: value } });
    const slices = [value, "another"].map((one) => ({ key: "customer", value: one }));
    const message = `There is a drop where customer is "${value}".`;
    await queueDriftEvent(context(), "drop", rubric, { slices, message });
    expect(await placesHolding(value)).toContain("sink_deliveries");
    await erase("dot");
    expect(await placesHolding(value)).toEqual([]);
    expect(await placesHolding('\\"another\\"')).toEqual(["sink_deliveries"]);
    await ok("DELETE", "/v1/sinks/alerts");
  });
});

describe("a repeat after an erasure", () => {
  it.each(["wait=10", "respond-async"])(
    "with Prefer: %s gets the erased evaluation, and stores nothing",
    async (Prefer) => {
      const [subject, headers] = [{ output: fresh() }, { "Idempotency-Key": fresh(), Prefer }];
      const send = () => judge("rex", { subject }, { headers });
      const { id } = await send();
      await eventually(`/v1/evaluations/${id}`, { status: "Submitted" });
      await erase("rex");
      expect(await send()).toMatchObject({ id, erasedAt: expect.any(String) });
      expect(await placesHolding(subject.output)).toEqual([]);
    },
  );

  it("of a delivery is a duplicate, and the source's evaluations can still be listed", async () => {
    const [source, output] = [await makeSource({ rubric }), fresh()];
    const send = () => source.post("d1", { data: { id: "sam", output } });
    await send();
    await source.evaluations(1);
    await erase("sam");
    expect((await send()).body).toEqual({ received: 0, duplicates: 1 });
    expect(await source.evaluations(1)).toMatchObject([{ metadata: { source: source.name } }]);
    expect(await placesHolding(output)).toEqual([]);
  });
});

it("covers a delivery that had come, and whose evaluation begins only afterwards", async () => {
  const [text, held] = [fresh(), { asked: false, released: false }];
  const platform = vi.spyOn(globalThis, "fetch").mockImplementation(async () => {
    held.asked = true;
    while (!held.released) await sleep(20);
    const output = [
      { type: "message", role: "assistant", content: [{ type: "output_text", text }] },
    ];
    return Response.json({ output, data: [] });
  });
  onTestFinished(() => platform.mockRestore());
  const source = await makeSource({ rubric, kind: "openai", apiKey: "sk-1", baseUrl: modelUrl });
  await source.post("e1", { type: "response.completed", data: { id: "resp_1" } });
  await vi.waitFor(() => expect(held.asked).toBe(true), 20_000);
  const erasing = erase("resp_1");
  await eventually("/v1/erasures?limit=1", { items: [{ scope: { subjectId: "resp_1" } }] });
  held.released = true;
  await erasing;
  await eventually("/v1/evaluations?subjectId=resp_1", {
    items: [{ erasedAt: expect.any(String) }],
  });
  await gone(text);
});

describe("a stored test", () => {
  it.each(["recorded", "not recorded"])(
    "goes from its runs, whose reports hold, and from no other case, with their origin %s",
    async (origin) => {
      const [name, suite, marker, other] = [randomHex(4), randomHex(4), fresh(), fresh()];
      await ok("POST", "/v1/suites", { name: suite, rubric });
      await ok("POST", "/v1/tests", { name, suite, input: marker, output: "please" });
      await ok("POST", "/v1/tests", { name: `${name}-2`, suite, input: other, output: "no" });
      const inFile = { name: "file", rubric, cases: [{ name, input: "Hi", output: other + name }] };
      const paths = [];
      for (const body of [{ suite }, { test: name }, { definition: inFile }]) {
        paths.push(`/v1/runs/${(await ok("POST", "/v1/runs", body)).id}`);
      }
      const reports = () =>
        Promise.all(paths.flatMap((path) => [done(path), ok("GET", `${path}/cases`)]));
      await Promise.all(paths.map(done));
      const marksOf = (all) => JSON.stringify(all).replaceAll(/"subjectDigest":[^,}]+/g, "");
      const before = marksOf(await reports());
      if (origin !== "recorded") await env.DB.exec("UPDATE runs SET of_stored_tests = NULL");

      expect(await erase(name, "stored-test")).toMatchObject({ erased: 2, records: 1 });
      expect(await placesHolding(marker)).toEqual([]);
      expect(await placesHolding(other)).toHaveLength(2);
      expect(marksOf(await reports())).toEqual(before);
    },
  );

  it("goes from an output that comes later, for a run that had begun", async () => {
    const input = fresh();
    await ok("POST", "/v1/tests", { name: "late", rubric, input });
    const { id } = await ok("POST", "/v1/runs", { test: "late", sendOutputs: true });
    await erase("late", "stored-test");
    const outputs = [{ subject: { input, output: "please" } }];
    await ok("POST", `/v1/runs/${id}/outputs`, { offset: 0, outputs });
    await done(`/v1/runs/${id}`);
    await gone(input);
  });
});

describe("what never got a row", () => {
  const batch = () => Promise.reject(new Error("It died."));
  const dying = () => context({ DB: { prepare: (sql) => env.DB.prepare(sql), batch } });

  async function dieJudging(output, subjectId?) {
    const settings = { model: (await scripted({})).name };
    const request = { rubric: byModel, subjectId, subject: { output }, settings };
    await expect(evaluate(dying(), request)).rejects.toThrow("It died.");
    expect((await placesHolding(output)).sort().join()).toMatch(/^calls\/.*,payloads\/\w+$/);
  }

  it("goes when its request died", async () => {
    const [judged, stored] = [fresh(), fresh()];
    await dieJudging(judged, "ned");
    await expect(storeSubject(dying(), "content", "ned", { text: stored })).rejects.toThrow();
    expect(await placesHolding(stored)).toHaveLength(1);
    await erase("ned");
    expect([await placesHolding(judged), await placesHolding(stored)]).toEqual([[], []]);
  });

  it("goes when its batch was cancelled", async () => {
    const [marker, slow] = [fresh(), await scripted({ delayMs: 500 })];
    const items = [
      { subject: { output: "First" } },
      { subjectId: "big", subject: { output: marker + "x".repeat(300_000) } },
    ];
    const judging = { rubric: byModel, settings: { model: slow.name }, concurrency: 1 };
    const { id } = await ok("POST", "/v1/batches", { ...judging, items });
    await ok("POST", `/v1/batches/${id}/cancel`);
    expect(await placesHolding(marker)).toHaveLength(1);
    await erase("big");
    expect(await placesHolding(marker)).toEqual([]);
    await eventually(`/v1/batches/${id}`, { submitted: 1 });
  });

  it("leaves no note behind once the row has come", async () => {
    await judge("noted");
    await judge("noted", {}, { headers: { Prefer: "respond-async" } });
    for (const text of ["a", "b", "b"]) await ok("PUT", "/v1/subjects/content/noted", { text });
    await ok("POST", "/v1/tasks", { rubric, subjectId: "noted", subject: { output: "c" } });
    const notes = env.DB.prepare("SELECT * FROM unclaimed_payloads WHERE id = 'noted'");
    expect((await notes.all()).results).toEqual([]);
  });

  it("goes by age, even with no name, and nothing younger does", async () => {
    const [old, young] = [fresh(), fresh()];
    await dieJudging(old);
    await env.PAYLOADS.put(`comparisons/${newId()}`, old);
    vi.setSystemTime(Date.now() + 2 * 86_400_000);
    const settings = { model: (await scripted({})).name };
    await judge("young", { rubric: byModel, subject: { output: young }, settings });
    await retainFor(1, 0);
    expect(await placesHolding(old)).toEqual([]);
    expect(await placesHolding(young)).toHaveLength(2);
  });
});

describe("consensus", () => {
  it("keeps its cohorts, apart and whole, as they are erased in part and then in full", async () => {
    // The ids of the test before may be ahead of the clock.
    vi.setSystemTime(Date.now() + 10 * 86_400_000);
    const { key } = await publish(ruleRubric());
    const [first, second] = [fresh(), fresh()];
    const about = { rubric: key, subjectId: "cat", subject: { output: "please" } };
    const review = (reviewer, contextId, level) =>
      ok("POST", "/v1/reviews", {
        ...about,
        reviewer,
        contextId,
        answers: [{ key: "polite", level }],
      });
    await review("Kim", first, "Good");
    await review("Kim", second, "Poor");
    await review("Lee", second, "Fair");
    await review("Max", undefined, "Poor");
    vi.setSystemTime(Date.now() + 2 * 86_400_000);
    await review("Lee", first, "Good");
    const consensus = `/v1/consensus?rubric=${key}&subjectType=content&subjectId=cat`;
    const paths = [
      consensus,
      `${consensus}&contextId=${first}`,
      `${consensus}&contextId=${second}`,
      `/v1/rubrics/${key}/agreement`,
    ];
    const figures = () => Promise.all(paths.map((path) => ok("GET", path)));
    const before = await figures();
    expect(before.slice(0, 3).map(({ raters }) => raters.length)).toEqual([1, 2, 2]);

    await retainFor(1, 0);
    expect(await placesHolding(second)).toEqual([]);
    expect(await figures()).toEqual(before);
    await erase("cat");
    expect(await placesHolding(first)).toEqual([]);
    expect(await figures()).toEqual(before);
    const { items } = await ok("GET", "/v1/evaluations?subjectId=cat");
    expect(items.map(({ contextId }) => contextId)).toEqual(Array(5).fill(null));

    await review("Kim", second, "Good");
    const replaced = await ok("GET", "/v1/evaluations?subjectId=cat&status=Superseded");
    expect(replaced.items).toMatchObject([{ rater: "Kim", score: 0 }]);
  });
});
