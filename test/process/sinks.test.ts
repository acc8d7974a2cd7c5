import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { runCli } from "../support/cli.ts";
import { OTHER_SECRET, SECRET } from "../support/platforms.ts";
import { startReceiver } from "../support/receiver.ts";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";

let server: Awaited<ReturnType<typeof startServer>>;
let model: Awaited<ReturnType<typeof startScriptedModel>>;
beforeAll(async () => {
  model = await startScriptedModel();
  model.script("judge", [
    { when: "outage", status: 401, body: {} },
    { when: "overrated", ...verdict({ facts: 20 }) },
    { when: "half-answered", ...verdict({ accuracy: "Good" }) },
    verdict({ accuracy: "Good", tone: "Fair" }, "Right, if curt."),
  ]);
  server = await startServer({ env: { OPENAI_BASE_URL: model.url, ASSAY_MODEL: "judge" } });
});
afterAll(() => Promise.all([server.stop(), model.close()]));

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const get = async (path) => (await server.api("GET", path)).body;
const post = async (path, body?, headers?) => (await server.api("POST", path, body, headers)).body;

/** A sink that hears of one rubric of its own, so that the tests can run together. */
async function makeSink(context, fields = {}, rubric = modelRubric()) {
  const receiver = await startReceiver();
  context.onTestFinished(receiver.close);
  await post("/v1/rubrics", rubric);
  await post(`/v1/rubrics/${rubric.key}/publish`);
  const name = `sink-${crypto.randomUUID()}`;
  const request = {
    name,
    kind: "webhook",
    secret: SECRET,
    url: receiver.url,
    rubrics: [rubric.key],
  };
  expect(await post("/v1/sinks", { ...request, ...fields })).toMatchObject({ name });
  const path = `/v1/sinks/${name}`;
  return {
    ...{ name, path, receiver, rubric },
    judge: (output, more = {}, headers?) =>
      post("/v1/evaluations", { rubric: rubric.key, subject: { output }, ...more }, headers),
    shows: (expected) => until(async () => expect(await get(path)).toMatchObject(expected)),
    /** Waits for exactly this many deliveries, all sent. */
    delivered: (count) =>
      until(async () => {
        const { items } = await get(`${path}/deliveries`);
        expect(items.map(({ status }) => status)).toEqual(Array(count).fill("Delivered"));
      }),
  };
}

