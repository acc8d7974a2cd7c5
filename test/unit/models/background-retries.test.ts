// Background calls against troubled providers, on a simulated clock.
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { sleep } from "../../../src/core/values.ts";
import { Postponed } from "../../../src/models/ask.ts";
import { HealthByModel } from "../../../src/models/health.ts";
import { seededRandom } from "../../../src/stats/random.ts";
import { chatRequest, profileOn, providerError, sessionOf } from "../../support/models.ts";
import { bodyFor } from "../../support/scripted-model-bodies.ts";
import { blocked, down, flaky, revoked, sliding, spell, windowed } from "../../support/troubles.ts";

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  vi.spyOn(Math, "random").mockImplementation(seededRandom(7));
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const newStore = (pauses = new Map()) => ({
  read: (key) => pauses.get(key),
  write: (key, pause) => pauses.set(key, pause),
});

/** Twenty workers judge the items, each sitting out its pauses as a coordinator would. */
async function judgeAll(
  items,
  trouble,
  { latencyMs = 200, store = newStore(), waitsOut = () => true } = {},
) {
  const began = Date.now();
  const sent = [];
  async function fetch(_, init) {
    const request = JSON.parse(init.body);
    const refusal = trouble(Date.now() - began, request.messages[0].content);
    sent.push({ at: Date.now() - began, refused: Boolean(refusal) });
    await sleep(refusal ? 30 : latencyMs);
    return Response.json(refusal?.body ?? bodyFor("", request, {}), refusal);
  }
  const options = {
    profiles: [profileOn("http://127.0.0.1:1/v1", "model")],
    slot: (send) => send(() => fetch),
    background: { health: new HealthByModel(store), waitsOut },
  };
  const failed = [];
  const pauses = new Set();
  const queue = Array.from({ length: items }, (_, index) => `item ${index}`);
  async function work() {
    while (queue.length > 0) {
      const content = queue.shift();
      const request = chatRequest({ messages: [{ role: "user", content }] });
      const error = await sessionOf(options)
        .services.chat(request)
        .then(
          () => undefined,
          (thrown) => thrown,
        );
      if (error instanceof Postponed) {
        pauses.add(error.pause.trouble);
        queue.unshift(content);
        await sleep(Math.max(1000, error.pause.until - Date.now()));
      } else if (error) failed.push([content, error.code]);
    }
  }
  let running = true;
  const all = Promise.all(Array.from({ length: 20 }, work)).finally(() => {
    running = false;
  });
  while (running) await vi.advanceTimersToNextTimerAsync();
  await all;
  return { failed, sent, pauses: [...pauses], seconds: (Date.now() - began) / 1000 };
}

describe("an outage", () => {
  it.each([
    ["RateLimited", blocked, 120],
    ["Down", down, 20],
    ["KeyRefused", revoked, 600],
    ["Down", (seconds) => spell(seconds, () => providerError(404)), 20],
    ["RateLimited", (seconds) => spell(seconds, () => providerError(429)), 120],
  ])("pauses the work as %s, and loses none of it", async (reason, trouble, lasting) => {
    const { failed, sent, pauses, seconds } = await judgeAll(400, trouble(lasting));
    expect({ failed, pauses }).toEqual({ failed: [], pauses: [reason] });
    expect(sent.filter(({ refused }) => refused).length).toBeLessThan(90);
    expect(seconds).toBeLessThan(lasting + 100);
  });

  it.each([
    [503, {}],
    [529, {}],
    [429, {}],
    [429, { "Retry-After": "20" }],
  ])("loses nothing to a %i %j that lets tiny calls through", async (status, headers) => {
    const overload = spell(100, () => providerError(status, {}, headers));
    const trouble = (now, content) => (content.startsWith("item") ? overload(now) : undefined);
    const { failed, sent } = await judgeAll(400, trouble);
    expect(failed).toEqual([]);
    expect(sent.length / 400).toBeLessThan(1.5);
  });

  it("gives up a run of bad items in the end, and judges the rest", async () => {
    const isBad = (content) => /^item [1-3]\d$/.test(content);
    const trouble = (_, content) => (isBad(content) ? providerError(500) : undefined);
    const { failed, seconds } = await judgeAll(100, trouble);
    expect(failed.map(([content]) => isBad(content))).toEqual(Array(30).fill(true));
    expect(seconds).toBeLessThan(600);
  });

  it("sends nothing before the time that the provider named, even after a restart", async () => {
    const store = newStore();
    const asksForTwoMinutes = () => providerError(429, {}, { "Retry-After": "120" });
    await judgeAll(1, asksForTwoMinutes, { store, waitsOut: () => false });
    const { sent } = await judgeAll(20, () => undefined, { store });
    expect(sent[0].at).toBeGreaterThan(119_000);
  });

  it("fails with its cause once the work will wait no longer", async () => {
    const waitsOut = ({ since }) => Date.now() - since < 3_600_000;
    const { failed, sent } = await judgeAll(50, () => providerError(401), { waitsOut });
    expect(failed.map(([, code]) => code)).toEqual(Array(50).fill("model_rejected"));
    expect(sent.length).toBeLessThan(200);
  });
});

