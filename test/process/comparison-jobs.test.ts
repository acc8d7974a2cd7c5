import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { sleep } from "../../src/core/values.ts";
import { checkout, runCli } from "../support/cli.ts";
import { readPacked, unpackFolder } from "../support/releases.ts";
import { modelRubric } from "../support/rubrics.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";

const until = (check) => vi.waitFor(check, { timeout: 100_000, interval: 100 });

describe("a comparison of twelve calls", () => {
  const rubric = modelRubric();
  let model;
  let server;
  const start = (data?) => startServer({ data, env: { OPENAI_BASE_URL: model.url } });
  const requestTo = (name) => ({
    rubric,
    a: "Hi",
    b: "Hello",
    settings: { model: name, mode: "PerCriterion", samples: 3 },
  });
  const storedBy = async (name) =>
    (await server.api("GET", "/v1/comparisons")).body.items.filter((one) => one.model === name);

  beforeAll(async () => {
    model = await startScriptedModel();
    server = await start();
  });
  afterAll(async () => {
    await server.stop();
    await model.close();
  });

  it("is finished after its caller has hung up, and a repeat pays for no call", async () => {
    model.script("left", [{ delayMs: 1000 }]);
    const keyed = { "Idempotency-Key": "left" };
    const caller = new AbortController();
    const sent = fetch(`${server.url}/v1/comparisons`, {
      method: "POST",
      headers: { ...keyed, Authorization: `Bearer ${server.key}` },
      body: JSON.stringify(requestTo("left")),
      signal: caller.signal,
    });
    await until(() => expect(model.requests("left")).not.toEqual([]));
    caller.abort();
    await expect(sent).rejects.toThrow();

    await until(async () => expect(await storedBy("left")).toHaveLength(1));
    const { status, body } = await server.api("POST", "/v1/comparisons", requestTo("left"), keyed);
    expect([status, body.id]).toEqual([201, (await storedBy("left"))[0].id]);
    expect(model.requests("left")).toHaveLength(12);
  });

  it.each([
    ["with a key", { "Idempotency-Key": "killed" }],
    ["with none", {}],
  ])(
    "%s is finished unasked after kill -9, repeating only the calls in flight",
    async (_, keyed) => {
      const name = crypto.randomUUID();
      let calls = 0;
      model.script(name, () => ({ hang: ++calls > 9 && calls <= 12 }));
      const send = () => server.api("POST", "/v1/comparisons", requestTo(name), keyed);
      const died = expect(send()).rejects.toThrow();
      await until(() => expect(calls).toBe(12));
      // A reply on its way to the journal is still in flight.
      await sleep(2000);
      await server.kill9();
      await died;
      server = await start(server.data);

      await until(() => expect(calls).toBe(15));
      await until(async () => expect(await storedBy(name)).toHaveLength(1));
      const [stored] = await storedBy(name);
      expect(stored).toMatchObject({ status: "Submitted", usage: { calls: 12 } });
      if ("Idempotency-Key" in keyed) expect((await send()).body.id).toBe(stored.id);
      expect(calls).toBe(15);
    },
  );
});

describe("the key of a comparison that 0.1.0 stored", () => {
  const release = join(checkout, "test/fixtures/0.1.0");

  async function expectAnswered(server) {
    const { items } = readPacked(join(release, "record.json.gz")).replies["/v1/comparisons"];
    const send = (b) =>
      server.api(
        "POST",
        "/v1/comparisons",
        { rubric: "tone", a: "Hi", b },
        { "Idempotency-Key": "pair" },
      );
    expect((await send("Hello")).body).toMatchObject(items[0]);
    expect((await send("Other")).body.error.code).toBe("idempotency_key_reused");
    expect((await server.api("GET", "/v1/comparisons")).body.items).toHaveLength(1);
  }

  it("answers from its data folder", async () => {
    const server = await startServer({ data: unpackFolder(join(release, "data.json.gz")) });
    onTestFinished(server.stop);
    await expectAnswered(server);
  });

  it("answers from its export", async () => {
    const server = await startServer();
    onTestFinished(server.stop);
    const { code, stderr } = await runCli(["import", join(release, "export.jsonl.gz")], { server });
    expect(code, stderr).toBe(0);
    await expectAnswered(server);
  });
});