describe.concurrent("a webhook sink", () => {
  it("signs verdicts, failures and finished batches, and not experiments or self-checks", async (context) => {
    const sink = await makeSink(context);
    const items = [{ subject: { output: "An item." } }];
    await sink.judge("A trial.", { purpose: "Experiment" });
    await sink.judge("A draft.", { purpose: "SelfCheck" }, { Prefer: "respond-async" });
    await post("/v1/batches", { rubric: sink.rubric.key, items, purpose: "Experiment" });
    await post("/v1/evaluations", {
      rubric: ruleRubric(),
      subject: { output: "Another rubric's." },
    });
    const submitted = await sink.judge("Naïve ☃");
    const failed = await sink.judge("An outage.", {}, { Prefer: "respond-async" });
    const batch = await post("/v1/batches", { rubric: sink.rubric.key, items });
    await sink.delivered(4);
    const messages = sink.receiver.requests.map(({ body, headers }) =>
      new Webhook(SECRET).verify(body, headers),
    );
    const about = (id) => messages.find(({ data }) => data.id === id);
    expect(about(submitted.id)).toEqual({
      type: "evaluation.submitted",
      timestamp: expect.any(String),
      data: submitted,
    });
    expect(about(failed.id)).toMatchObject({ type: "evaluation.failed", data: { score: null } });
    expect(about(batch.id)).toMatchObject({ type: "batch.done", data: { submitted: 1 } });
  });

  it("tells of a clamped verdict as no pass, for which the command line exits 3", async (context) => {
    const criteria = [{ key: "facts", name: "Facts", scale: "five" }];
    const scales = { five: { type: "numeric", min: 0, max: 5 } };
    const rubric = modelRubric({ scales, criteria, settings: { onBadAnswer: "lenient" } });
    const sink = await makeSink(context, {}, rubric);
    const ran = await runCli(["evaluate", "--rubric", rubric.key, "--output", "overrated"], {
      server,
    });
    expect([ran.code, ran.stdout]).toEqual([3, expect.stringMatching(/^Could not judge/)]);
    await sink.delivered(1);
    expect(sink.receiver.bodies()).toMatchObject([{ data: { passed: false, unjudged: true } }]);
  });

  it("tries again under the same id, shows its error, and follows no redirect", async (context) => {
    const sink = await makeSink(context);
    sink.receiver.answer = () => ({ status: 307, headers: { location: "/elsewhere" } });
    await sink.judge("A reply.");
    await sink.shows({
      counts: { pending: 1 },
      lastError: { message: expect.stringContaining("307") },
    });
    await post(`${sink.path}/rotate`, { secret: OTHER_SECRET });
    await until(() => expect(sink.receiver.requests.length).toBeGreaterThan(1));
    sink.receiver.answer = () => ({});
    await post(`${sink.path}/retry`);
    await sink.delivered(1);
    const { requests } = sink.receiver;
    expect(new Set(requests.map(({ path, headers }) => path + headers["webhook-id"])).size).toBe(1);
    const { body, headers } = requests.at(-1);
    for (const secret of [SECRET, OTHER_SECRET]) new Webhook(secret).verify(body, headers);
  });

  it("holds up no other sink while it hangs", async (context) => {
    const dead = await makeSink(context);
    dead.receiver.answer = () => new Promise(() => {});
    const live = await makeSink(context, {}, dead.rubric);
    for (let count = 0; count < 8; count++) await dead.judge(`Reply ${count}.`);
    await live.delivered(8);
    expect((await get(dead.path)).counts.pending).toBe(8);
    expect((await server.api("DELETE", dead.path)).status).toBe(200);
  });

  it("is disabled by a 410, and goes on when enabled", async (context) => {
    const sink = await makeSink(context);
    sink.receiver.answer = () => ({ status: 410 });
    await sink.judge("Kept.");
    await sink.shows({ enabled: false });
    await sink.judge("Not queued.");
    sink.receiver.answer = () => ({});
    expect((await runCli(["sinks", "update", sink.name, "--enabled"], { server })).code).toBe(0);
    await sink.delivered(1);
  });
});

