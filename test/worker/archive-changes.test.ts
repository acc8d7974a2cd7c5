import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { applyRetention } from "../../src/actions/erasure.ts";
import { takeTurn } from "../../src/actions/health.ts";
import { transact } from "../../src/store/connection.ts";
import { beginMoving, moveSome } from "../../src/store/history/archive/move.ts";
import { commit } from "../../src/store/history/commit.ts";
import { allOf, archive, finished, releaseRecalled, rowsInD1, run } from "../support/archive.ts";
import { ago, publishedKey, record } from "../support/history.ts";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { allObjects, placesHolding } from "../support/storage.ts";
import { api, context, eventually, keyWith, ok, publish, scripted } from "../support/worker.ts";

const marker = () => `marker-${crypto.randomUUID()}`;
const byModel = async () => (await publish(modelRubric())).key;
const erase = async (id) => finished(await ok("DELETE", `/v1/subjects/content/${id}`));

describe("an archived evaluation", () => {
  it("still answers its idempotency key, is reused, and shows its subject and calls", async () => {
    const [rubric, model] = [await byModel(), await scripted({})];
    const request = {
      rubric,
      subjectId: "kept",
      subject: { output: "Hello." },
      settings: { model: model.name, reuse: true },
    };
    const headers = { "Idempotency-Key": "once" };
    const first = await ok("POST", "/v1/evaluations", request, { headers });
    const calls = await ok("GET", `/v1/evaluations/${first.id}/calls`);
    await archive();
    expect(await rowsInD1()).toBe(0);

    expect(await ok("POST", "/v1/evaluations", request, { headers })).toEqual(first);
    expect(await ok("GET", `/v1/evaluations/${first.id}/calls`)).toEqual(calls);
    expect(await ok("GET", `/v1/evaluations/${first.id}/subject`)).toMatchObject({ id: "kept" });
    const { subject: _, ...byName } = request;
    expect(await ok("POST", "/v1/evaluations", byName)).toMatchObject({ reusedFrom: first.id });
    expect(await model.requests()).toHaveLength(1);
  });

  it("is reused only if it is the newest, whichever has been recalled", async () => {
    const [rubric, { name }] = [await byModel(), await scripted({})];
    const judge = (subjectId, reuse) =>
      ok("POST", "/v1/evaluations", {
        rubric,
        subjectId,
        subject: { output: "Twice." },
        settings: { model: name, reuse },
      });
    await judge("older", false);
    const newer = await judge("newer", false);
    await archive();
    await ok("GET", `/v1/consensus?rubric=${rubric}&subjectId=older`);
    expect(await judge("third", true)).toMatchObject({ reusedFrom: newer.id });
  });

  it("is seen only by the key that made it, which keeps its subject's name", async () => {
    const { key: rubric } = await publish(ruleRubric());
    const [own, other] = [await keyWith("evaluate"), await keyWith("evaluate")];
    const request = { rubric, subjectId: "mine", subject: { output: "Yes." } };
    const { id } = await ok("POST", "/v1/evaluations", request, { key: own });
    await archive();
    expect(await allOf("/v1/evaluations?", 50, { key: own })).toMatchObject([{ id }]);
    expect(await allOf("/v1/evaluations?", 50, { key: other })).toEqual([]);
    expect((await api("GET", `/v1/evaluations/${id}`, undefined, { key: other })).status).toBe(404);
    const taking = await api("PUT", "/v1/subjects/content/mine", { output: "No." }, { key: other });
    expect(taking.body.error.code).toBe("subject_taken");
  });

  it("is not stored again by a commit that is repeated", async () => {
    const key = await publishedKey();
    const rows = await record(key, [{ accuracy: 1 }, { accuracy: 0 }, { accuracy: 1 }]);
    const { archived } = await archive();
    const late = { ...rows[1], id: rows[1].id.replace(/.{4}$/, "0000") };
    await commit(
      context(),
      [...rows, late].map((row) => ({ row, exchanges: [] })),
    );
    expect(await ok("GET", "/v1/storage")).toMatchObject({ live: 1, archived });
  });

  it("is paired with a label that comes later, and then stays", async () => {
    const { key: rubric } = await publish(ruleRubric());
    const subject = { output: "Yes, later." };
    await ok("POST", "/v1/evaluations", { rubric, subject });
    await archive();
    const answers = [{ key: "polite", level: "Good" }];
    await ok("POST", "/v1/reviews", { rubric, subject, reviewer: "reviewer", answers });
    const report = await ok("GET", `/v1/rubrics/${rubric}/calibration`);
    expect(report).toMatchObject({ labels: { subjects: 1, notJudged: 0 }, pairs: [{}] });
    await archive();
    expect(await ok("GET", `/v1/rubrics/${rubric}/calibration`)).toEqual(report);
  });
});