describe("a limit that nobody stated", () => {
  it.each([
    ["5 a second", 5, 1.3, () => windowed(5, 1)],
    ["5 a second, with the wait", 5, 1.3, () => windowed(5, 1, { statesWait: true })],
    ["5 in any second", 5, 1.3, () => sliding(5, 1)],
    ["1 in any second", 1, 1.3, () => sliding(1, 1)],
    ["60 a minute, with the wait", 1, 1.3, () => windowed(60, 60, { statesWait: true })],
    ["15 a minute, with the wait", 0.25, 1.3, () => windowed(15, 60, { statesWait: true })],
    // A long block with no stated end can only be probed.
    ["60 in any minute", 1, 1.6, () => sliding(60, 60)],
    ["15 in any minute", 0.25, 1.6, () => sliding(15, 60)],
  ])("is found and kept to: %s", async (_, perSecond, mostCallsAnItem, limit) => {
    for (const latencyMs of [20, 3000]) {
      const { failed, sent, seconds } = await judgeAll(300, limit(), { latencyMs });
      expect(failed).toEqual([]);
      expect(sent.length / 300).toBeLessThan(mostCallsAnItem);
      expect(seconds).toBeLessThan((300 / perSecond) * 2);
    }
  });
});

describe("one item", () => {
  it.each([
    [500, "model_unavailable"],
    [429, "model_unavailable"],
    [403, "model_rejected"],
  ])(
    "that always gets a %i fails alone and soon, with company or without",
    async (status, code) => {
      const poison = (_, content) => (content === "item 0" ? providerError(status) : undefined);
      for (const items of [1, 100]) {
        const { failed, sent, seconds } = await judgeAll(items, poison);
        expect(failed).toEqual([["item 0", code]]);
        expect(sent.length).toBeLessThan(items + 8);
        expect(seconds).toBeLessThan(60);
      }
    },
  );

  it.each([429, 503])(
    "that always gets a %i with a long wait holds up no other",
    async (status) => {
      const refusal = providerError(status, {}, { "Retry-After": "30" });
      const poison = (_, content) => (content === "item 7" ? refusal : undefined);
      const { failed, sent, pauses, seconds } = await judgeAll(200, poison);
      expect({ failed, pauses }).toEqual({ failed: [["item 7", "model_unavailable"]], pauses: [] });
      expect(sent.filter(({ at }) => at < 25_000).length).toBeGreaterThan(200);
      expect(seconds).toBeLessThan(100);
    },
  );

  it("is not given up for the bad luck of a flaky model", async () => {
    expect((await judgeAll(500, flaky(0.3))).failed).toEqual([]);
  });

  it("fails at once on a model that was never there", async () => {
    const { failed, sent } = await judgeAll(50, () => providerError(404));
    expect([failed.length, sent.length]).toEqual([50, 50]);
  });
});