describe.concurrent("scores", () => {
  it("go to Langfuse, but never for what was not judged or has no trace", async (context) => {
    const fields = { kind: "langfuse", publicKey: "pk", secret: "sk", perCriterion: true };
    const sink = await makeSink(context, fields);
    const metadata = { traceId: "t1", spanId: "s1", environment: "Staging" };
    await sink.judge("An outage.", { metadata });
    const lenient = { metadata, settings: { onBadAnswer: "lenient" } };
    expect(await sink.judge("half-answered", lenient)).toMatchObject({
      status: "Submitted",
      unjudged: true,
    });
    const moved = await server.api("PATCH", sink.path, { url: `${sink.receiver.url}/other` });
    expect(moved.body.error.problems).toMatchObject([{ path: "secret" }]);
    await sink.judge("No trace.");
    await sink.judge("A reply.", { metadata });
    await sink.delivered(1);
    const { key } = sink.rubric;
    expect(sink.receiver.bodies()).toMatchObject([
      {
        name: key,
        value: 0.75,
        comment: "Right, if curt.",
        traceId: "t1",
        observationId: "s1",
        environment: "staging",
        dataType: "NUMERIC",
        timestamp: (await get(`${sink.path}/deliveries`)).items[0].createdAt,
      },
      { name: `${key}.accuracy`, value: 1 },
      { name: `${key}.tone`, value: 0.5 },
    ]);
    expect(sink.receiver.requests[0]).toMatchObject({
      path: "/api/public/scores",
      headers: { authorization: `Basic ${btoa("pk:sk")}` },
    });
  });

  it("all reach a receiver that takes 30 at a time, once each", async (context) => {
    const fields = { kind: "langfuse", publicKey: "pk", secret: "sk", perCriterion: true };
    const sink = await makeSink(context, fields);
    const taken = [];
    let [room, refusals, opensAt] = [30, 0, 0];
    sink.receiver.answer = ({ body }) => {
      if (room === 0 && Date.now() >= opensAt) room = 30;
      if (room === 0) {
        refusals++;
        return { status: 429, headers: { "retry-after": "2" } };
      }
      if (--room === 0) opensAt = Date.now() + 2000;
      taken.push(JSON.parse(body));
      return {};
    };
    const metadata = { traceId: "t", environment: "not allowed!" };
    const items = Array.from({ length: 32 }, (_, n) => ({ subject: { output: `Reply ${n}.` } }));
    await post("/v1/batches", { rubric: sink.rubric.key, items, metadata });
    await sink.delivered(32);
    expect([taken.length, new Set(taken.map(({ id }) => id)).size]).toEqual([96, 96]);
    expect(taken[0]).not.toHaveProperty("environment");
    // Only the five requests in flight can meet each of the three limits.
    expect(refusals).toBeLessThanOrEqual(15);
    const { items: deliveries } = await get(`${sink.path}/deliveries`);
    expect(new Set(deliveries.map(({ attempts }) => attempts))).toEqual(new Set([1]));
  });

  it("wait until a date, new ones too, and go on from the score that failed", async (context) => {
    const sink = await makeSink(context, { kind: "langsmith", secret: "k", perCriterion: true });
    const date = new Date(Date.now() + 3_600_000).toUTCString();
    const answers = [{}, { status: 503, headers: { "retry-after": date } }, {}, { status: 500 }];
    sink.receiver.answer = () => answers.shift() ?? {};
    await sink.judge("A reply.", { metadata: { runId: "r1" } });
    await sink.shows({ lastError: { message: expect.stringContaining("Waiting") } });
    await sink.judge("Another.", { metadata: { runId: "r2" } });
    const { items } = await get(`${sink.path}/deliveries`);
    const waits = items.map(({ nextAttemptAt }) => Date.parse(nextAttemptAt) >= Date.parse(date));
    expect([waits, sink.receiver.requests.length]).toEqual([[true, true], 2]);
    await post(`${sink.path}/retry`);
    await sink.delivered(2);
    // Six scores, and the two refusals.
    expect(sink.receiver.requests).toHaveLength(8);
  });

  it("go back to the LangSmith run that they came from, under one id", async (context) => {
    const sink = await makeSink(context, { kind: "langsmith", secret: "ls-key" });
    sink.receiver.answer = () => ({ status: sink.receiver.requests.length === 1 ? 500 : 409 });
    await post("/v1/sources", {
      name: "runs",
      kind: "langsmith",
      secret: "token",
      rubric: sink.rubric.key,
    });
    await server.api("PATCH", sink.path, { sources: ["runs"] });
    await sink.judge("From no source.", { metadata: { runId: "r0" } });
    const run = { id: "r1", trace_id: "t1", session_id: "p1", outputs: { answer: "Six." } };
    await post("/v1/hooks/runs?secret=token", { runs: [run] });
    await sink.delivered(1);
    const [first, second] = sink.receiver.bodies();
    expect(first).toMatchObject({
      run_id: "r1",
      trace_id: "t1",
      session_id: "p1",
      key: sink.rubric.key,
      score: 0.75,
    });
    expect(second).toEqual(first);
    expect(sink.receiver.requests[0]).toMatchObject({
      path: "/feedback",
      headers: { "x-api-key": "ls-key" },
    });
  });
});

it("is set up and watched from the command line", async () => {
  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const assay = (...args) => runCli(["sinks", ...args], { server });
  const made = await assay("create", "all", "--kind", "webhook", "--url", receiver.url);
  await post("/v1/evaluations", { rubric: ruleRubric(), subject: { output: "please" } });
  await until(async () => expect((await get("/v1/sinks/all")).lastDeliveredAt).not.toBeNull());
  const [{ body, headers }] = receiver.requests;
  new Webhook(/whsec_\S+/.exec(made.stderr)[0]).verify(body, headers);
  expect((await assay("deliveries", "all")).stdout).toMatch(/evaluation\.submitted +Delivered/);
  expect((await assay("list", "--json")).stdout).not.toContain("whsec_");
  const keyless = await assay("create", "scores", "--kind", "langfuse", "--secret", "sk");
  expect([keyless.code, keyless.stderr]).toEqual([2, expect.stringContaining("publicKey")]);
});
