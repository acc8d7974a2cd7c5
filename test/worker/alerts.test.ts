import { env } from "cloudflare:workers";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { checkAlert } from "../../src/actions/sinks/alert.ts";
import { queueDriftEvent, requireSink } from "../../src/store/sinks.ts";
import { SECRET } from "../support/platforms.ts";
import { modelRubric, ruleRubric, times } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { expectWithinLimits, linksOf, wordsOf } from "../support/slack.ts";
import { api, context, eventually, modelUrl, ok, publish, scripted } from "../support/worker.ts";

const RECEIVER = `${modelUrl}/receiver/`;
let sent;
let status;
let made;
beforeEach(() => {
  [sent, status, made] = [[], 200, []];
  const real = globalThis.fetch;
  vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
    if (!String(url).startsWith(RECEIVER)) return real(url, init);
    if (status === 200)
      sent.push({ to: String(url).slice(RECEIVER.length), ...JSON.parse(init.body) });
    return new Response(null, { status });
  });
});
afterEach(async () => {
  for (const path of made) await ok("DELETE", path);
  vi.restoreAllMocks();
});

async function makeSink(fields) {
  const name = `sink-${crypto.randomUUID()}`;
  const secret = fields.kind === "slack" ? undefined : SECRET;
  const request = { name, kind: "webhook", secret, url: RECEIVER + name, ...fields };
  const { id } = await ok("POST", "/v1/sinks", request);
  const path = `/v1/sinks/${name}`;
  made.push(path);
  const queued = async () => (await ok("GET", `${path}/deliveries`)).items.reverse();
  return {
    ...{ path, queued },
    /** Checks the alert now, as its courier also does, and gives the types queued so far. */
    async check() {
      await checkAlert(context(), await requireSink(context(), name));
      return (await queued()).map(({ type }) => type);
    },
    age: (minutes) =>
      env.DB.prepare("UPDATE alert_marks SET at = at - ? WHERE sink_id = ?")
        .bind(minutes * 60_000, id)
        .run(),
    async messages() {
      await eventually(path, { counts: { pending: 0 } });
      return sent.filter(({ to }) => to.startsWith(name));
    },
  };
}

const judge = async (rubric, output, more = {}) => {
  const { body } = await api("POST", "/v1/evaluations", { rubric, subject: { output }, ...more });
  return body.evaluation ?? body;
};

/** Fails what is not "splendid", and cannot judge an "outage". */
async function modelled() {
  const model = await scripted(
    { when: "outage", status: 400, body: {} },
    { when: "splendid", ...verdict({ accuracy: "Good", tone: "Good" }) },
    { when: "half", ...verdict({ accuracy: "Good" }) },
    verdict({ accuracy: "Poor", tone: "Poor" }),
  );
  return { model, key: (await publish(modelRubric({ settings: { model: model.name } }))).key };
}

describe("onlyFailing", () => {
  it("lets through failures, failed gates and could-not-judge, and nothing else", async () => {
    const { key } = await modelled();
    const unmarked = ruleRubric({ passThreshold: undefined });
    const gated = ruleRubric({ passThreshold: undefined });
    gated.criteria[0].gate = { minimum: 1 };
    const sink = await makeSink({ onlyFailing: true });
    const scores = await makeSink({ kind: "langfuse", publicKey: "pk", onlyFailing: true });
    const metadata = { traceId: "t" };
    await judge(key, "splendid", { metadata });
    await judge(unmarked, "No.", { metadata });
    const wanted = [
      await judge(key, "Wrong.", { metadata }),
      await judge(gated, "No.", { metadata }),
      await judge(key, "outage", { metadata }),
      await judge(key, "half", { metadata, settings: { onBadAnswer: "lenient" } }),
    ];
    expect(wanted).toMatchObject([
      { outcome: "BelowThreshold" },
      { outcome: "GateFailed" },
      { status: "Failed" },
      { unjudged: true },
    ]);
    const ids = wanted.map(({ id }) => id);
    expect((await sink.queued()).map(({ about }) => about)).toEqual(ids);
    expect((await scores.queued()).map(({ about }) => about)).toEqual(ids.slice(0, 2));
  });

  it("lets through a batch only if some item did not pass, and every drift", async () => {
    const { key } = await publish(ruleRubric());
    const sink = await makeSink({ onlyFailing: true, events: ["batch.done", "drift.found"] });
    const run = async (...outputs) => {
      const items = outputs.map((output) => ({ subject: { output } }));
      const { id } = await ok("POST", "/v1/batches", { rubric: key, items });
      return (await eventually(`/v1/batches/${id}`, { status: "Done" })).id;
    };
    await run("please", "please do");
    const [lastFails, firstFails] = [await run("No."), await run("No!", "please")];
    await queueDriftEvent(context(), "drop", key, {});
    expect((await sink.queued()).map(({ about }) => about)).toEqual([
      lastFails,
      firstFails,
      "drop",
    ]);
  });
});

