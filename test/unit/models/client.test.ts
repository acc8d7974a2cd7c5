import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { sleep } from "../../../src/core/values.ts";
import { openModelClient } from "../../../src/models/client.ts";
import {
  chatRequest,
  DOWN,
  profileOn,
  providerError,
  routingOf,
  sessionOf,
} from "../../support/models.ts";
import { startScriptedModel } from "../../support/scripted-model.ts";

const server = await startScriptedModel();
afterAll(() => server.close());
afterEach(() => vi.useRealTimers());

let count = 0;

function pair(primaryReplies, fields = {}) {
  const primary = `primary-${count++}`;
  const backup = `backup-${count}`;
  server.script(primary, primaryReplies);
  const profiles = [
    profileOn(server.url, primary, { structuredOutput: 1, reasoning: 1, ...fields }),
    profileOn(server.url, backup),
  ];
  return { primary, backup, profiles };
}

const chat = (session, fields) => session.services.chat(chatRequest(fields));
const calls = (model) => server.requests(model).length;

describe("fail-over", () => {
  it("follows an outage, and records why", async () => {
    const { primary, backup, profiles } = pair([DOWN]);
    const session = sessionOf({ profiles });
    expect((await chat(session)).model).toBe(backup);
    expect(session.report()).toMatchObject({
      model: backup,
      modelReason: expect.stringMatching(`"${primary}" could not judge: HTTP 503.*Ranked 2 of 2`),
      usage: { calls: 4 },
    });
  });

  it("spares later calls the dead model's attempts, and tries it again in time", async () => {
    const { primary, profiles } = pair([DOWN, DOWN, DOWN, {}]);
    const routing = routingOf({ profiles });
    const sessions = [1, 2, 3].map(() => openModelClient({ routing, secrets: {} }));
    await chat(sessions[0]);
    await chat(sessions[1]);
    expect(calls(primary)).toBe(3);
    expect(sessions[1].report().modelReason).toContain("passed over after a recent outage");
    vi.setSystemTime(Date.now() + 31_000);
    expect((await chat(sessions[2])).model).toBe(primary);
  });

  it("never happens when the model is pinned", async () => {
    const { primary, backup, profiles } = pair([DOWN]);
    const session = sessionOf({ profiles, settings: { model: primary } });
    await expect(chat(session)).rejects.toMatchObject({ code: "model_unavailable" });
    expect([calls(primary), calls(backup)]).toEqual([3, 0]);
  });

  it.each([providerError(401), { finish_reason: "content_filter" }])(
    "does not hide %j",
    async (reply) => {
      const { backup, profiles } = pair([reply]);
      await expect(chat(sessionOf({ profiles }))).rejects.toThrow("could not judge");
      expect(calls(backup)).toBe(0);
    },
  );

  it("passes over a model whose context is too small, without calling it", async () => {
    const { primary, backup, profiles } = pair([{}], { contextTokens: 2 });
    expect((await chat(sessionOf({ profiles }))).model).toBe(backup);
    await expect(chat(sessionOf({ profiles, settings: { model: primary } }))).rejects.toMatchObject(
      {
        code: "subject_too_large",
      },
    );
    expect(calls(primary)).toBe(0);
  });
});

describe("a profile", () => {
  it("sends its own secret, never the default server's key", async () => {
    const { primary, backup, profiles } = pair([{}], { secretName: "ASSAY_SECRET_A" });
    const secrets = { OPENAI_API_KEY: "default", ASSAY_SECRET_A: "own" };
    const session = sessionOf({ profiles, secrets, settings: { panel: [primary, backup] } });
    await Promise.all([primary, backup].map((model) => chat(session, { model })));
    expect(server.requests(primary)[0].headers.authorization).toBe("Bearer own");
    expect(server.requests(backup)[0].headers.authorization).toBeUndefined();
    expect(session.report().model).toBe(`${primary}+${backup}`);
  });

  it("names its secret when that is missing", async () => {
    const { profiles } = pair([{}], { secretName: "ASSAY_SECRET_A" });
    await expect(chat(sessionOf({ profiles }))).rejects.toThrow("ASSAY_SECRET_A is not set");
  });

  it("prices the tokens, and a failed attempt does not make the cost unknown", async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 100 };
    const { profiles } = pair([DOWN, { usage }], { inputPrice: 2, outputPrice: 10 });
    const session = sessionOf({ profiles });
    await chat(session);
    expect(session.report().usage).toEqual({
      calls: 2,
      inputTokens: 1000,
      outputTokens: 100,
      cost: 0.003,
    });
  });
});

