import { afterAll, expect, it } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

const server = await startJudgingServer();
afterAll(server.stop);

// The usual judge passes every case. The cheap model is surest of the first, and wrong from the 60th.
const caseIn = ({ messages }) => Number(/Case (\d+)/.exec(messages[1].content)[1]);
const usage = { prompt_tokens: 1000, completion_tokens: 0 };
server.model.script("usual", () => ({ usage, ...verdict({ right: 5 }) }));
server.model.script("cheap", (body) => {
  const n = caseIn(body);
  return { usage, ...verdict({ right: { answer: n < 60 ? 4 : 0, confidence: (100 - n) / 100 } }) };
});
server.model.script("cocksure", () => verdict({ right: { answer: 0, confidence: 1 } }));
for (const [id, inputPrice] of Object.entries({ usual: 10, cheap: 1 })) {
  await server.api("POST", "/v1/models", {
    id,
    model: id,
    baseUrl: server.model.url,
    inputPrice,
    outputPrice: 0,
  });
}

const cwd = scratchFolder({
  "right.yaml":
    "name: right\ncriteria: [{id: right, description: It is right.}]\nsettings: {model: usual}",
  "cases.csv": ["output", ...Array.from({ length: 100 }, (_, n) => `Case ${n}`)].join("\n"),
});
const assay = (line) => runCli(line.split(" "), { server, cwd });
await assay("rubric publish right.yaml");

it("says that there are too few subjects before it pays for any", async () => {
  const { code, stdout } = await assay("align -r right --cascade cheap");
  expect([code, server.model.requests("cheap")]).toEqual([1, []]);
  expect(stdout).toContain("Too few subjects: there are 0, and it takes 45");
});

it("fits a cutoff on the rubric's traffic, which then saves what it said", async () => {
  await assay("batch cases.csv -r right");
  const report = JSON.parse((await assay("align -r right --cascade cheap --json")).stdout);
  // One change in 100 is allowed, so the 61st case is the last that is kept.
  expect(report).toMatchObject({
    n: 100,
    minConfidence: 0.4,
    kept: 0.61,
    changed: 0.01,
    callsSaved: 0.5978,
  });
  expect(report.costWithCascade / report.costNow).toBeCloseTo(0.5022);
  expect((await server.api("GET", "/v1/rubrics/right/stats")).body).toMatchObject({
    count: 100,
    passRate: 1,
  });

  const settings = { cascade: { ...report.settings.cascade, auditRate: 0 } };
  const modelFor = async (n) =>
    (
      await server.api("POST", "/v1/evaluations", {
        rubric: "right",
        subject: { output: `Case ${n}` },
        settings,
      })
    ).body.model;
  expect([await modelFor(60), await modelFor(61)]).toEqual(["cheap", "cheap+usual"]);
});

it("prints the saving and the settings, or that there is no cutoff", async () => {
  const { stdout } = await assay("align -r right --cascade cheap --file cases.csv");
  expect(stdout).toMatch(/49\.8% saved.*minConfidence: 0\.4/s);
  const none = await assay("align -r right --cascade cocksure --file cases.csv --subjects 50");
  expect([none.code, none.stdout]).toEqual([1, expect.stringContaining("No cutoff")]);
});

it("stops after five subjects when the first model answers none", async () => {
  server.model.script("mute", () => ({ content: "No idea" }));
  const before = server.model.requests("usual").length;
  const { code, stderr } = await assay("align -r right --cascade mute --file cases.csv");
  expect([code, server.model.requests("usual").length - before]).toEqual([2, 5]);
  expect(stderr).toContain("mute gave no answer that could be kept");
});

it("names the batch in which a subject was lost, though that be one of the first five", async () => {
  server.model.script("stumbling", (body) =>
    caseIn(body) === 0 ? { content: "No idea" } : verdict({ right: { answer: 5, confidence: 1 } }),
  );
  const { stdout } = await assay("align -r right --cascade stumbling --file cases.csv");
  expect(stdout).toContain("stumbling could not judge 1 subject.");
  const exported = await Promise.all(stdout.match(/batch export \S+/g).map(assay));
  expect(exported.map((one) => one.stdout).join()).toContain("cascade_skipped");
});

it("exits 1, with no settings, when the cascade would cost more", async () => {
  server.model.script("dear", () => ({
    usage,
    ...verdict({ right: { answer: 5, confidence: 1 } }),
  }));
  const profile = { model: "dear", baseUrl: server.model.url, inputPrice: 20, outputPrice: 0 };
  await server.api("POST", "/v1/models", { id: "dear", ...profile });
  const { code, stdout } = await assay("align -r right --cascade dear --file cases.csv");
  expect([code, stdout]).toEqual([1, expect.stringContaining("would cost no less")]);
  expect(stdout).not.toContain("minConfidence");
});
