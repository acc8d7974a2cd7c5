import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { byteLength } from "../../src/core/values.ts";
import { startBatch } from "../../src/engine/batches.ts";
import { putOnce } from "../../src/store/retry.ts";
import { coordinators, meterCoordinators, meteredStorage } from "../support/metered-storage.ts";
import { leaf, modelRubric, rubricOf, ruleRubric, times } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { context, eventually, ok, publish, scripted } from "../support/worker.ts";

const ROW_BYTES = 2_000_000;
const CLOUDFLARE = {
  queries: 1000,
  parameters: 100,
  sqlBytes: 100_000,
  valueBytes: ROW_BYTES,
  r2Calls: 1000,
  r2AtOnce: 6,
};

function expectWithinLimits(used) {
  expect(used.queries).toBeGreaterThan(0);
  for (const [name, limit] of Object.entries(CLOUDFLARE)) {
    expect(used[name], name).toBeLessThanOrEqual(limit);
  }
}

/** One request, which must succeed within one invocation's limits. */
async function metered(method, path, body?, headers?) {
  const { used, bindings } = meteredStorage();
  const reply = await ok(method, path, body, { env: bindings, headers });
  expectWithinLimits(used);
  return reply;
}

const wide = (bytes) => "字".repeat(bytes / 3);

describe("the largest rubric", () => {
  const keys = times(LIMITS.criteria, (at) => `${at}`.padEnd(LIMITS.keyLength, "k"));
  const criteria = keys.map((key) => leaf(key, { scale: "quality", description: wide(1750) }));
  const largest = rubricOf(criteria, { key: "largest" });

  it("is published, judged at length and stored in rows that fit", async () => {
    expect(byteLength(JSON.stringify(largest))).toBeGreaterThan(0.95 * LIMITS.rubricBytes);
    await metered("POST", "/v1/rubrics", largest);
    await metered("POST", "/v1/rubrics/largest/publish");
    const answer = { answer: "Good", rationale: wide(1800), quotes: ["Not in the subject"] };
    const long = verdict(Object.fromEntries(keys.map((key) => [key, answer])));
    const model = await scripted(long, long, { ...long, delayMs: 1500 });
    const inCoordinators = await meterCoordinators();
    const judging = metered("POST", "/v1/evaluations", {
      rubric: "largest",
      subject: { output: wide(LIMITS.carriedContentBytes - 100) },
      metadata: { note: wide(LIMITS.metadataBytes - 100) },
      settings: {
        ...{ model: model.name, samples: 3 },
        extensions: { note: wide(LIMITS.extensionsBytes - 100) },
      },
    });
    const longest = `SELECT octet_length(entry) AS bytes, 1 AS replies FROM journal
      UNION ALL SELECT octet_length(body), 0 FROM jobs`;
    await vi.waitFor(
      async () => {
        const rows = await coordinators((_, { storage }) => storage.sql.exec(longest).toArray());
        expect(rows.flat().filter(({ replies }) => replies)).not.toEqual([]);
        for (const { bytes } of rows.flat()) expect(bytes).toBeLessThan(ROW_BYTES);
      },
      { timeout: 60_000, interval: 20 },
    );
    const { id, score } = await judging;
    expect(score).toBe(1);
    expectWithinLimits(inCoordinators);
    const row = await env.DB.prepare("SELECT * FROM evaluations WHERE id = ?").bind(id).first();
    expect(byteLength(Object.values(row).join(""))).toBeLessThan(ROW_BYTES);
    for (const report of ["stats", "diagnostics", "agreement", "drift", "calibration"]) {
      await metered("GET", `/v1/rubrics/largest/${report}`);
    }
  });
});

describe("the largest batch request", () => {
  it.each([
    [
      "the most items",
      times(LIMITS.itemsPerRequest, (at) => ({ subject: { output: `${at}`.padEnd(130) } })),
    ],
    [
      "the most items for R2",
      times(63, (at) => ({ subject: { output: `${at}${wide(262_200)}` } })),
    ],
  ])("reaches its coordinator in calls that fit, with %s", async (_, items) => {
    expect(byteLength(JSON.stringify(items))).toBeLessThan(LIMITS.requestBytes);
    const { used, bindings } = meteredStorage();
    const addItems = async (batch, offset, part) => {
      expect(byteLength(JSON.stringify(part))).toBeLessThan(32 * 2 ** 20);
      return { ...batch, received: offset + part.length };
    };
    const ctx = { ...context(bindings), jobs: { addItems } };
    const { received } = await startBatch(ctx, { rubric: ruleRubric(), items, concurrency: 1 });
    expect(received).toBe(items.length);
    expectWithinLimits(used);
  });

  it("is judged and committed in groups, at the highest concurrency", async () => {
    const used = await meterCoordinators();
    const items = times(400, (at) => ({ subject: { output: `${at}` } }));
    const request = { rubric: ruleRubric(), items, concurrency: LIMITS.batchConcurrency };
    const { id } = await metered("POST", "/v1/batches", request);
    await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 400 });
    expectWithinLimits(used);
    expect(used.queries).toBeLessThan(items.length);
  });
});

it("opens a run with the most rubrics within one invocation", async () => {
  const cases = [];
  for (let at = 0; at < LIMITS.runJudgings; at++) {
    cases.push({ name: `${at}`, rubric: (await publish(ruleRubric())).key });
  }
  const { used, bindings } = meteredStorage();
  const options = { env: bindings, headers: { "Idempotency-Key": "widest" } };
  await ok(
    "POST",
    "/v1/runs",
    { definition: { name: "widest", cases }, sendOutputs: true },
    options,
  );
  // Each rubric may also have a baseline's batch to look up, and a judge prompt of its own.
  expectWithinLimits({ ...used, queries: used.queries + 2 * LIMITS.runJudgings });
});

describe("R2's one write a second to a key", () => {
  const tooMany = new Error("put: Reduce your concurrent request rate. (10058)");

  it("lets one subject be judged against many rubrics at once", async () => {
    const written = new Set();
    const PAYLOADS = {
      head: (key) => env.PAYLOADS.head(key),
      async put(key, value) {
        if (written.has(key)) throw tooMany;
        written.add(key);
        return env.PAYLOADS.put(key, value);
      },
    };
    const settings = { model: (await scripted({})).name };
    const judged = times(10, async () => {
      const request = {
        rubric: (await publish(modelRubric())).key,
        subject: { output: "Same" },
        settings,
      };
      return (await ok("POST", "/v1/evaluations", request, { env: { PAYLOADS } })).status;
    });
    expect(await Promise.all(judged)).toEqual(Array(10).fill("Submitted"));
  });

  it("does not fail a write whose first answer was lost", async () => {
    const put = vi.fn().mockRejectedValueOnce(new Error("Lost.")).mockRejectedValue(tooMany);
    await putOnce(context({ PAYLOADS: { put, head: async () => ({}) } }), "calls/1", "text");
    expect(put).toHaveBeenCalledTimes(2);
  });
});
