import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { Target } from "../../src/cli/suites/schema.ts";
import { checkout, runCli, scratchFolder, spawnCli } from "../support/cli.ts";
import { leaf, rubricOf, ruleRubric } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer, startServer } from "../support/server.ts";

let server;
beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

const rubric = { name: "Kind", criteria: [{ id: "kind", description: "Is kind" }] };
const eight = Array.from({ length: 8 }, (_, n) => ({ name: `c${n}`, input: `question ${n}` }));

function project(suite, files = {}) {
  const cwd = scratchFolder({ "s.json": JSON.stringify({ rubric, ...suite }), ...files });
  const assay = (...args) => runCli(args, { server, cwd });
  const run = async (...args) => {
    const { code, stdout, stderr } = await assay("test", "suite", "s.json", "--json", ...args);
    return { code, stderr, ...JSON.parse(stdout) };
  };
  return { cwd, assay, run, read: (path) => readFileSync(join(cwd, path), "utf8") };
}

it("tells a stricter judge from a worse product, against a baseline file", async () => {
  server.model.script("moody", ({ messages }) => {
    const strict = messages[0].content.includes("Be harsh.");
    const rude = JSON.stringify(messages.at(-1)).includes("Go away");
    return verdict({ kind: 5 - 2 * strict - 2 * rude });
  });
  const suite = { cases: eight, target: { command: "cat" }, baseline: "b.json", repeats: 2 };
  const judge = { settings: { model: "moody" }, prompts: { judge: "judge.mustache" } };
  const { cwd, run, read, assay } = project(
    { ...suite, ...judge },
    { "judge.mustache": "Be fair." },
  );
  expect(await run()).toMatchObject({
    code: 2,
    error: { hint: expect.stringContaining("--save-baseline") },
  });
  const first = await run("--save-baseline");
  expect(JSON.parse(read("b.json"))).toMatchObject({
    formatVersion: 1,
    judgings: [{ fingerprint: first.judgings[0].fingerprint, rubric: { name: "Kind" } }],
  });
  expect(await run()).toMatchObject({ code: 0, baseline: { rejudged: 0 }, usage: { calls: 16 } });

  writeFileSync(join(cwd, "judge.mustache"), "Be harsh.");
  expect(await run()).toMatchObject({
    code: 0,
    baseline: { rejudged: 8 },
    comparison: { score: { baseline: 0.6, current: 0.6 } },
  });
  const worse = await run("--target-command", "echo Go away");
  expect(worse).toMatchObject({
    code: 1,
    comparison: { score: { difference: -0.4, verdict: "regression" } },
  });

  const saved = read("b.json");
  expect((await run("--save-baseline", "--target-command", "false")).code).toBe(3);
  expect(read("b.json")).toBe(saved);
  writeFileSync(join(cwd, "b.json"), '{"formatVersion": 2}');
  expect((await run()).error.hint).toBe("Upgrade Assay.");

  server.model.script("referee", ({ messages }) => {
    const shown = messages.at(-1).content;
    const rudeIsLast = shown.lastIndexOf("Go away") > shown.lastIndexOf("question");
    return verdict({ kind: rudeIsLast ? "First" : "Second" });
  });
  const { stdout } = await assay("compare", first.id, worse.id, "--model", "referee", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ n: 8, a: 8, better: "a" });
});

it("keeps users' text as text in every report", async () => {
  const name = '</testcase>"&| **x** [a](http://b) @team #1';
  const rationale = "]]> \u001b[2J\uffff\ud800 <img src=x>\n# Title www.b.c";
  server.model.script("wordy", [verdict({ kind: { answer: 0, rationale } })]);
  const { assay, read } = project({
    cases: [{ name, output: "Hi" }],
    settings: { model: "wordy" },
  });
  const { code, stdout } = await assay(
    "test",
    "suite",
    "s.json",
    "--junit",
    "r/a.xml",
    "--markdown",
    "r/a.md",
  );
  expect([code, stdout.includes(name), stdout.includes("\u001b")]).toEqual([1, true, false]);
  const xml = read("r/a.xml");
  expect(new Set(xml.match(/(?<=<\/?)\w+/g))).toEqual(
    new Set(["testsuites", "testsuite", "testcase", "failure"]),
  );
  expect(xml).toContain('name="&#60;/testcase&#62;&#34;&#38;| **x**');
  expect(xml).not.toMatch(/\]\]>|\uffff|(?!\n)\p{Cc}/u);
  expect(read("r/a.md")).toContain("Title");
  expect(read("r/a.md")).not.toMatch(/<|\*\*x|\[a]|:\/\/|@team|[^&]#1|www\.|^# /m);
});