it("lists an archived batch in input order, and retries its failures", async () => {
  const [rubric, model] = [await byModel(), await scripted({ status: 400 })];
  const items = Array.from({ length: 130 }, (_, at) => ({ subject: { output: `Item ${at}` } }));
  const { id } = await ok("POST", "/v1/batches", {
    rubric,
    items,
    settings: { model: model.name },
  });
  await eventually(`/v1/batches/${id}`, { status: "Done", failed: 130 });
  const before = await allOf(`/v1/evaluations?batch=${id}`);
  await archive();
  expect(await rowsInD1(`batch_id = '${id}'`)).toBe(0);
  expect(await allOf(`/v1/evaluations?batch=${id}`)).toEqual(before);

  await model.script({});
  await ok("POST", `/v1/batches/${id}/retry`);
  await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 130, failed: 0 });
  // The superseded failures are written back to their segment unasked.
  await expect
    .poll(async () => (await run("SELECT 1 FROM archive_changes")).results, { timeout: 30_000 })
    .toEqual([]);
  await archive();
  const after = await allOf(`/v1/evaluations?batch=${id}`);
  expect(after.map(({ batchIndex, status }) => [batchIndex, status])).toEqual(
    items.map((_, at) => [at, "Submitted"]),
  );
  expect(await ok("GET", `/v1/rubrics/${rubric}/stats`)).toMatchObject({ count: 130, failed: 0 });
});

describe("erasing a subject", () => {
  it("leaves its words in no segment, and keeps its score and its neighbours", async () => {
    const [secret, rubric] = [marker(), await byModel()];
    const settings = { model: (await scripted({ rationale: secret })).name };
    const subject = { output: secret };
    const judge = (more) => ok("POST", "/v1/evaluations", { rubric, subject, settings, ...more });
    const named = await judge({
      subjectId: "leaver",
      contextId: secret,
      metadata: { note: secret },
    });
    await judge({});
    const neighbour = await judge({
      subject: { output: "Stays." },
      settings: { model: (await scripted({})).name },
    });
    await archive();
    expect((await placesHolding(secret)).join()).toContain("archive/");

    expect(await erase("leaver")).toMatchObject({ erased: 2, shared: 0 });
    expect(await placesHolding(secret)).toEqual([]);
    await releaseRecalled();
    expect(await ok("GET", `/v1/evaluations/${named.id}`)).toMatchObject({
      score: named.score,
      erasedAt: expect.any(String),
    });
    expect(await ok("GET", `/v1/evaluations/${neighbour.id}`)).toEqual(neighbour);
    expect(await allOf(`/v1/evaluations?metadata.note=${secret}`)).toEqual([]);
  });

  it("keeps a payload and a batch's metadata until the last archived holder goes", async () => {
    const [secret, note, { key: rubric }] = [marker(), marker(), await publish(ruleRubric())];
    const items = ["one", "two"].map((subjectId) => ({ subjectId, subject: { output: secret } }));
    const { id } = await ok("POST", "/v1/batches", { rubric, items, metadata: { note } });
    await eventually(`/v1/batches/${id}`, { status: "Done" });
    await archive();

    expect(await erase("one")).toMatchObject({ erased: 1, shared: 1 });
    const [, second] = await allOf(`/v1/evaluations?batch=${id}`);
    expect(await ok("GET", `/v1/evaluations/${second.id}/subject`)).toMatchObject({ id: "two" });
    expect(await ok("GET", `/v1/batches/${id}`)).toMatchObject({ metadata: { note } });
    await releaseRecalled();
    await erase("two");
    expect([...(await placesHolding(secret)), ...(await placesHolding(note))]).toEqual([]);
  });
});

