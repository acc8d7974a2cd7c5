import { DatabaseSync } from "node:sqlite";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { limiterClient } from "../../../src/jobs/limiter/client.ts";
import { PermitQueue } from "../../../src/jobs/limiter/queue.ts";
import { LEASE_MS, ModelUsage } from "../../../src/jobs/limiter/usage.ts";

beforeEach(() => {
  vi.useFakeTimers({ now: new Date("2026-03-01T12:00:00Z") });
  vi.spyOn(console, "error").mockImplementation(() => {});
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const elapse = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** The limiter and its client, on SQLite and a clock that the test turns. */
function limiterWith(limits) {
  const database = new DatabaseSync(":memory:");
  const sql = {
    exec(query, ...values) {
      if (query.includes("CREATE")) return database.exec(query);
      const rows = database.prepare(query).all(...values);
      return { toArray: () => rows, one: () => rows[0] };
    },
  };
  const limiter = { admitted: [], permits: {}, down: false, losesAnswers: 0 };
  limiter.restart = () => {
    limiter.usage = new ModelUsage(sql);
    limiter.queue = new PermitQueue(limiter.usage);
  };
  limiter.restart();
  const remote =
    (method) =>
    async (...args) => {
      if (limiter.down) throw new Error("Overloaded.");
      const answer = await method(...args);
      if (limiter.losesAnswers-- > 0) throw new Error("Connection lost.");
      return answer;
    };
  const stub = {
    enter: remote((ticket) => limiter.queue.enter(ticket)),
    renew: remote((id) => limiter.usage.renew(id)),
    leave: remote((id, cost) => limiter.queue.leave(id, cost)),
  };
  const client = limiterClient(
    () => stub,
    () => {},
  );
  const request = { limits, background: false, mostCost: 0 };
  limiter.call = async (name, fields = {}) => {
    const given = await client.enter("model", { ...request, ...fields });
    limiter.permits[name] = given;
    if (typeof given !== "string") limiter.admitted.push(name);
  };
  /** Asks once, and is never heard from again. */
  limiter.callAndDie = (id, fields = {}) =>
    limiter.queue.enter({ ...request, id, since: Date.now(), ...fields });
  limiter.leave = (name, cost = 0) => {
    limiter.permits[name].leave(cost);
    return elapse();
  };
  return limiter;
}

const BACKGROUND = { background: true };

describe("a limit on concurrency", () => {
  it("holds for a call that outlasts its lease, and across a restart", async () => {
    const limiter = limiterWith({ maxConcurrency: 1 });
    await limiter.call("slow");
    limiter.restart();
    limiter.call("next");
    await elapse(LEASE_MS * 10);
    expect(limiter.admitted).toEqual(["slow"]);
    await limiter.leave("slow");
    expect(limiter.admitted).toEqual(["slow", "next"]);
  });

  it("takes back a dead holder's permit, and drops dead waiters", async () => {
    const limiter = limiterWith({ maxConcurrency: 1 });
    for (let index = 0; index < 20; index++) limiter.callAndDie(`dead ${index}`);
    limiter.call("alive");
    await elapse(LEASE_MS - 1);
    expect(limiter.admitted).toEqual([]);
    await elapse(1);
    expect(limiter.admitted).toEqual(["alive"]);
  });

  it("lets waiting callers pass a batch, without stopping it", async () => {
    const limiter = limiterWith({ maxConcurrency: 1 });
    for (const name of ["b1", "b2", "b3"]) {
      limiter.call(name, BACKGROUND);
      await elapse(1);
    }
    for (const name of ["u1", "u2", "u3", "u4", "u5"]) {
      limiter.call(name);
      await elapse(1);
    }
    await elapse(65_000);
    for (let turn = 0; turn < 7; turn++) await limiter.leave(limiter.admitted.at(-1));
    expect(limiter.admitted).toEqual(["b1", "u1", "u2", "u3", "u4", "b2", "u5", "b3"]);
  });
});

describe("a limit on requests a minute", () => {
  it("admits no more in any minute, across a restart", async () => {
    const limiter = limiterWith({ requestsPerMinute: 3 });
    await limiter.call("a");
    await elapse(30_000);
    await Promise.all([limiter.call("b"), limiter.call("c")]);
    limiter.restart();
    limiter.call("d");
    limiter.call("e");
    await elapse(29_999);
    expect(limiter.admitted).toHaveLength(3);
    await elapse(30_000);
    expect(limiter.admitted).toHaveLength(4);
    await elapse(1);
    expect(limiter.admitted).toHaveLength(5);
  });

  it("spreads a batch over the minute, at the full rate, so a caller waits one turn at most", async () => {
    const limiter = limiterWith({ requestsPerMinute: 30 });
    for (let index = 0; index < 100; index++) limiter.call(index, BACKGROUND);
    await elapse(118_000);
    expect(limiter.admitted).toHaveLength(60);
    limiter.call("caller");
    await elapse(2000);
    expect(limiter.admitted).toContain("caller");
  });
});

describe("a daily spending cap", () => {
  it("holds calls back while those in flight could reach it, and ends at midnight UTC", async () => {
    const limiter = limiterWith({ dailySpendCap: 2 });
    for (const name of ["a", "b", "c", "d"]) limiter.call(name, { mostCost: 1 });
    await elapse();
    expect(limiter.admitted).toEqual(["a", "b"]);
    await limiter.leave("a", 0.5);
    await limiter.leave("b", 0.75);
    expect(limiter.admitted).toEqual(["a", "b", "c"]);
    await limiter.leave("c", 0.75);
    expect(limiter.permits.d).toBe("capReached");
    vi.setSystemTime(new Date("2026-03-02T00:00:00Z"));
    await limiter.call("tomorrow");
    expect(limiter.admitted).toContain("tomorrow");
  });

  it("counts a dead holder's call at its most", async () => {
    const limiter = limiterWith({ dailySpendCap: 1 });
    limiter.callAndDie("dead", { mostCost: 1 });
    limiter.call("next");
    await elapse(LEASE_MS);
    expect(limiter.permits.next).toBe("capReached");
  });
});

it.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "keeps its limit when a permit has %i ms left, and the clock moves as the limiter works",
  async (left) => {
    const limiter = limiterWith({ maxConcurrency: 1 });
    for (const id of ["holder", "second", "third"]) limiter.callAndDie(id);
    let now = Date.now() + LEASE_MS - left;
    vi.spyOn(Date, "now").mockImplementation(() => now++);
    limiter.queue.leave("nobody", 0);
    expect(limiter.usage.held().calls).toBe(1);
  },
);

describe("a fault of the limiter", () => {
  it("takes no second permit and counts no cost twice when an answer is lost", async () => {
    const limiter = limiterWith({ maxConcurrency: 1, dailySpendCap: 9 });
    limiter.losesAnswers = 1;
    limiter.call("a");
    await elapse(1000);
    expect([limiter.admitted, limiter.usage.held().calls]).toEqual([["a"], 1]);
    limiter.losesAnswers = 1;
    await limiter.leave("a", 2);
    await elapse(1000);
    expect([limiter.usage.spentToday(), limiter.usage.held().calls]).toEqual([2, 0]);
  });

  it("is told to a caller, and waited out by accepted work for ten minutes", async () => {
    const limiter = limiterWith({ maxConcurrency: 5 });
    limiter.down = true;
    limiter.call("caller");
    limiter.call("early", BACKGROUND);
    await elapse(300_000);
    expect(limiter.permits).toEqual({ caller: "unreachable" });
    limiter.call("late", BACKGROUND);
    await elapse(310_000);
    limiter.down = false;
    await elapse(5000);
    expect([limiter.permits.early, limiter.admitted]).toEqual(["unreachable", ["late"]]);
  });
});
