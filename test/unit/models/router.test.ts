import { afterEach, describe, expect, it, vi } from "vitest";
import { merit, noteOutage } from "../../../src/models/router.ts";
import { profileOn, routingOf } from "../../support/models.ts";

const URL = "http://127.0.0.1:1/v1";
const profile = (id, fields) => profileOn(URL, id, fields);
const ids = (candidates) => candidates.map((candidate) => candidate.profile.id);
const chosen = (input) => ids(routingOf(input).chat);
const secrets = { OPENAI_BASE_URL: URL, ASSAY_MODEL: "default" };

afterEach(() => vi.useRealTimers());

describe("ranking", () => {
  it("weighs structured output, reasoning, availability and cost", () => {
    const priced = { structuredOutput: 0.9, reasoning: 0.6, inputPrice: 10, outputPrice: 20 };
    expect(merit(profile("m", priced))).toBeCloseTo(0.36 + 0.21 + 0.15 + 0.025, 6);
  });

  it("puts the best first, the cheaper of equals next, and breaks ties by id", () => {
    const profiles = [
      profile("dear", { inputPrice: 50 }),
      profile("twin-b", { inputPrice: 1 }),
      profile("twin-a", { inputPrice: 1 }),
      profile("best", { structuredOutput: 1, inputPrice: 50 }),
    ];
    expect(chosen({ profiles })).toEqual(["best", "twin-a", "twin-b", "dear"]);
  });

  it("lowers a model after an outage and forgives it with time", () => {
    vi.useFakeTimers();
    const profiles = [profile("shaky", { reasoning: 0.6 }), profile("steady")];
    noteOutage(profiles[0]);
    expect(chosen({ profiles })).toEqual(["steady", "shaky"]);
    vi.advanceTimersByTime(120_000);
    expect(chosen({ profiles })).toEqual(["shaky", "steady"]);
  });
});

describe("selection", () => {
  const judge = profile("judge");
  const thinker = profile("thinker", { capabilities: ["reasoning"] });
  const decider = profile("decider", { protocol: "systemOne" });

  it("falls from judge profiles to reasoning profiles to the default model", () => {
    expect(chosen({ secrets, profiles: [thinker, judge, decider] })).toEqual(["judge"]);
    expect(chosen({ secrets, profiles: [thinker, decider] })).toEqual(["thinker"]);
    expect(chosen({ secrets, profiles: [decider] })).toEqual(["default"]);
  });

  it("lets a pinned model stand alone, as a profile or on the default server", () => {
    const input = { secrets, profiles: [judge, thinker] };
    expect(chosen({ ...input, settings: { model: "thinker" } })).toEqual(["thinker"]);
    expect(routingOf({ ...input, settings: { model: "other" } }).chat).toMatchObject([
      { onDefaultServer: true, profile: { model: "other", baseUrl: URL } },
    ]);
  });

  it("picks among a model's profiles by tier, and refuses a tier that none has", () => {
    const profiles = [
      profile("hosted", { model: "llama", tier: "cloud", reasoning: 1 }),
      profile("here", { model: "llama", tier: "local" }),
    ];
    const pinned = (tier) => chosen({ secrets, profiles, settings: { model: "llama", tier } });
    expect(pinned("local")).toEqual(["here"]);
    expect(pinned(undefined)).toEqual(["hosted"]);
    expect(() => pinned("edge")).toThrow('has the tier "edge"');
  });

  it("takes the judge prompt's models in their order", () => {
    const input = { profiles: [judge, thinker], settings: { modelSelection: "Judge" } };
    expect(chosen({ ...input, judgeModels: ["thinker", "absent", "judge"] })).toEqual([
      "thinker",
      "judge",
    ]);
    expect(() => chosen(input)).toThrow("lists no models");
  });

  it("gives the Decision evaluator decision models, or else chat models", () => {
    const both = routingOf({ need: "decision", profiles: [judge, decider] });
    expect(ids(both.decision)).toEqual(["decider"]);
    const chatOnly = routingOf({ need: "decision", profiles: [judge] });
    expect([ids(chatOnly.decision), ids(chatOnly.chat)]).toEqual([[], ["judge"]]);
  });

  it("refuses a decision model where a chat is needed, and a mixed panel", () => {
    const profiles = [judge, decider];
    expect(() => chosen({ profiles, settings: { model: "decider" } })).toThrow("decision model");
    const settings = { panel: ["decider", "judge"] };
    expect(() => chosen({ need: "decision", profiles, settings })).toThrow("chat model");
  });
});

describe("configuration", () => {
  it("uses OpenAI when given only a key and a model, and keeps the key out of the routing", () => {
    const routing = routingOf({ secrets: { OPENAI_API_KEY: "sk-private", ASSAY_MODEL: "m" } });
    expect(routing.chat[0].profile.baseUrl).toBe("https://api.openai.com/v1");
    expect(JSON.stringify(routing)).not.toContain("sk-private");
  });

  it.each([
    [{}, "Set OPENAI_BASE_URL, OPENAI_API_KEY and ASSAY_MODEL"],
    [{ OPENAI_BASE_URL: URL, ASSAY_MODEL: " " }, "Set ASSAY_MODEL"],
    [{ ASSAY_MODEL: "m" }, "Set OPENAI_BASE_URL"],
    [{ OPENAI_BASE_URL: "localhost:11434", ASSAY_MODEL: "m" }, "OPENAI_BASE_URL is not a URL"],
  ])("says what to set when given %j", (given, words) => {
    expect(() => routingOf({ secrets: given })).toThrow(
      expect.objectContaining({
        status: 400,
        details: expect.objectContaining({
          code: "model_not_configured",
          message: expect.stringContaining(words),
        }),
      }),
    );
  });
});