describe("the cost", () => {
  const prices = { inputPrice: 2, cachedInputPrice: 0.5, outputPrice: 10 };
  const thought = { completion_tokens_details: { reasoning_tokens: 2000 } };

  it.each([
    ["within the completion", { completion_tokens: 2100, total_tokens: 3100, ...thought }],
    ["in the total alone", { completion_tokens: 100, total_tokens: 3100 }],
    ["beside the completion", { completion_tokens: 100, total_tokens: 3100, ...thought }],
    ["beside it, with no total", { completion_tokens: 100, ...thought }],
  ])("counts thinking once when it is reported %s", async (_, usage) => {
    const { profiles } = pair([{ usage: { prompt_tokens: 1000, ...usage } }], prices);
    const session = sessionOf({ profiles });
    await chat(session);
    expect(session.report().usage).toMatchObject({ outputTokens: 2100, cost: 0.023 });
  });

  it.each([
    { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 800 } },
    { prompt_tokens: 1000, prompt_cache_hit_tokens: 800 },
    { prompt_tokens: 200, cache_read_input_tokens: 800, total_tokens: 1000 },
  ])("prices cached input apart, or as input when it has no price: %j", async (usage) => {
    const costWith = async (fields) => {
      const session = sessionOf({ profiles: pair([{ usage }], fields).profiles });
      await chat(session);
      return session.report().usage;
    };
    expect(await costWith(prices)).toMatchObject({
      inputTokens: 1000,
      outputTokens: 0,
      cost: 0.0008,
    });
    expect((await costWith({ inputPrice: 2 })).cost).toBe(0.002);
  });
});

describe("a deadline", () => {
  it("ends an attempt, and leaves no time for a retry or a fail-over", async () => {
    const { primary, backup, profiles } = pair([{ hang: true }]);
    const session = sessionOf({ profiles, endsAt: Date.now() + 1000 });
    await expect(chat(session)).rejects.toMatchObject({ code: "deadline_exceeded" });
    expect([calls(primary), calls(backup), session.report().usage.calls]).toEqual([1, 0, 1]);
  });

  it("goes to the next model rather than wait past it", async () => {
    const { backup, profiles } = pair([providerError(429, {}, { "Retry-After": "9" }), {}]);
    expect((await chat(sessionOf({ profiles, endsAt: Date.now() + 8000 }))).model).toBe(backup);
  });
});

describe("the journal", () => {
  function newJournal() {
    const entries = new Map();
    return { entries, read: entries.get.bind(entries), write: entries.set.bind(entries) };
  }

  it("answers a rerun with the same replies, failures and report, and no call", async () => {
    const objection = providerError(400, { param: "temperature" });
    const { primary, profiles } = pair([objection, { content: "kept" }, providerError(401)]);
    const journal = newJournal();
    const run = async () => {
      const session = sessionOf({ profiles, journal });
      const reply = await chat(session, { label: "first" });
      const { code } = await chat(session, { label: "second" }).catch((failure) => failure);
      return { reply, code, report: session.report() };
    };
    const before = await run();
    expect(await run()).toEqual(before);
    expect(before).toMatchObject({ reply: { text: "kept" }, code: "model_rejected" });
    expect(before.report.exchanges.map(({ request }) => request)).toEqual(
      server.requests(primary).map(({ body }) => body),
    );
  });

  it("keeps an entry under 2 MB, however large the request and the reply", async () => {
    const content = "x".repeat(1_000_000);
    const { profiles } = pair([{ content }]);
    const journal = newJournal();
    const messages = [{ role: "user", content: "y".repeat(3_000_000) }];
    await chat(sessionOf({ profiles, journal }), { messages });
    expect(journal.entries.get("verdict").length).toBeLessThan(2_000_000);
    expect(journal.entries.get("verdict").includes(content)).toBe(true);
  });
});

describe("waiting for room", () => {
  it("does not count the wait for a slot against the time-out", async () => {
    const { profiles } = pair([{}]);
    const slot = (send) => sleep(1100).then(() => send());
    const session = sessionOf({ profiles, slot, settings: { timeoutMs: 1000 } });
    await chat(session);
    expect(session.report().usage.calls).toBe(1);
  });

  it("passes the limiter on each attempt, and only for a profile with a limit", async () => {
    const { primary, profiles } = pair([DOWN], { maxConcurrency: 1 });
    const events = [];
    const limiters = {
      async enter(id) {
        events.push(id);
        return { leave: () => events.push("left") };
      },
    };
    await chat(sessionOf({ profiles, limiters }));
    expect(events).toEqual([primary, "left", primary, "left", primary, "left"]);
  });

  it("moves on from a model whose spending cap is reached, or says so", async () => {
    const { primary, backup, profiles } = pair([{}], { dailySpendCap: 1, inputPrice: 1 });
    const limiters = { enter: async () => "capReached" };
    expect((await chat(sessionOf({ profiles, limiters }))).model).toBe(backup);
    const pinned = sessionOf({ profiles, limiters, settings: { model: primary } });
    await expect(chat(pinned)).rejects.toMatchObject({ code: "spend_cap_reached" });
  });
});