describe("an alert", () => {
  it("fires once past its limit, clears unasked when traffic stops, and can fire again", async () => {
    const { key } = await modelled();
    const sink = await makeSink({ events: [], alert: { moreThan: 2 } });
    const other = await makeSink({});
    for (const output of ["One.", "outage", "splendid"]) await judge(key, output);
    expect(await sink.check()).toEqual([]);
    await judge(key, "Three.");
    const { firingSince } = await eventually(sink.path, { firingSince: expect.any(String) });
    await judge(key, "Four.");
    await sink.age(65);
    expect(await Promise.all([sink.check(), sink.check()])).toEqual(Array(2).fill(["alert.fired"]));
    await sink.age(6);
    await eventually(`${sink.path}/deliveries`, { items: [{ type: "alert.cleared" }, {}] });
    expect(await ok("GET", sink.path)).not.toHaveProperty("firingSince");
    expect(await sink.messages()).toMatchObject([
      {
        type: "alert.fired",
        data: {
          ...{ moreThan: 2, counting: "both", firedAt: firingSince, clearedAt: null },
          ...{ failures: 2, couldNotJudge: 1, rubrics: [{ key, failures: 2, couldNotJudge: 1 }] },
          links: {
            notJudged: expect.stringMatching(/^http:\/\/assay\.test\/evaluations\?.*Failed/),
          },
        },
      },
      { type: "alert.cleared", data: { firedAt: firingSince, failures: 0 } },
    ]);
    for (const output of ["Five.", "Six.", "Seven."]) await judge(key, output);
    expect(await sink.check()).toEqual(["alert.fired", "alert.cleared", "alert.fired"]);
    expect((await other.check()).filter((type) => type.startsWith("alert"))).toEqual([]);
  });

  it("does not count what is more than an hour old", async () => {
    const { key } = await publish(ruleRubric());
    const sink = await makeSink({ events: [], alert: { moreThan: 1 } });
    await judge(key, "One.");
    await sink.age(61);
    await judge(key, "Two.");
    expect(await sink.check()).toEqual([]);
  });

  it("counts traffic alone, each record once, on the sink's rubrics", async () => {
    const { key } = await publish(ruleRubric());
    await judge(key, "Judged before.");
    const sink = await makeSink({ events: [], alert: { moreThan: 0 }, rubrics: [key] });
    for (const purpose of ["Test", "Experiment", "SelfCheck"]) await judge(key, "No.", { purpose });
    await judge(key, "Judged before.");
    await judge(ruleRubric(), "Another rubric's.");
    const labels = [
      {
        subject: { output: "By a person." },
        reviewer: "Ann",
        answers: [{ key: "polite", level: "Poor" }],
      },
    ];
    await ok("POST", "/v1/reviews/import", { rubric: key, labels });
    expect(await sink.check()).toEqual([]);
    await judge(key, "No.", { purpose: "ProductionSampling" });
    expect(await sink.check()).toEqual(["alert.fired"]);
  });

  it("can count either kind alone, and takes a first verdict that follows an outage", async () => {
    const { key, model } = await modelled();
    const alerting = (counting, moreThan = 0) =>
      makeSink({ events: [], alert: { moreThan, counting } });
    const sinks = [
      await alerting("failures"),
      await alerting("couldNotJudge"),
      await alerting("couldNotJudge", 1),
    ];
    const fired = async () =>
      (await Promise.all(sinks.map((sink) => sink.check()))).map((types) => types.length);
    for (const _attempt of [1, 2]) await judge(key, "outage");
    expect(await fired()).toEqual([0, 1, 0]);
    await model.script(verdict({ accuracy: "Poor", tone: "Poor" }));
    await judge(key, "outage");
    expect(await fired()).toEqual([1, 1, 0]);
  });

  it("reaches a channel in order, though the channel was down when it fired", async () => {
    const { key } = await publish(ruleRubric());
    const sink = await makeSink({ kind: "slack", events: [], alert: { moreThan: 0 } });
    status = 500;
    await judge(key, "No.");
    await eventually(sink.path, { lastError: { message: "Slack answered 500." } });
    await sink.age(71);
    await sink.check();
    status = 200;
    const [fired, cleared] = await sink.messages();
    expect(wordsOf(fired)).toContain("Alert: more than 0 evaluations in an hour");
    expect(wordsOf(cleared)).toMatch(/Cleared.*there were none/s);
    const { search } = new URL(linksOf(cleared)["See what did not pass"]);
    expect((await ok("GET", `/v1/evaluations${search}&rubric=${key}`)).items).toHaveLength(1);
  });

  it("starts afresh once it has been removed, and is refused on a sink of scores", async () => {
    const { key } = await publish(ruleRubric());
    const sink = await makeSink({ events: ["drift.found"], alert: { moreThan: 0 } });
    await judge(key, "No.");
    await sink.check();
    expect(await ok("PATCH", sink.path, { alert: null })).not.toHaveProperty("firingSince");
    await ok("PATCH", sink.path, { alert: { moreThan: 0 } });
    expect(await sink.check()).toEqual(["alert.fired"]);
    const request = { name: "s", kind: "langsmith", secret: "k", alert: { moreThan: 1 } };
    expect((await api("POST", "/v1/sinks", request)).body.error.problems).toMatchObject([
      { path: "alert" },
    ]);
  });
});

