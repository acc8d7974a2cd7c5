import pLimit from "p-limit";
import { Webhook } from "standardwebhooks";
import { expect, it, onTestFinished, vi } from "vitest";
import { AssayClient } from "../../src/client/client.ts";
import { OTHER_SECRET, SECRET, signed } from "../support/platforms.ts";
import { startReceiver } from "../support/receiver.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";

const DELIVERIES = 500;
const patiently = { timeout: 200_000, interval: 250 };

it("judges 500 deliveries, each sent twice, exactly once across a kill -9", {
  timeout: 400_000,
}, async () => {
  const [model, receiver] = [await startScriptedModel({ record: false }), await startReceiver()];
  model.script("judge", [{ delayMs: 50 }]);
  const env = { OPENAI_BASE_URL: model.url, ASSAY_MODEL: "judge" };
  let server = await startServer({ env });
  onTestFinished(() => Promise.all([server.stop(), model.close(), receiver.close()]));
  const rubric = "builtin:answer-quality";
  await server.api("POST", "/v1/sources", {
    name: "app",
    kind: "standard",
    secret: SECRET,
    rubric,
  });
  await server.api("POST", "/v1/sinks", {
    name: "out",
    kind: "webhook",
    secret: OTHER_SECRET,
    url: receiver.url,
  });

  let acknowledged = 0;
  let killed: Promise<void> | undefined;
  async function isAcknowledged(id) {
    const body = JSON.stringify({ type: "reply", data: { id, output: `Reply ${id}.` } });
    const request = { method: "POST", body, headers: signed(id, body) };
    const reply = await fetch(`${server.url}/v1/hooks/app`, request).catch(() => undefined);
    await reply?.body.cancel();
    // Once the sink has heard of a verdict, every stage has work under way.
    if (
      reply?.ok &&
      ++acknowledged >= DELIVERIES - 100 &&
      (receiver.requests.length > 0 || acknowledged > 900)
    ) {
      killed ??= server.kill9();
    }
    return reply?.ok;
  }
  const sendAll = async (ids) => {
    const outcomes = await pLimit(16).map(ids, isAcknowledged);
    return ids.filter((_, index) => !outcomes[index]);
  };

  const ids = Array.from({ length: DELIVERIES }, (_, index) => `m${index}`);
  const unacknowledged = await sendAll(ids.flatMap((id) => [id, id]));
  await killed;
  expect(unacknowledged.length).toBeGreaterThan(0);
  server = await startServer({ env, data: server.data });
  expect(await sendAll(unacknowledged)).toEqual([]);

  const messages = () => new Map(receiver.requests.map((one) => [one.headers["webhook-id"], one]));
  await vi.waitFor(async () => {
    const { counts } = (await server.api("GET", "/v1/sources/app")).body;
    expect(counts).toMatchObject({ received: DELIVERIES, sampled: DELIVERIES });
    expect(messages().size).toBe(DELIVERIES);
  }, patiently);
  const client = new AssayClient({ url: server.url, apiKey: server.key });
  const evaluations = await Array.fromAsync(client.paginate("/v1/evaluations"));
  expect(evaluations.map((one) => `${one.subjectId} ${one.status}`).sort()).toEqual(
    ids.map((id) => `${id} Submitted`).sort(),
  );
  const told = [...messages().values()].map(
    ({ body, headers }) => new Webhook(OTHER_SECRET).verify(body, headers).data.id,
  );
  expect(told.sort()).toEqual(evaluations.map(({ id }) => id).sort());
});