it("turns an evaluation into a case, in a file or stored", async () => {
  const subject = { input: "Refund?", output: "Never." };
  const { body } = await server.api("POST", "/v1/evaluations", {
    rubric: "builtin:answer-quality",
    subject,
  });
  const { assay, read } = project({}, { "s.yaml": "# Ours.\ntarget: {command: cat}\n" });
  const add = (...args) =>
    assay("test", "add", "--from-evaluation", body.id, "--name", "seen", ...args);
  await add("s.yaml", "--critical");
  expect(read("s.yaml")).toContain("# Ours.");
  expect(parse(read("s.yaml")).cases).toMatchObject([
    { name: "seen", input: "Refund?", critical: true, rubric: "builtin:answer-quality" },
  ]);
  expect((await add("s.yaml")).code).toBe(2);

  await add();
  const { stdout } = await assay(
    "test",
    "run",
    "seen",
    "--target-command",
    "echo Gladly.",
    "--json",
  );
  const [{ evaluationId }] = JSON.parse(stdout).results[0].verdicts;
  const judged = await server.api("GET", `/v1/evaluations/${evaluationId}/subject`);
  expect(judged.body.data).toEqual({ input: "Refund?", output: "Gladly." });

  const toSuite = () => assay("test", "add", "regressions", "--from-evaluation", body.id);
  expect((await toSuite()).stdout).toContain("to the new suite regressions.");
  expect(await toSuite()).toMatchObject({ code: 0, stdout: expect.stringContaining("already") });
});

it("cancels a run that is interrupted before its outputs are in", async () => {
  const { cwd } = project({
    name: "slow",
    cases: eight,
    target: { command: "touch begun; sleep 60" },
  });
  const { child, finished } = spawnCli(["test", "suite", "s.json"], { server, cwd });
  await vi.waitUntil(() => existsSync(join(cwd, "begun")), { timeout: 60_000 });
  child.kill("SIGINT");
  expect((await finished).code).toBe(130);
  const { body } = await server.api("GET", "/v1/runs?name=slow");
  expect(body.items).toMatchObject([{ status: "Cancelled", result: null }]);
});

it("ends a run whose command is killed outright", async () => {
  // The target lives until its command is gone.
  const command = "touch begun; while kill -0 $PPID; do sleep 0.2; done";
  const { cwd, assay } = project({ name: "killed", cases: eight, target: { command } });
  const { child, finished } = spawnCli(["test", "suite", "s.json"], { server, cwd });
  await vi.waitUntil(() => existsSync(join(cwd, "begun")), { timeout: 60_000 });
  child.kill("SIGKILL");
  await finished;
  const [{ id, status }] = (await server.api("GET", "/v1/runs?name=killed")).body.items;
  expect(status).toBe("Running");

  // Two minutes pass, which is more than the command asked for and less than the default.
  const file = readdirSync(server.data, { recursive: true }).find((path) =>
    /D1Database.*[0-9a-f]{64}\.sqlite$/.test(path),
  );
  const database = new DatabaseSync(join(server.data, file), { timeout: 10_000 });
  database.exec(
    "UPDATE batches SET awaited_until = strftime('%FT%TZ', awaited_until, '-2 minutes')",
  );
  database.close();
  expect(await assay("test", "show", id)).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("Cancelled, as its outputs stopped coming"),
  });
});

