import { DatabaseSync } from "node:sqlite";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { GateBook, LEASE_MS } from "../../../src/jobs/gate-book.ts";
import { gateClient } from "../../../src/jobs/gate-client.ts";
import { GateQueue } from "../../../src/jobs/gate-queue.ts";

beforeEach(() => {
  vi.useFakeTimers({ now: new Date("2026-03-01T12:00:00Z") });
  vi.spyOn(console, "error").mockImplementation(() => {});
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** The gate and its client, on SQLite and a clock that the test turns. */
function gateWith(limits) {
  const database = new DatabaseSync(":memory:");
  const sql = {
    exec(query, ...values) {
      if (query.includes("CREATE")) return database.exec(query);
      const rows = database.prepare(query).all(...values);
      return { toArray: () => rows, one: () => rows[0] };
    },
  };
  const gate = { admitted: [], passes: {}, down: false, losesAnswers: 0 };
  gate.restart = () => {
    gate.book = new GateBook(sql);
    gate.queue = new GateQueue(gate.book);
  };
  gate.restart();
  const remote =
    (method) =>
    async (...args) => {
      if (gate.down) throw new Error("Overloaded.");
      const answer = await method(...args);
      if (gate.losesAnswers-- > 0) throw new Error("Connection lost.");
      return answer;
    };
  const stub = {
    enter: remote((ticket) => gate.queue.enter(ticket)),
    renew: remote((id) => gate.book.renew(id)),
    leave: remote((id, cost) => gate.queue.leave(id, cost)),
  };
  const client = gateClient(
    () => stub,
    () => {},
  );
  const request = { limits, background: false, mostCost: 0 };
  gate.call = async (name, fields = {}) => {
    const given = await client.enter("model", { ...request, ...fields });
    gate.passes[name] = given;
    if (typeof given !== "string") gate.admitted.push(name);
  };
  /** Asks once, and is never heard from again. */
  gate.callAndDie = (id, fields = {}) =>
    gate.queue.enter({ ...request, id, since: Date.now(), ...fields });
  gate.leave = (name, cost = 0) => {
    gate.passes[name].leave(cost);
    return pass();
  };
  return gate;
}

const BACKGROUND = { background: true };

describe("a limit on concurrency", () => {
  it("holds for a call that outlasts its lease, and across a restart", async () => {
    const gate = gateWith({ maxConcurrency: 1 });
    await gate.call("slow");
    gate.restart();
    gate.call("next");
    await pass(LEASE_MS * 10);
    expect(gate.admitted).toEqual(["slow"]);
    await gate.leave("slow");
    expect(gate.admitted).toEqual(["slow", "next"]);
  });

  it("takes back a dead holder's pass, and drops dead waiters", async () => {
    const gate = gateWith({ maxConcurrency: 1 });
    for (let index = 0; index < 20; index++) gate.callAndDie(`dead ${index}`);
    gate.call("alive");
    await pass(LEASE_MS - 1);
    expect(gate.admitted).toEqual([]);
    await pass(1);
    expect(gate.admitted).toEqual(["alive"]);
  });

  it("lets waiting callers pass a batch, without stopping it", async () => {
    const gate = gateWith({ maxConcurrency: 1 });
    for (const name of ["b1", "b2", "b3"]) {
      gate.call(name, BACKGROUND);
      await pass(1);
    }
    for (const name of ["u1", "u2", "u3", "u4", "u5"]) {
      gate.call(name);
      await pass(1);
    }
    await pass(65_000);
    for (let turn = 0; turn < 7; turn++) await gate.leave(gate.admitted.at(-1));
    expect(gate.admitted).toEqual(["b1", "u1", "u2", "u3", "u4", "b2", "u5", "b3"]);
  });
});

describe("a limit on requests a minute", () => {
  it("admits no more in any minute, across a restart", async () => {
    const gate = gateWith({ requestsPerMinute: 3 });
    await gate.call("a");
    await pass(30_000);
    await Promise.all([gate.call("b"), gate.call("c")]);
    gate.restart();
    gate.call("d");
    gate.call("e");
    await pass(29_999);
    expect(gate.admitted).toHaveLength(3);
    await pass(30_000);
    expect(gate.admitted).toHaveLength(4);
    await pass(1);
    expect(gate.admitted).toHaveLength(5);
  });

  it("spreads a batch over the minute, at the full rate, so a caller waits one turn at most", async () => {
    const gate = gateWith({ requestsPerMinute: 30 });
    for (let index = 0; index < 100; index++) gate.call(index, BACKGROUND);
    await pass(118_000);
    expect(gate.admitted).toHaveLength(60);
    gate.call("caller");
    await pass(2000);
    expect(gate.admitted).toContain("caller");
  });
});

describe("a daily spending cap", () => {
  it("holds calls back while those in flight could reach it, and ends at midnight UTC", async () => {
    const gate = gateWith({ dailySpendCap: 2 });
    for (const name of ["a", "b", "c", "d"]) gate.call(name, { mostCost: 1 });
    await pass();
    expect(gate.admitted).toEqual(["a", "b"]);
    await gate.leave("a", 0.5);
    await gate.leave("b", 0.75);
    expect(gate.admitted).toEqual(["a", "b", "c"]);
    await gate.leave("c", 0.75);
    expect(gate.passes.d).toBe("capReached");
    vi.setSystemTime(new Date("2026-03-02T00:00:00Z"));
    await gate.call("tomorrow");
    expect(gate.admitted).toContain("tomorrow");
  });

  it("counts a dead holder's call at its most", async () => {
    const gate = gateWith({ dailySpendCap: 1 });
    gate.callAndDie("dead", { mostCost: 1 });
    gate.call("next");
    await pass(LEASE_MS);
    expect(gate.passes.next).toBe("capReached");
  });
});

it.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "keeps its limit when a pass has %i ms left, and the clock moves as the gate works",
  async (left) => {
    const gate = gateWith({ maxConcurrency: 1 });
    for (const id of ["holder", "second", "third"]) gate.callAndDie(id);
    let now = Date.now() + LEASE_MS - left;
    vi.spyOn(Date, "now").mockImplementation(() => now++);
    gate.queue.leave("nobody", 0);
    expect(gate.book.held().calls).toBe(1);
  },
);

describe("a fault of the gate", () => {
  it("takes no second pass and counts no cost twice when an answer is lost", async () => {
    const gate = gateWith({ maxConcurrency: 1, dailySpendCap: 9 });
    gate.losesAnswers = 1;
    gate.call("a");
    await pass(1000);
    expect([gate.admitted, gate.book.held().calls]).toEqual([["a"], 1]);
    gate.losesAnswers = 1;
    await gate.leave("a", 2);
    await pass(1000);
    expect([gate.book.spentToday(), gate.book.held().calls]).toEqual([2, 0]);
  });

  it("is told to a caller, and waited out by accepted work for ten minutes", async () => {
    const gate = gateWith({ maxConcurrency: 5 });
    gate.down = true;
    gate.call("caller");
    gate.call("early", BACKGROUND);
    await pass(300_000);
    expect(gate.passes).toEqual({ caller: "unreachable" });
    gate.call("late", BACKGROUND);
    await pass(310_000);
    gate.down = false;
    await pass(5000);
    expect([gate.passes.early, gate.admitted]).toEqual(["unreachable", ["late"]]);
  });
});