describe("a move", () => {
  const everything = () => allOf("/v1/evaluations?", 200);

  it("loses and doubles nothing, wherever it is cut off", async () => {
    const key = await publishedKey();
    await record(
      key,
      Array.from({ length: 90 }, (_, at) => ({ accuracy: at / 90, daysAgo: 1 + (at % 9) })),
    );
    const [before, stats] = [await everything(), await ok("GET", `/v1/rubrics/${key}/stats`)];
    let [calls, failAt] = [0, 0];
    // A call fails before it takes effect, or else takes effect and loses its reply.
    const flaky =
      (work) =>
      async (...args) => {
        const step = calls++;
        if (step > failAt / 2) throw new Error("It died.");
        const reply = await work(...args);
        if (step === failAt / 2) throw new Error("It died.");
        return reply;
      };
    const DB = { prepare: (sql) => env.DB.prepare(sql), batch: flaky((all) => env.DB.batch(all)) };
    const PAYLOADS = Object.fromEntries(
      ["get", "put", "delete", "head"].map((name) => [
        name,
        flaky((...args) => env.PAYLOADS[name](...args)),
      ]),
    );
    await transact(context(), [beginMoving(ago(0))]);
    for (; failAt < 9; failAt++, calls = 0) {
      await moveSome(context({ DB, PAYLOADS })).catch((error) =>
        expect(error.message).toBe("It died."),
      );
      expect(await everything()).toEqual(before);
    }
    await archive();
    expect(await everything()).toEqual(before);
    expect(await ok("GET", `/v1/rubrics/${key}/stats`)).toEqual(stats);
    const { results } = await run("SELECT key FROM archive_segments ORDER BY key");
    expect(Object.keys(await allObjects()).filter((name) => name.startsWith("archive/"))).toEqual(
      results.map((row) => row.key),
    );
  });

  it("keeps a withdrawal that comes while its segment is being written", async () => {
    const key = await publishedKey();
    const [{ id }] = await record(key, [
      { accuracy: 1, daysAgo: 20 },
      { accuracy: 0, daysAgo: 20 },
    ]);
    const put = async (...args) => {
      await ok("POST", `/v1/evaluations/${id}/withdraw`);
      return env.PAYLOADS.put(...args);
    };
    await transact(context(), [beginMoving(ago(19))]);
    await moveSome(context({ PAYLOADS: { put } }));
    await archive();
    expect(await ok("GET", `/v1/evaluations/${id}`)).toMatchObject({ status: "Withdrawn" });
    expect(await ok("GET", `/v1/rubrics/${key}/stats`)).toMatchObject({ count: 1, meanScore: 0 });
  });

  it("waits for an export, which a move on request overtakes", async () => {
    await record(await publishedKey(), [{ accuracy: 1, daysAgo: 20 }]);
    const { cursor } = await ok("POST", "/v1/exports");
    await transact(context(), [beginMoving(ago(0))]);
    await takeTurn(context());
    await ok("POST", "/v1/exports/next", { cursor });
    await archive();
    expect((await api("POST", "/v1/exports/next", { cursor })).body.error.code).toBe(
      "export_overtaken",
    );
  });

  it("begins unasked as the database fills, oldest first, with a warning if that is not enough", async () => {
    const key = await publishedKey();
    await record(
      key,
      Array.from({ length: 100 }, (_, at) => ({ accuracy: 1, daysAgo: 5 - at / 25 })),
    );
    const { databaseBytes, archived } = await ok("GET", "/v1/storage");
    const limited = (share) => ({ ASSAY_DATABASE_LIMIT_MB: String(databaseBytes / share / 1e6) });
    const check = async (share) => {
      await run("UPDATE archive_progress SET check_at = 0");
      while (((await takeTurn(context(limited(share)))) ?? Infinity) <= Date.now());
      return (await ok("GET", "/v1/storage")).archived - archived;
    };
    expect(await check(0.45)).toBe(0);
    expect(await check(0.6)).toBeGreaterThan(25);
    expect(await rowsInD1(`created_at > '${ago(2)}' AND rubric_key = '${key}'`)).toBe(25);

    expect(await ok("GET", "/health", undefined, { env: limited(0.6) })).not.toHaveProperty(
      "warnings",
    );
    const full = { env: limited(0.9) };
    expect(await ok("GET", "/health", undefined, full)).toMatchObject({
      status: "ok",
      warnings: [expect.stringContaining("size limit")],
    });
    const { checks } = await ok("POST", "/v1/doctor", {}, full);
    expect(checks).toContainEqual(expect.objectContaining({ name: "Storage", status: "Warning" }));
  });

  it("is looked into by the scheduler after a commit, with nothing set up", async () => {
    await run("UPDATE archive_progress SET check_at = 0");
    await ok("POST", "/v1/evaluations", {
      rubric: (await publish(ruleRubric())).key,
      subject: { output: "Yes." },
    });
    await expect
      .poll(async () => (await run("SELECT check_at FROM archive_progress")).results[0].check_at)
      .toBeGreaterThan(0);
  });

  it("is made each day by the age that is set, and leaves a short history alone without one", async () => {
    const key = await publishedKey();
    await record(
      key,
      [200, 100, 1].map((daysAgo) => ({ accuracy: 1, daysAgo })),
    );
    await applyRetention(context());
    expect(await rowsInD1(`rubric_key = '${key}'`)).toBe(3);
    await ok("PUT", "/v1/retention", { archiveAfterDays: 150 });
    expect(await ok("PUT", "/v1/retention", {})).toMatchObject({ archiveAfterDays: 150 });
    await applyRetention(context());
    await expect.poll(() => rowsInD1(`rubric_key = '${key}'`)).toBe(2);
  });
});

