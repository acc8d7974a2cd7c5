import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { api, eventually, keyWith, modelUrl, ok, scripted } from "../support/worker.ts";

async function profile(fields = {}, ...replies) {
  const model = await scripted(...replies);
  const body = {
    id: model.name,
    model: model.name,
    baseUrl: modelUrl,
    capabilities: [],
    ...fields,
  };
  return { ...model, body, saved: await ok("POST", "/v1/models", body) };
}

const judge = (model, options?) =>
  api(
    "POST",
    "/v1/evaluations",
    { rubric: "builtin:answer-quality", subject: { output: "Yes." }, settings: { model } },
    options,
  );

describe("a model profile", () => {
  it("is added, replaced whole, listed and removed, and each change is audited", async () => {
    const id = "team/judge 1";
    const path = `/v1/models/${encodeURIComponent(id)}`;
    const { body, saved, requests } = await profile({ id, tier: "local" });
    expect(saved).toMatchObject({ id, protocol: "chat", secretSet: null, spentToday: null });
    expect((await judge(id)).body).toMatchObject({ status: "Submitted", model: id });
    expect(await requests()).toHaveLength(1);

    await ok("POST", "/v1/models", { ...body, tier: undefined, reasoning: 0.9 });
    const shown = await ok("GET", path);
    expect([shown.reasoning, shown.tier]).toEqual([0.9, undefined]);
    await profile({ id: "zeta" });
    const { items, nextCursor } = await ok("GET", "/v1/models?limit=1");
    expect(items).toEqual([shown]);
    const rest = await ok("GET", `/v1/models?cursor=${encodeURIComponent(nextCursor)}`);
    expect(rest).toMatchObject({ items: [{ id: "zeta" }], nextCursor: null });

    await ok("DELETE", path);
    expect((await api("DELETE", path)).body.error.code).toBe("model_not_found");
    const trail = "SELECT action FROM audit_events WHERE target = ? ORDER BY id";
    expect((await env.DB.prepare(trail).bind(id).raw()).flat()).toEqual([
      "model.save",
      "model.save",
      "model.remove",
    ]);
  });

  it("is read with the read scope, and changed only by an admin", async () => {
    const { body, name } = await profile();
    const key = await keyWith("read", "evaluate", "review");
    expect((await api("GET", `/v1/models/${name}`, undefined, { key })).status).toBe(200);
    expect((await api("POST", "/v1/models", body, { key })).status).toBe(403);
    expect((await api("DELETE", `/v1/models/${name}`, undefined, { key })).status).toBe(403);
  });

  it("sends its headers and parameters, and other parameters make another judge", async () => {
    const { name, body, requests } = await profile({ headers: { "cf-aig-gateway-id": "default" } });
    const before = await judge(name);
    await ok("POST", "/v1/models", { ...body, parameters: { reasoning_effort: "low" } });
    const after = await judge(name);
    expect((await requests())[1]).toMatchObject({
      headers: { "cf-aig-gateway-id": "default" },
      body: { reasoning_effort: "low" },
    });
    expect(after.body.fingerprint).not.toBe(before.body.fingerprint);
  });

  it("says whether its secret is set, and never what it is", async () => {
    const { name, saved } = await profile({ secretName: "ASSAY_SECRET_TEAM" });
    const set = { env: { ASSAY_SECRET_TEAM: "sk-private" } };
    const shown = await ok("GET", `/v1/models/${name}`, undefined, set);
    expect([saved.secretSet, shown.secretSet]).toEqual([false, true]);
    expect(JSON.stringify(shown)).not.toContain("sk-private");
  });

  it.each([
    [{ secretName: "sk-private" }, "not the key itself"],
    [{ secretName: "ASSAY_ADMIN_KEY" }, "ASSAY_SECRET_"],
    [{ apiKey: "sk-private" }, 'Unknown field "apiKey"'],
    [{ baseUrl: modelUrl.replace("//", "//me:sk-private@") }, "cannot hold a key"],
    [{ baseUrl: `${modelUrl}?api-key=sk-private` }, "cannot hold a key"],
    [{ headers: { "X-Api-Key": "sk-private" } }, "cannot hold a key"],
    [{ headers: { "X-Team": "a\r\nb" } }, "one line"],
    [{ headers: { "X Team": "a" } }, "letters, digits and hyphens"],
    [{ parameters: { stream: true } }, "Assay sets this itself"],
    [{ baseUrl: "my model server" }, "Give a URL"],
    [{ dailySpendCap: 5 }, "inputPrice"],
    [{ maxConcurency: 4 }, 'Did you mean "maxConcurrency"'],
  ])("is refused with %o", async (fields, words) => {
    const body = { id: "refused", model: "m", baseUrl: modelUrl, ...fields };
    const reply = await api("POST", "/v1/models", body);
    expect(reply.status).toBe(400);
    expect(reply.body.error.message).toContain(words);
    expect(JSON.stringify(reply.body)).not.toContain("sk-private");
  });
});

describe("a model's limits", () => {
  const COSTS_ONE = { usage: { prompt_tokens: 1_000_000, completion_tokens: 0 } };

  it("stop its calls at the spending cap, until the cap is raised", async () => {
    const { name, body, requests } = await profile({ inputPrice: 1, dailySpendCap: 2 }, COSTS_ONE);
    for (const spentToday of [1, 2]) {
      expect((await judge(name)).status).toBe(201);
      await eventually(`/v1/models/${name}`, { spentToday });
    }
    expect((await judge(name)).body).toMatchObject({
      error: { code: "spend_cap_reached" },
      evaluation: { status: "Failed", score: null },
    });
    expect(await requests()).toHaveLength(2);
    await ok("POST", "/v1/models", { ...body, dailySpendCap: 3 });
    expect((await judge(name)).status).toBe(201);
  });

  it("count the most that a call could cost when the provider reports no usage", async () => {
    const { name, requests } = await profile({ outputPrice: 1e6, dailySpendCap: 1 }, { usage: {} });
    await judge(name);
    const [{ body }] = await requests();
    await eventually(`/v1/models/${name}`, { spentToday: body.max_tokens });
  });

  it("give no score and make no call when the limiter is out of order, and unset never ask it", async () => {
    const getByName = () => ({ enter: () => Promise.reject(new Error("Overloaded.")) });
    const broken = { env: { MODEL_GATE: { getByName } } };
    const [limited, free] = [await profile({ maxConcurrency: 1 }), await profile()];
    expect((await judge(limited.name, broken)).body).toMatchObject({
      error: { code: "model_unavailable", message: expect.stringContaining("its limits") },
      evaluation: { status: "Failed", score: null },
    });
    expect(await limited.requests()).toEqual([]);
    expect((await judge(free.name, broken)).status).toBe(201);
  });
});
