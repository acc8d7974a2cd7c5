import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { startReceiver } from "../support/receiver.ts";
import { modelRubric, ruleRubric, times } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer, startServer } from "../support/server.ts";
import { expectWithinLimits, linksOf, wordsOf } from "../support/slack.ts";

let server: Awaited<ReturnType<typeof startJudgingServer>>;
beforeAll(async () => {
  server = await startJudgingServer();
  server.model.script("judge", [
    { when: "outage", status: 400, body: {} },
    { when: "splendid", ...verdict({ accuracy: "Good", tone: "Good" }) },
    verdict({ accuracy: { answer: "Poor", rationale: "The shop shuts at five." }, tone: "Good" }),
  ]);
});
afterAll(() => server.stop());

const until = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });
const get = async (path) => (await server.api("GET", path)).body;
const post = async (path, body?) => (await server.api("POST", path, body)).body;

/** A channel that hears of one rubric of its own, so that the tests can run together. */
async function makeChannel(context, fields = {}, rubric = modelRubric()) {
  const slack = await startReceiver(() => ({ body: "ok" }));
  context.onTestFinished(slack.close);
  await post("/v1/rubrics", rubric);
  await post(`/v1/rubrics/${rubric.key}/publish`);
  const [name, token] = [`sink-${crypto.randomUUID()}`, crypto.randomUUID()];
  const url = `${slack.url}/services/T0/B0/${token}`;
  const request = { name, kind: "slack", url, rubrics: [rubric.key], ...fields };
  expect(await post("/v1/sinks", request)).toMatchObject({ name });
  const path = `/v1/sinks/${name}`;
  return {
    ...{ name, path, slack, rubric, token, url },
    judge: (output, more = {}) =>
      post("/v1/evaluations", { rubric: rubric.key, subject: { output }, ...more }),
    shows: (expected) => until(async () => expect(await get(path)).toMatchObject(expected)),
    /** The last message, once nothing is left to send. */
    async last() {
      await this.shows({ counts: { pending: 0 } });
      return slack.bodies().at(-1);
    },
  };
}

/** The ids in the API's list for a link to the list's page. */
async function listedAt(link) {
  const { origin, search } = new URL(link);
  expect(origin).toBe(server.url);
  return (await get(`/v1/evaluations${search}&limit=200`)).items.map(({ id }) => id);
}

