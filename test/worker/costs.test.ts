// These counts are the user's bill, and docs/performance.md prices them. Change both together.
import { listDurableObjectIds, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { metered, unmetered } from "../support/bill.ts";
import { coordinators } from "../support/metered-storage.ts";
import { modelRubric } from "../support/rubrics.ts";
import { makeSource } from "../support/sources.ts";
import { keyWith, modelUrl, ok, publish, scripted } from "../support/worker.ts";

let judging;
let key;

const subject = () => ({ output: crypto.randomUUID() });
const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

function evaluate(headers = {}, settings = {}) {
  const request = { ...judging, settings: { ...judging.settings, ...settings } };
  return ok("POST", "/v1/evaluations", { ...request, subject: subject() }, { key, headers });
}

async function submitted() {
  return (await unmetered("SELECT 1 FROM evaluations WHERE status = 'Submitted'")).length;
}

async function coordinatorsAreDone() {
  for (const id of await listDurableObjectIds(env.COORDINATOR)) {
    const jobs = (_, { storage }) => storage.sql.exec("SELECT 1 FROM jobs").toArray();
    expect(await runInDurableObject(env.COORDINATOR.get(id), jobs)).toEqual([]);
  }
}

/** The cost of a second run, with the caches warm, until its evaluations are stored. */
async function costOf(work, evaluations = 1) {
  async function finished() {
    const expected = (await submitted()) + evaluations;
    await work();
    await until(async () => expect(await submitted()).toBe(expected));
    await until(coordinatorsAreDone);
  }
  await finished();
  return metered(finished);
}

beforeAll(async () => {
  const { name } = await scripted({});
  judging = { rubric: (await publish(modelRubric())).key, settings: { model: name } };
  key = await keyWith("evaluate");
  // A coordinator makes its tables once, and which one a job gets is chance.
  await coordinators(() => undefined);
});

function expectAtMost(used, limits) {
  for (const [name, limit] of Object.entries(limits)) {
    expect(used[name], name).toBeLessThanOrEqual(limit);
  }
}

describe("one evaluation", () => {
  const single = {
    ...{ d1Calls: 2, d1Statements: 3, d1RowsRead: 16, d1RowsWritten: 12 },
    ...{ r2Writes: 2, r2Reads: 0, objectRequests: 0, objectRowsWritten: 0 },
  };

  it("reads the epoch, writes its subject and calls, and commits once", async () => {
    expect(await costOf(() => evaluate())).toEqual(single);
  });

  it("with an idempotency key, also looks the key up and goes through a coordinator", async () => {
    expect(await costOf(() => evaluate({ "Idempotency-Key": crypto.randomUUID() }))).toEqual({
      ...single,
      ...{ d1Calls: 3, d1Statements: 4, d1RowsRead: 19, d1RowsWritten: 13 },
      ...{ objectRequests: 2, objectRowsWritten: 10 },
    });
  });

  it("under a subjectId, also notes the payload before it is written", async () => {
    const named = () => ({ ...judging, subjectId: crypto.randomUUID(), subject: subject() });
    expect(await costOf(() => ok("POST", "/v1/evaluations", named(), { key }))).toEqual({
      ...single,
      ...{ d1Calls: 3, d1Statements: 4, d1RowsRead: 20, d1RowsWritten: 14 },
    });
  });

  it("fanned out to six calls, costs D1 and R2 no more", async () => {
    const used = await costOf(() => evaluate({}, { mode: "PerCriterion", samples: 3 }));
    expect(used).toEqual({ ...single, objectRequests: 7, objectRowsWritten: 19 });
  });

  // These two are ceilings, since a verdict can overtake its own Pending row.
  it("in the background, also writes a Pending row", async () => {
    expectAtMost(await costOf(() => evaluate({ Prefer: "respond-async" })), {
      ...{ d1Calls: 3, d1Statements: 4, d1RowsRead: 29, d1RowsWritten: 18 },
      ...{ r2Writes: 2, r2Reads: 1, objectRequests: 2, objectRowsWritten: 10 },
    });
  });

  it("from a webhook, also passes through the source's inbox", async () => {
    // An inbox does not see the tests' default server, so the model needs a profile.
    const { name } = await scripted({});
    await ok("POST", "/v1/models", { id: name, model: name, baseUrl: modelUrl });
    const source = await makeSource({ ...judging, settings: { model: name } });
    const deliver = () => {
      const id = crypto.randomUUID();
      return source.post(id, { type: "reply.sent", data: { id, ...subject() } });
    };
    expectAtMost(await costOf(deliver), {
      ...{ d1Calls: 7, d1Statements: 8, d1RowsRead: 39, d1RowsWritten: 24 },
      ...{ r2Writes: 2, r2Reads: 1, objectRequests: 3, objectRowsWritten: 33 },
    });
  });
});

describe("a batch", () => {
  const start = (count, settings = judging.settings) => {
    const items = Array.from({ length: count }, () => ({ subject: subject() }));
    return ok("POST", "/v1/batches", { ...judging, settings, items }, { key });
  };

  it("pays for each item's subject and rows, and once for each group's calls and commit", async () => {
    const items = 100;
    const used = await costOf(() => start(items), items);
    const groups = used.r2Writes - items;
    expect(groups).toBeLessThan(items / 2);
    expect(used).toEqual({
      ...{ d1Calls: 2 + groups, d1Statements: 2 + 2 * groups },
      ...{ d1RowsRead: 9 * items + 7 * groups + 3, d1RowsWritten: 13 * items + groups + 3 },
      ...{ r2Writes: items + groups, r2Reads: 0 },
      ...{ objectRequests: items + 1, objectRowsWritten: 7 * items + 2 * groups + 5 },
    });
  });

  it("is followed to its end in one request, or until waitMs has passed", async () => {
    const follow = async (reply, waitMs) => {
      const { id } = await start(3, { model: (await scripted(reply)).name });
      return ok("GET", `/v1/batches/${id}?waitMs=${waitMs}`);
    };
    expect(await follow({ delayMs: 100 }, 30_000)).toMatchObject({ status: "Done", submitted: 3 });
    expect(await follow({ hang: true }, 20)).toMatchObject({ status: "Running", submitted: 0 });
  });
});
