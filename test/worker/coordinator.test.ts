import { listDurableObjectIds, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { Slots } from "../../src/jobs/coordinator/slots.ts";
import { modelRubric } from "../support/rubrics.ts";
import { eventually, ok, scripted } from "../support/worker.ts";

/** The rows that a statement gives, over every coordinator. */
async function inCoordinators(statement, ...params) {
  const rows = [];
  for (const id of await listDurableObjectIds(env.COORDINATOR)) {
    const run = (_, state) => state.storage.sql.exec(statement, ...params).toArray();
    rows.push(...(await runInDurableObject(env.COORDINATOR.get(id), run)));
  }
  return rows;
}

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

async function accepted(model, output) {
  const request = { rubric: modelRubric(), subject: { output }, settings: { model: model.name } };
  return ok("POST", "/v1/evaluations", request, { headers: { Prefer: "respond-async" } });
}

describe("a coordinator", () => {
  it("commits a paid-for verdict once the database takes it, leaving nothing behind", async () => {
    await env.DB.exec(
      "CREATE TRIGGER outage BEFORE INSERT ON evaluations WHEN NEW.status = 'Submitted' BEGIN SELECT RAISE(ABORT, 'down'); END",
    );
    const model = await scripted({});
    const { id } = await accepted(model, "Held up");
    await until(async () =>
      expect(await inCoordinators("SELECT 1 FROM jobs WHERE attempts > 1")).toHaveLength(1),
    );
    await env.DB.exec("DROP TRIGGER outage");

    await eventually(`/v1/evaluations/${id}`, { status: "Submitted", usage: { calls: 1 } });
    expect(await model.requests()).toHaveLength(1);
    const leftOver =
      "SELECT 1 FROM jobs UNION SELECT 1 FROM journal UNION SELECT 1 FROM unsure_objects";
    await until(async () => expect(await inCoordinators(leftOver)).toEqual([]));
    expect((await env.PAYLOADS.list({ prefix: "calls/" })).objects).toHaveLength(1);
  });

  it("ends a job that can never succeed as Failed", async () => {
    const model = await scripted({});
    const { digest } = await ok("PUT", "/v1/subjects/ticket/1", { output: "Soon corrupt" });
    await env.PAYLOADS.put(`payloads/${digest}`, "{");
    const request = { rubric: modelRubric(), subjectType: "ticket", subjectId: "1" };
    const { id } = await ok(
      "POST",
      "/v1/evaluations",
      { ...request, settings: { model: model.name } },
      { headers: { Prefer: "respond-async" } },
    );
    // The attempts that it would go on to make take minutes, so they are counted for it.
    const skipAhead =
      "UPDATE jobs SET attempts = 25 WHERE attempts > 1 AND due_at < 1e15 RETURNING 1";
    await until(async () => expect(await inCoordinators(skipAhead)).toHaveLength(1));
    const failed = await eventually(`/v1/evaluations/${id}`, { status: "Failed" });
    expect(failed).toMatchObject({ score: null, error: { code: "attempts_exhausted" } });
  });
});

describe("a coordinator's slots", () => {
  it("never give one relay more than five calls, on the largest fan-out allowed", async () => {
    const open = new Map();
    let [most, widest] = [0, 0];
    const slots = new Slots((index) => ({
      async fetch() {
        open.set(index, (open.get(index) ?? 0) + 1);
        most = Math.max(most, open.get(index));
        widest = Math.max(
          widest,
          [...open.values()].reduce((a, b) => a + b),
        );
        await scheduler.wait(1);
        open.set(index, open.get(index) - 1);
        return new Response();
      },
    }));
    const slot = slots.slotFor("waited", true, 1000);
    await Promise.all(
      Array.from({ length: 2000 }, () =>
        slot((fetchWithin) => fetchWithin(1000)("http://model.test")),
      ),
    );
    expect([most, widest]).toEqual([5, 200]);
  });

  it.each([1000, 2_000_000])(
    "leave room beside batches whose model hangs, at %d characters a call",
    async (size) => {
      const slots = new Slots(() => ({}));
      for (const batch of ["first", "second"]) {
        const slot = slots.slotFor(batch, false, size);
        for (let call = 0; call < 500; call++) void slot(() => new Promise(() => {}));
      }
      for (const [queue, urgent] of [
        ["third", false],
        ["waited", true],
      ]) {
        expect(await slots.slotFor(queue, urgent, 1000, undefined)(async () => queue)).toBe(queue);
      }
    },
  );
});
