import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { runCli } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { describeShared, sharedPath, sharedRows } from "../support/shared.ts";

const levels = ["Poor", "Fair", "Good"].map((label, index) => ({ label, value: index / 2 }));
const DEFAULT_RUBRIC = {
  name: "Support reply",
  passThreshold: 0.6,
  scales: { quality: { type: "levels", levels }, five: { type: "numeric", min: 0, max: 5 } },
  criteria: [
    { key: "accuracy", name: "Accuracy", scale: "quality" },
    { key: "tone", name: "Tone", scale: "five" },
  ],
};

describeShared("recorded judgments, on the real server", () => {
  let model;
  let server;
  beforeAll(async () => {
    model = await startScriptedModel();
    server = await startServer({ env: { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "key" } });
  });
  afterAll(() => Promise.all([server?.stop(), model?.close()]));

  it.each(sharedRows("cases/judge-replies.jsonl"))("reply case $id", async (row) => {
    const { id, rubric = DEFAULT_RUBRIC, subject, expect: wanted } = row;
    model.script(id, row.replies);
    const settings = { ...row.settings, model: id };
    const { status, body } = await server.api("POST", "/v1/evaluations", {
      rubric,
      subject,
      settings,
    });
    const evaluation = body.evaluation ?? body;
    const requests = model.requests(id);

    expect(status).toBe(wanted.status === "Failed" ? 424 : 201);
    expect(evaluation).toMatchObject({ status: wanted.status, score: wanted.score });
    expect(evaluation.error?.code).toBe(wanted.errorCode);
    expect(new Set(evaluation.warnings.map(({ code }) => code))).toEqual(new Set(wanted.warnings));
    expect(requests.length).toBeLessThanOrEqual(wanted.maxCalls);
    expect(evaluation.usage.calls).toBe(requests.length);
    for (const text of wanted.sent ?? [])
      expect(requests[0].body.messages[1].content).toContain(text);
  });

  it("reproduces LLMBar's accuracy and order consistency", async () => {
    const rows = sharedRows("data/llmbar.jsonl");
    model.script("llmbar", ({ messages }) => {
      const shown = messages[1].content.replace(/ #\w{8}\]/g, "]");
      const shows = (input, first, second) =>
        shown.includes(`${input}\n\n[first]\n${first}\n\n[second]\n${second}\n</`);
      const reply =
        rows.find(({ input, a, b }) => shows(input, a, b))?.replies.ab ??
        rows.find(({ input, a, b }) => shows(input, b, a)).replies.ba;
      return verdict({ follows: reply.includes("(a)") ? "First" : "Second" });
    });
    const criteria = [{ id: "follows", description: "Does what the instruction asks." }];
    await server.api("POST", "/v1/rubrics", { id: "llmbar", name: "LLMBar", criteria });
    const args = ["--rubric", "llmbar@draft", "--model", "llmbar", "--json"];
    const { stdout } = await runCli(["compare", sharedPath("data/llmbar.jsonl"), ...args], {
      server,
    });
    const { pairs, failed, flipRate } = JSON.parse(stdout);

    const { llmbar } = JSON.parse(readFileSync(sharedPath("data/reference-stats.json"), "utf8"));
    expect([failed, pairs.length]).toEqual([0, llmbar.all.n]);
    expect(flipRate.value).toBeCloseTo(1 - llmbar.all.orderConsistency, 5);
    for (const [name, reference] of Object.entries(llmbar)) {
      const judged = rows
        .map((row, index) => ({ ...row, ...pairs[index] }))
        .filter(({ subset }) => name === "all" || subset === name);
      const share = (test) => judged.filter(test).length / judged.length;
      expect(share(({ winner, gold }) => winner === gold)).toBeCloseTo(reference.accuracyBoth, 9);
      expect(share(({ consistent }) => consistent)).toBeCloseTo(reference.orderConsistency, 9);
    }
  });
});