it("applies retention to the archive as its dry run says, and reads no segment twice for it", async () => {
  const [key, secret] = [await publishedKey(), marker()];
  const old = (daysAgo, more = {}) => ({
    accuracy: 1,
    daysAgo,
    metadata: { note: secret },
    ...more,
  });
  const rows = await record(key, [
    old(900, { subject: "again" }),
    old(900),
    old(800),
    old(500),
    old(400),
    { accuracy: 0, daysAgo: 250, subject: "again" },
  ]);
  const ages = { eraseAfterDays: 300, removeAfterDays: 600 };
  const expected = await ok("POST", "/v1/retention/preview", ages);
  expect(expected).toMatchObject({ erased: 5, removed: 2, kept: 1 });
  const { archived } = await archive();
  expect(await ok("POST", "/v1/retention/preview", ages)).toEqual(expected);
  await releaseRecalled();

  await ok("PUT", "/v1/retention", ages);
  expect(await finished(await ok("POST", "/v1/retention/run", {}))).toMatchObject({
    erased: 5,
    removed: 2,
  });
  await releaseRecalled();
  expect(await placesHolding(secret)).toEqual([]);
  expect((await api("GET", `/v1/evaluations/${rows[1].id}`)).status).toBe(404);
  expect(await ok("GET", "/v1/storage")).toMatchObject({ archived: archived - 2 });
  expect(await ok("GET", `/v1/rubrics/${key}/stats`)).toMatchObject({ count: 2, repeats: 1 });

  await ok("PUT", "/v1/retention", { eraseAfterDays: 300 });
  await finished(await ok("POST", "/v1/retention/run", {}));
  expect((await run("SELECT 1 FROM archive_segments WHERE needed_until > 0")).results).toEqual([]);
});