describe.concurrent("a Slack sink", () => {
  it("says what failed and why, and links to the verdict", async (context) => {
    const channel = await makeChannel(context, { onlyFailing: true });
    await channel.judge("A splendid reply.");
    const { id } = await channel.judge("Until six.", { subjectId: "ticket-7" });
    const message = await channel.last();
    expect(wordsOf(message).split("\n")).toEqual([
      ":x: *Below threshold: 0.50, passes at 0.60*",
      "Reply quality · ticket-7",
      "• Accuracy: Poor. The shop shuts at five.",
      "Open the verdict",
    ]);
    expect(linksOf(message)).toEqual({ "Open the verdict": `${server.url}/evaluations/${id}` });
    expect(channel.slack.requests).toMatchObject([{ path: `/services/T0/B0/${channel.token}` }]);

    await channel.judge("An outage.");
    expect(wordsOf(await channel.last())).toMatch(
      /^\S+ \*Could not judge\*\nReply quality · “An outage.”\n/,
    );
  });

  it("makes a flood one summary, whose links list what it counts", async (context) => {
    const channel = await makeChannel(context, {}, ruleRubric());
    const items = times(150, (n) => ({ subject: { output: n % 3 ? `No ${n}` : `please ${n}` } }));
    const batch = await post("/v1/batches", { rubric: channel.rubric.key, items });
    await until(async () => expect((await get(`/v1/batches/${batch.id}`)).status).toBe("Done"));
    const message = await channel.last();
    expect(channel.slack.requests).toHaveLength(1);
    expectWithinLimits(message);
    expect(wordsOf(message)).toMatch(
      /150 evaluations: 100 did not pass, 50 passed.*A batch has finished/s,
    );
    const links = linksOf(message);
    expect(await listedAt(links["See what did not pass"])).toHaveLength(100);
    expect(await listedAt(links["See all"])).toHaveLength(150);
    expect(links["Open the batch"]).toBe(`${server.url}/batches/${batch.id}`);
  });

  it("waits as a 429 asks, then leaves out what was withdrawn or erased meanwhile", async (context) => {
    const channel = await makeChannel(context);
    channel.slack.answer = () => ({ status: 429, headers: { "retry-after": "3600" } });
    const erased = await channel.judge("Words of a private person.");
    await channel.shows({ lastError: { message: "Slack answered 429. Waiting 3600 s." } });
    const withdrawn = await channel.judge("Another.", { subjectId: "mistake" });
    await post(`/v1/evaluations/${withdrawn.id}/withdraw`);
    await server.api("DELETE", `/v1/subjects/content/${erased.subjectId}`);
    await until(async () =>
      expect((await get(`/v1/evaluations/${erased.id}`)).erasedAt).toBeTruthy(),
    );
    channel.slack.answer = () => ({});
    await post(`${channel.path}/retry`);
    const [before, after] = [channel.slack.bodies()[0], await channel.last()].map(wordsOf);
    expect(before).toMatch(/private person.*shuts at five/s);
    expect(after).toContain("Accuracy: Poor.");
    expect(after).not.toMatch(/private person|shuts at five|mistake/);
    expect(channel.slack.requests).toHaveLength(2);
    expect((await get(`${channel.path}/deliveries`)).items).toMatchObject([
      { status: "Skipped" },
      { status: "Delivered", attempts: 1 },
    ]);
    expect((await get(channel.path)).lastError).toBeNull();
  });

  it("keeps what a revoked webhook refuses for its successor, and is disabled by a 410", async (context) => {
    const channel = await makeChannel(context);
    channel.slack.answer = ({ path }) =>
      path === "/new" ? {} : { status: 404, body: "no_service" };
    await channel.judge("Kept.");
    await channel.shows({
      enabled: true,
      lastError: { message: expect.stringMatching(/404.*no_service.*Make a new/) },
    });
    await server.api("PATCH", channel.path, { url: `${channel.slack.url}/new` });
    expect(wordsOf(await channel.last())).toContain("Kept.");
    channel.slack.answer = () => ({ status: 410, body: "channel_is_archived" });
    await channel.judge("Too late.");
    await channel.shows({ enabled: false, counts: { pending: 1 } });
  });

  it("never shows or stores its address in the clear", async (context) => {
    const channel = await makeChannel(context);
    const { name, path, url, token } = channel;
    channel.slack.answer = (request) => ({ status: 400, body: `Cannot POST ${request.path}` });
    await channel.judge("A reply.");
    await channel.shows({ lastError: { message: "Slack answered 400." } });
    const file = join(scratchFolder(), "export.jsonl");
    const seen = [
      await server.api("PATCH", path, { url, onlyFailing: true }),
      await server.api("PATCH", path, { url: `${url} `.replace("http", "ftp") }),
      await server.api("POST", `${path}/rotate`, { secret: url }),
      await server.api("POST", "/v1/sinks", { name, kind: "slack", url }),
      await server.api("POST", `${path}/test`),
      ...(await Promise.all(
        [path, `${path}/deliveries`, "/v1/sinks", "/v1/audit-trail"].map((one) =>
          server.api("GET", one),
        ),
      )),
    ];
    expect(seen.map(({ status }) => status)).toEqual([200, 400, 400, 409, 200, 200, 200, 200, 200]);
    expect((await runCli(["export", file], { server })).code).toBe(0);
    const stored = readdirSync(server.data, { recursive: true })
      .filter((one) => /\.sqlite(-wal)?$/.test(one))
      .map((one) => readFileSync(join(server.data, one), "latin1"))
      .join("");
    expect(stored).toContain(name);
    for (const text of [JSON.stringify(seen), readFileSync(file, "utf8"), server.log(), stored]) {
      expect(text.includes(token)).toBe(false);
    }
  });

  it("is set up, tried and changed from the command line", async (context) => {
    const slack = await startReceiver();
    context.onTestFinished(slack.close);
    const assay = (line, options = {}) =>
      runCli(["sinks", ...line.split(" ")], { server, ...options });
    const made = await assay("create team --kind slack --url - --events none --alert-above 500", {
      stdin: `${slack.url}/hook\n`,
    });
    expect([made.code, made.stderr]).toEqual([0, ""]);
    expect((await assay("test team")).code).toBe(0);
    expect(linksOf(slack.bodies()[0])).toEqual({
      "Open its settings": `${server.url}/settings/sinks/team`,
    });
    await assay("update team --alert-counting could-not-judge --link-base https://assay.example");
    expect(await get("/v1/sinks/team")).toMatchObject({
      alert: { moreThan: 500, counting: "couldNotJudge" },
      linksTo: "https://assay.example",
    });
    const silent = await assay("update team --unset alert");
    expect([silent.code, silent.stderr]).toEqual([
      2,
      expect.stringContaining("at least one event"),
    ]);
    slack.answer = () => ({ status: 403, body: "action_prohibited" });
    const refused = await assay("test team");
    expect([refused.code, refused.stdout]).toEqual([1, expect.stringContaining("Slack admin")]);
  });
});

it("fires once through a crash, and links to the port that the server has now", async () => {
  const slack = await startReceiver(() => ({ status: 429, headers: { "retry-after": "3600" } }));
  onTestFinished(slack.close);
  const first = await startServer();
  onTestFinished(first.stop);
  const rubric = ruleRubric();
  const judge = (at, output) => at.api("POST", "/v1/evaluations", { rubric, subject: { output } });
  const made = await first.api("POST", "/v1/sinks", {
    name: "team",
    kind: "slack",
    url: slack.url,
  });
  expect([made.status, made.body.url]).toEqual([201, undefined]);
  await first.api("PATCH", "/v1/sinks/team", { events: [], alert: { moreThan: 1 } });
  for (const output of ["One.", "Two."]) await judge(first, output);
  await until(async () =>
    expect((await first.api("GET", "/v1/sinks/team")).body.lastError).toBeTruthy(),
  );
  await first.kill9();

  slack.answer = () => ({});
  const second = await startServer({ data: first.data });
  onTestFinished(second.stop);
  await judge(second, "Three.");
  await second.api("POST", "/v1/sinks/team/retry", {});
  await until(async () => {
    const { items } = (await second.api("GET", "/v1/sinks/team/deliveries")).body;
    expect(items).toMatchObject([{ type: "alert.fired", status: "Delivered" }]);
  });
  const message = slack.bodies().at(-1);
  expect(wordsOf(message)).toMatch(
    /Alert: more than 1 evaluation in an hour.*Reply quality: 2 did not pass/s,
  );
  const { origin, search } = new URL(linksOf(message)["See what did not pass"]);
  expect(origin).toBe(second.url);
  expect((await second.api("GET", `/v1/evaluations${search}`)).body.items).toHaveLength(3);
});
