// Opt-in: LLAMA_SERVER names llama.cpp's `llama-server`. It tests the wire, not judging quality.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { scratchFolder } from "../support/cli.ts";
import { modelRubric } from "../support/rubrics.ts";
import { startServer } from "../support/server.ts";
import { writeTinyModel } from "../support/tiny-model.ts";

const { LLAMA_SERVER } = process.env;
const KEY = "llama-test-key";

describe.skipIf(!LLAMA_SERVER)("a real llama.cpp server", () => {
  let llama;
  let baseUrl;
  let server;

  beforeAll(async () => {
    const file = join(scratchFolder(), "tiny.gguf");
    writeTinyModel(file);
    const options = `--host 127.0.0.1 --port 0 --api-key ${KEY} -c 8192 --parallel 1 --threads 1`;
    llama = spawn(LLAMA_SERVER, ["--model", file, ...options.split(" ")]);
    let log = "";
    for (const stream of [llama.stdout, llama.stderr]) {
      stream.on("data", (chunk) => {
        log += chunk;
      });
    }
    const listening = /listening on (http:\S+)/;
    await vi.waitFor(() => expect(listening.test(log), log).toBe(true), { timeout: 30_000 });
    baseUrl = `${listening.exec(log)[1]}/v1`;
    const env = { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: KEY, ASSAY_MODEL: "tiny" };
    server = await startServer({ env });
  });
  afterAll(async () => {
    await server?.stop();
    if (llama.kill()) await once(llama, "exit");
  });

  const evaluate = async (request) => {
    const subject = { input: "When do you open?", output: "At nine." };
    const { body } = await server.api("POST", "/v1/evaluations", { subject, ...request });
    const evaluation = body.evaluation ?? body;
    const calls = await server.api("GET", `/v1/evaluations/${evaluation.id}/calls`);
    return { evaluation, calls: calls.body.items };
  };

  it("passes the doctor's check", async () => {
    const { body } = await server.api("POST", "/v1/doctor");
    expect(body.checks.at(-1)).toMatchObject({ name: "tiny", status: "Ok" });
  });

  it.each([
    ["levels", modelRubric()],
    ["numbers", modelRubric({ scales: { quality: { type: "numeric", min: 0, max: 10 } } })],
  ])("takes the request and a schema of %s, and its reply is read", async (_, rubric) => {
    const { evaluation, calls } = await evaluate({ rubric });
    expect(evaluation).toMatchObject({ status: "Submitted", model: "tiny", warnings: [] });
    expect(calls).toMatchObject([
      { status: 200, request: { response_format: { type: "json_schema" } } },
    ]);
    const { choices, usage } = calls[0].response;
    const { criteria } = JSON.parse(choices[0].message.content);
    expect(evaluation.criteria.map(({ key, level, value }) => [key, level ?? value])).toEqual(
      Object.entries(criteria).map(([key, { answer }]) => [key, answer]),
    );
    expect(evaluation.usage).toMatchObject({
      inputTokens: usage.prompt_tokens,
      outputTokens: usage.completion_tokens,
    });
  });

  it("takes a repair request, and gives no score for an answer that stays off its scale", async () => {
    const request = { rubric: "builtin:groundedness", settings: { onBadAnswer: "fail" } };
    const { evaluation, calls } = await evaluate(request);
    expect(calls.map(({ status }) => status)).toEqual([200, 200]);
    expect(evaluation).toMatchObject({ score: null, error: { code: "judge_parse_error" } });
  });

  it("gives no score for a subject longer than its context", async () => {
    const subject = { output: "word ".repeat(3000) };
    const { evaluation } = await evaluate({ rubric: modelRubric(), subject });
    expect(evaluation).toMatchObject({ score: null, error: { code: "subject_too_large" } });
  });

  it("gives no score without its key", async () => {
    await server.api("POST", "/v1/models", { id: "keyless", model: "tiny", baseUrl });
    const { evaluation } = await evaluate({
      rubric: modelRubric(),
      settings: { model: "keyless" },
    });
    expect(evaluation).toMatchObject({ score: null, error: { code: "model_rejected" } });
  });
});
