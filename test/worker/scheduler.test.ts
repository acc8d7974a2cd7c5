import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import { sleep } from "../../src/core/values.ts";
import { nextChoreDay } from "../../src/jobs/chores.ts";

import "../support/worker.ts";

function newScheduler() {
  const stub = env.SCHEDULER.getByName(crypto.randomUUID());
  const inside = (work) => runInDurableObject(stub, (object, { storage }) => work(storage, object));
  const state = () =>
    inside(async (storage) => ({
      ...Object.fromEntries(storage.kv.list()),
      alarm: await storage.getAlarm(),
    }));
  return {
    stub,
    inside,
    state,
    reaches: (expected) =>
      vi.waitFor(async () => expect(await state()).toMatchObject(expected), 60_000),
    makeDue: (duty) =>
      inside((storage) => {
        storage.kv.put(`${duty} due`, 0);
        return storage.setAlarm(Date.now());
      }),
  };
}

/** D1, whose every answer waits until `stall.over` is set. */
function stalled(stall) {
  const wait = async () => {
    stall.begun = true;
    while (!stall.over) await sleep(20);
  };
  const slow = (statement) =>
    new Proxy(statement, {
      get: (target, name) => {
        if (name === "bind") return (...values) => slow(target.bind(...values));
        if (!["all", "raw", "run", "first"].includes(name)) return target[name];
        return (...options) => wait().then(() => target[name](...options));
      },
    });
  return {
    prepare: (query) => slow(env.DB.prepare(query)),
    batch: (statements) => wait().then(() => env.DB.batch(statements)),
  };
}

const finished = {
  turn: () => ({ "turn due": null }),
  chores: () => ({ "chores due": nextChoreDay() }),
};

it.each([
  ["chores", "turn"],
  ["turn", "chores"],
])("while a step of its %s is stuck, goes on with its %s", async (slow, other) => {
  const { stub, inside, state, reaches, makeDue } = newScheduler();
  const stall = {};
  await stub.start();
  await inside((_, object) => {
    object.env = { ...env, DB: stalled(stall) };
  });
  await makeDue(slow);
  await vi.waitFor(() => expect(stall.begun).toBe(true), 60_000);
  await inside((_, object) => {
    object.env = env;
  });
  await makeDue(other);
  await reaches(finished[other]());
  expect(await state()).not.toMatchObject(finished[slow]());
  stall.over = true;
  await reaches({ ...finished.turn(), ...finished.chores(), alarm: nextChoreDay() });
});

it("keeps the time that 0.1.0 gave its chores, when a turn comes first", async () => {
  const { stub, inside, state } = newScheduler();
  const time = Date.now() + 3_600_123;
  await inside((storage) => storage.setAlarm(time));
  await stub.work();
  expect(await state()).toEqual({ "chores due": time, "turn due": null, alarm: time });
});

it("takes a turn again after one that failed", async () => {
  const { inside, state } = newScheduler();
  await inside(async (_, object) => {
    object.env = { ...env, DB: {} };
    await expect(object.work()).rejects.toThrow();
    object.env = env;
  });
  const { alarm, "turn due": due } = await state();
  expect(due).toBeGreaterThan(0);
  expect(alarm).toBeLessThanOrEqual(due);
});
