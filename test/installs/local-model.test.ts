// `serve --local-model` on the real llama.cpp. It tests the product, not how well a model judges.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { convertToGguf } from "../../src/cli/local/model/convert/convert.ts";
import { runCli, scratchFolder } from "../support/cli.ts";
import { FIRST_START_MS, ONE_THREAD, SMALLEST_MODEL } from "../support/local-model.ts";
import { livingProcesses } from "../support/processes.ts";
import { modelRubric } from "../support/rubrics.ts";
import { startServer } from "../support/server.ts";
import { tinyModel } from "../support/tiny-model.ts";

const serve = (model, env) =>
  startServer({ options: ["--local-model", model], env: { ...ONE_THREAD, ...env } });
const childrenOf = ({ pid }) => livingProcesses().filter(({ parent }) => parent === pid);
const modelProcess = (server) =>
  childrenOf(server).find(({ command }) => command.includes("--alias"));

describe("a real model", { timeout: FIRST_START_MS }, () => {
  let server;
  beforeAll(async () => {
    server = await serve(SMALLEST_MODEL, { ASSAY_MODEL: "hosted", LLAMA_ARG_HOST: "127.0.0.2" });
  }, FIRST_START_MS);
  afterAll(() => server?.stop());

  const evaluate = async (request) => {
    const subject = { input: "When do you open?", output: "At nine." };
    const rubric = modelRubric({ notApplicablePolicy: "NotAllowed" });
    const asked = { rubric, subject, ...request };
    const { body } = await server.api("POST", "/v1/evaluations", asked);
    return body.evaluation ?? body;
  };

  it("judges ahead of any profile, in the reply's schema, and its answers are those stored", async () => {
    const profile = {
      id: "other",
      model: "other",
      baseUrl: `${server.url}/none`,
      capabilities: ["judge"],
    };
    expect((await server.api("POST", "/v1/models", profile)).status).toBe(201);
    const evaluation = await evaluate();
    expect(evaluation).toMatchObject({ status: "Submitted", model: SMALLEST_MODEL });

    const calls = await server.api("GET", `/v1/evaluations/${evaluation.id}/calls`);
    const { request, response } = calls.body.items.at(-1);
    expect(request.response_format.type).toBe("json_schema");
    const { criteria } = JSON.parse(response.choices[0].message.content);
    expect(evaluation.criteria.map(({ key, level }) => [key, level])).toEqual(
      Object.entries(criteria).map(([key, { answer }]) => [key, answer]),
    );
  });

  it("gives no score for a subject longer than its context", async () => {
    const evaluation = await evaluate({ subject: { output: "1 2 ".repeat(3000) } });
    expect(evaluation).toMatchObject({ score: null, error: { code: "subject_too_large" } });
  });

  it("does not answer in another model's name", async () => {
    const { error } = await evaluate({ settings: { model: "hosted" } });
    expect(error.code).toBe("model_not_configured");
  });

  it("listens on 127.0.0.1, for a key that is not among its arguments", async () => {
    const { command } = modelProcess(server);
    const [, port] = /--host 127\.0\.0\.1 --port (\d+)/.exec(command);
    const request = { method: "POST", body: JSON.stringify({ prompt: "Hello" }) };
    expect((await fetch(`http://127.0.0.1:${port}/completion`, request)).status).toBe(401);
    expect(command).not.toMatch(/[0-9a-f]{64}/);
  });
});

describe("the model's process", { timeout: FIRST_START_MS }, () => {
  const folder = scratchFolder(tinyModel("qwen3"));
  const file = join(folder, "tiny.gguf");
  beforeAll(() => convertToGguf(folder, file));

  it.each([
    ["Ctrl-C", (server) => process.kill(-server.pid, "SIGINT"), false],
    ["kill -9 of Assay", (server) => process.kill(server.pid, "SIGKILL"), false],
    ["kill -9 of Assay's group", (server) => process.kill(-server.pid, "SIGKILL"), false],
    ["kill -9 of the model", (server) => process.kill(modelProcess(server).pid, "SIGKILL"), true],
  ])("ends together with Assay after %s", async (_, interrupt, reported) => {
    const server = await serve(file);
    onTestFinished(server.stop);
    expect(modelProcess(server).command).toContain("--alias tiny ");
    const family = [server, ...childrenOf(server)].map(({ pid }) => pid);
    interrupt(server);
    const survivors = () => livingProcesses().filter(({ pid }) => family.includes(pid));
    await expect.poll(survivors, { timeout: 30_000 }).toEqual([]);
    await server.stop();
    expect(server.log().includes("error: llama-server was killed")).toBe(reported);
  });

  it.each([
    ['does not know the architecture "qwerz"', (text) => text.replaceAll("qwen3", "qwerz")],
    ["is cut short", (text) => text.slice(0, -1000)],
    ["is not a GGUF file", () => "<html></html>"],
  ])("exits 3 with the words: %s", async (words, spoil) => {
    const spoiled = join(scratchFolder(), "spoiled.gguf");
    writeFileSync(spoiled, spoil(readFileSync(file, "latin1")), "latin1");
    const { code, stderr } = await runCli(["serve", "--port", "0", "--local-model", spoiled]);
    expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringContaining(words) });
  });
});