it("prints no rationale or name as a command to CI", async () => {
  const rationale = "Rude.\n::error::one\r\n  ::warning::two ##[error]three";
  server.model.script("bossy", [verdict({ kind: { answer: 0, rationale } })]);
  const cases = [{ name: "::notice::a", input: "Hi", output: "No" }];
  const { assay, run } = project({ cases, settings: { model: "bossy" } });
  const { id, judgings, results } = await run();
  expect(results[0].reasons[0]).toContain("##[error]three");
  for (const args of [
    ["test", "show", id],
    ["test", "show", id, "--json"],
    ["history", results[0].verdicts[0].evaluationId],
    ["batch", "export", judgings[0].batchId],
    ["batch", "export", judgings[0].batchId, "--format", "csv"],
  ]) {
    const { stdout, stderr } = await assay(...args);
    expect(stdout, args.join(" ")).toContain("three");
    expect(stdout + stderr, args.join(" ")).not.toMatch(/^\s*::|##\[/m);
  }
});

it("finishes a run after the server is killed", async () => {
  const env = { OPENAI_BASE_URL: server.model.url };
  const first = await startServer({ env });
  server.model.script("cut-off", [{ hang: true }]);
  const definition = { name: "s", rubric, cases: eight.map((one) => ({ ...one, output: "Hi" })) };
  const { body } = await first.api("POST", "/v1/runs", {
    definition,
    settings: { model: "cut-off" },
  });
  await first.kill9();
  server.model.script("cut-off", [verdict({ kind: 5 })]);
  const second = await startServer({ env, data: first.data });
  const shown = await runCli(["test", "show", body.id, "--json"], { server: second });
  await second.stop();
  expect(JSON.parse(shown.stdout)).toMatchObject({ submitted: 8, result: { outcome: "Passed" } });
});

it("runs the examples of docs/testing.md", async () => {
  // Full marks, whichever rubric it is asked about.
  server.model.script("judge", ({ response_format: format }) => {
    const asked = Object.entries(format.json_schema.schema.properties.criteria.properties);
    const best = ([key, criterion]) => [
      key,
      JSON.stringify(criterion).includes("Not met") ? "Met" : 5,
    ];
    return verdict(Object.fromEntries(asked.map(best)));
  });
  const page = readFileSync(join(checkout, "docs/testing.md"), "utf8");
  const cwd = scratchFolder();
  for (const [, language, text] of page.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    const path = /^# (\S+)/.exec(text)?.[1];
    if (path) writeFileSync(join(cwd, path), text);
    else if (language === "yaml") Target.parse(parse(text).target);
    for (const line of language === "sh" ? text.trim().split("\n") : []) {
      const { code, stdout, stderr } = await runCli(line.split(" ").slice(1), { server, cwd });
      expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
    }
  }
  expect(readFileSync(join(cwd, "reports/assay.md"), "utf8")).toContain("Against the baseline");
});

it("takes a file's answers as the right ones when a target gives the outputs", async () => {
  const rule = { path: "output", operator: "equals", values: [{ path: "reference" }] };
  const same = leaf("same", { rule: { ...rule, levelWhenTrue: 1, levelWhenFalse: 0 } });
  const { run } = project(
    { rubric: { ...rubricOf([same]), evaluator: "Deterministic" }, cases: ["cases.csv"] },
    { "cases.csv": "question,answer\nParis,Paris\nLyon,Nice" },
  );
  const { results } = await run("--target-command", "cat");
  expect(results.map(({ score }) => score)).toEqual([1, 0]);
});

it("says when an added case is a failure that the judge misses", async () => {
  const rubric = "missed";
  await server.api("POST", "/v1/rubrics", ruleRubric({ key: rubric }));
  await server.api("POST", `/v1/rubrics/${rubric}/publish`, {});
  const subject = { output: "Go away, please" };
  const { body } = await server.api("POST", "/v1/evaluations", { rubric, subject });
  const answers = [{ key: "polite", level: "Poor" }];
  await server.api("POST", "/v1/reviews", { rubric, subject, reviewer: "Ann", answers });
  const { assay } = project({}, { "s.yaml": "name: Missed\n" });
  for (const suite of ["s.yaml", "missed"]) {
    const { stderr } = await assay("test", "add", suite, "--from-evaluation", body.id);
    expect(stderr.replace(/\s+/g, " ")).toContain("until this case fails on its recorded output");
  }
});
