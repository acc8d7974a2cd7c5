import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { CHORES } from "../../src/jobs/chores.ts";
import { ago, publishedKey, record } from "../support/history.ts";
import { SECRET } from "../support/platforms.ts";
import { modelRubric } from "../support/rubrics.ts";
import {
  api,
  context,
  eventually,
  keyWith,
  modelUrl,
  ok,
  publish,
  scripted,
} from "../support/worker.ts";

async function doChore(name) {
  let cursor = "";
  while (cursor !== null) cursor = await CHORES[name](context(), cursor);
}

async function makeAgent(fields, ...replies) {
  const name = `agent-${crypto.randomUUID()}`;
  const model = await scripted(...replies);
  const { key } = await publish(modelRubric());
  const link = { purpose: "ProductionSampling", rubric: key, settings: { model: model.name } };
  const relink = (more) => ok("POST", "/v1/agents", { name, links: [{ ...link, ...more }] });
  await relink(fields);
  return {
    ...{ name, model, relink, rubric: key },
    run: (id, more = {}, options) =>
      ok(
        "POST",
        `/v1/agents/${name}/runs`,
        { id: `${name}/${id}`, message: `Done: ${id}.`, ...more },
        options,
      ),
    /** Waits until its evaluations, newest first, are these, as "run status". */
    judged: (...expected) =>
      eventually(`/v1/evaluations?rubric=${key}`, {
        items: expected
          .map((one) => one.split(" "))
          .map(([id, status]) => ({ subjectId: `${name}/${id}`, status })),
      }),
  };
}

describe("an agent's run", () => {
  it("is stored, and judged once as it arrives, within the filter and the cap", async () => {
    const agent = await makeAgent({ sampleRate: 1, filter: { live: true }, dailyCap: 1 });
    const [live, key] = [{ metadata: { live: true } }, await keyWith("evaluate")];
    const runs = [
      await agent.run("a", live, { key }),
      await agent.run("a", live),
      await agent.run("b", live),
      await agent.run("c"),
    ];
    const sampling = runs.map((run) => run.sampling[0]);
    expect(sampling.map(({ status }) => status)).toEqual([
      "Sampled",
      "Sampled",
      "Capped",
      "Filtered",
    ]);
    expect(sampling[1].evaluationId).toBe(sampling[0].evaluationId);
    await agent.judged("a Submitted");
    expect(
      await ok("GET", `/v1/evaluations/${sampling[0].evaluationId}`, undefined, { key }),
    ).toMatchObject({
      agentId: agent.name,
      subjectType: "agent-run",
      purpose: "ProductionSampling",
    });
    const stored = await ok("GET", `/v1/subjects/agent-run/${encodeURIComponent(runs[3].id)}`);
    expect(stored.text).toBe("Done: c.");
  });

  it("cannot take the id of another agent's run", async () => {
    const [first, second] = [await makeAgent({}), await makeAgent({})];
    const { id } = await first.run("a");
    const { status, body } = await api("POST", `/v1/agents/${second.name}/runs`, {
      id,
      message: "Mine.",
    });
    expect([status, body.error.code]).toEqual([409, "run_id_taken"]);
  });
});

describe("the daily catch-up", () => {
  it("judges the last seven days' runs that have no evaluation on the rubric", async () => {
    const agent = await makeAgent({});
    for (const id of ["old", "known", "checked", "new"]) {
      expect((await agent.run(id)).sampling).toMatchObject([{ status: "Unsampled" }]);
    }
    await env.DB.prepare("UPDATE agent_runs SET stored_at = ? WHERE id = ?")
      .bind(ago(8), `${agent.name}/old`)
      .run();
    const judging = {
      rubric: agent.rubric,
      settings: { model: agent.model.name },
      subjectType: "agent-run",
    };
    await ok("POST", "/v1/evaluations", { ...judging, subjectId: `${agent.name}/known` });
    await ok("POST", "/v1/evaluations", {
      ...judging,
      subjectId: `${agent.name}/checked`,
      purpose: "SelfCheck",
    });
    await agent.relink({ sampleRate: 1 });
    await doChore("catchUpOnRuns");
    await doChore("catchUpOnRuns");
    await agent.judged(...["new", "checked", "checked", "known"].map((id) => `${id} Submitted`));
  });

  it("tries again what the provider turned down, and not what the model refused", async () => {
    const refusal = { when: "Done: refused.", finish_reason: "content_filter" };
    const agent = await makeAgent({ sampleRate: 1 }, refusal, { status: 400, body: {} }, {});
    await agent.run("refused");
    await agent.run("outage");
    await agent.judged("outage Failed", "refused Failed");
    await doChore("catchUpOnRuns");
    await agent.judged("outage Submitted", "outage Failed", "refused Failed");
  });
});

it("announces a drift once, by the scheduler's alarm, and then sleeps until tomorrow", async () => {
  const key = await publishedKey();
  const week = (daysAgo, mean) =>
    Array.from({ length: 30 }, (_, n) => ({
      daysAgo,
      accuracy: mean + (n % 3) * 0.05,
      agentId: "helper",
    }));
  await record(key, [...week(8, 0.8), ...week(1, 0.4)]);
  const sink = {
    name: "alerts",
    kind: "webhook",
    url: modelUrl,
    secret: SECRET,
    events: ["drift.found"],
  };
  await ok("POST", "/v1/sinks", sink);

  const scheduler = env.SCHEDULER.getByName("daily");
  await runInDurableObject(scheduler, (_, { storage }) => storage.kv.put("chores due", 0));
  expect(await runDurableObjectAlarm(scheduler)).toBe(true);
  const state = (_, { storage }) => Promise.all([storage.kv.get("progress"), storage.getAlarm()]);
  await vi.waitFor(async () => {
    const [progress, alarm] = await runInDurableObject(scheduler, state);
    expect([progress, new Date(alarm).toISOString().slice(11)]).toEqual([
      undefined,
      "23:00:00.000Z",
    ]);
  }, 60_000);
  await doChore("announceDrift");
  const { items } = await ok("GET", "/v1/sinks/alerts/deliveries");
  expect(items.map(({ about }) => about)).toEqual([`${key}@1/helper`, `${key}@1`]);
  const sent = await eventually("/v1/sinks/alerts", { counts: { pending: 0, failed: 0 } });
  expect(sent.lastDeliveredAt).not.toBeNull();

  await env.DB.prepare("UPDATE sink_deliveries SET due_at = ? WHERE id = ?")
    .bind(Date.parse(ago(8)), items[0].id)
    .run();
  await doChore("pruneTraffic");
  expect((await ok("GET", "/v1/sinks/alerts/deliveries")).items).toMatchObject([
    { id: items[1].id },
  ]);
});