it("tells a channel of many batches and drifts in one message", async () => {
  const { key } = await publish(ruleRubric());
  const sink = await makeSink({ kind: "slack" });
  await env.DB.prepare("UPDATE sinks SET held_until = ?")
    .bind(Date.now() + 3_600_000)
    .run();
  const report = await ok("GET", `/v1/rubrics/${key}/drift`);
  for (const n of times(5, (index) => index)) {
    await queueDriftEvent(context(), `drop-${n}`, key, { ...report, agentId: `bot-${n}` });
    const { id } = await ok("POST", "/v1/batches", {
      rubric: key,
      items: [{ subject: { output: `No ${n}` } }],
    });
    await eventually(`/v1/batches/${id}`, { status: "Done" });
  }
  await ok("POST", `${sink.path}/retry`, {});
  const [message, ...more] = await sink.messages();
  expect(more).toEqual([]);
  expectWithinLimits(message);
  expect(wordsOf(message)).toMatch(
    /Reply quality · agent bot-0.*2 more drops.*5 evaluations.*2 more batches/s,
  );
  const { pathname, search } = new URL(linksOf(message)["See what changed"]);
  expect(pathname).toBe(`/rubrics/${key}/change`);
  expect(await ok("GET", `/v1/rubrics/${key}/drift${search}`)).toMatchObject({
    agentId: "bot-0",
    current: { from: report.current.from },
  });
});

it("sends a webhook a test message on request, and refuses one for a sink of scores", async () => {
  const [hook, scores] = [
    await makeSink({ enabled: false }),
    await makeSink({ kind: "langsmith" }),
  ];
  expect(await ok("POST", `${hook.path}/test`)).toEqual({ delivered: true, error: null });
  expect(await hook.messages()).toMatchObject([{ type: "sink.test" }]);
  expect((await api("POST", `${scores.path}/test`)).body.error.code).toBe("sink_takes_scores");
});

it("asks for a Slack sink's address again once an import has left it out", async () => {
  const sink = await makeSink({ kind: "slack", enabled: false });
  await env.DB.exec("UPDATE sinks SET secrets = NULL");
  expect((await api("POST", `${sink.path}/test`)).body.error.hint).toContain("--url");
  const refused = await api("PATCH", sink.path, { enabled: true });
  expect(refused.body.error.problems).toMatchObject([{ path: "url" }]);
  await ok("PATCH", sink.path, { enabled: true, url: RECEIVER });
  expect(await ok("POST", `${sink.path}/test`)).toMatchObject({ delivered: true });
});

it("lets a sink be changed after one of its sources has been deleted", async () => {
  await ok("POST", "/v1/sources", { name: "gone", kind: "otlp", rubric: ruleRubric() });
  const sink = await makeSink({ sources: ["gone"] });
  await ok("DELETE", "/v1/sources/gone");
  expect(await ok("PATCH", sink.path, { enabled: false })).toMatchObject({ sources: ["gone"] });
});

it("describes the fields that change a source or a sink, each nullable and with no default", async () => {
  const { paths, components } = await ok("GET", "/openapi.json");
  for (const [noun, field] of [
    ["sources", "sampleRate"],
    ["sinks", "enabled"],
  ]) {
    const { $ref } =
      paths[`/v1/${noun}/{name}`].patch.requestBody.content["application/json"].schema;
    const { properties, required } = components.schemas[$ref.split("/").at(-1)];
    expect([required, properties.name, field in properties]).toEqual([undefined, undefined, true]);
    for (const one of Object.values(properties)) {
      const parts = [one, ...(one.anyOf ?? [])];
      expect(parts.flatMap(({ type }) => type)).toContain("null");
      expect(parts.some((part) => "default" in part)).toBe(false);
    }
  }
});
