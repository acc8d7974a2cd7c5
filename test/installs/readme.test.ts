import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { afterAll, expect, it } from "vitest";
import { checkout, cleanEnv, scratchFolder, spawnProgram } from "../support/cli.ts";
import { FIRST_START_MS, ONE_THREAD } from "../support/local-model.ts";
import { startScriptedModel } from "../support/scripted-model.ts";

const readme = readFileSync(join(checkout, "README.md"), "utf8");
const [startLocal, byLocalModel, byRules, startWithModel, byModel] = [
  ...readme.matchAll(/```sh\n(.*?)\n```/gs),
].map(([, command]) => command);

const home = scratchFolder();
const env = { ASSAY_HOME: home, ...ONE_THREAD };
const model = await startScriptedModel();
afterAll(model.close);

// The commands run as written, but for the port, the data folder and the model's address.
const run = (command, url = "") => {
  const here = command.replace("http://127.0.0.1:8787", url).replace(".assay/", `${home}/.assay/`);
  return spawnProgram("bash", ["-c", here], { env }).finished;
};

async function whileServing(command, use) {
  const anyPort = command.replace(/npm start( --)?/, "npm start -- --port 0");
  const here = anyPort.replace("https://api.openai.com/v1", model.url);
  const child = spawn("bash", ["-c", here], { cwd: checkout, env: cleanEnv(env), detached: true });
  const closed = once(child, "close");
  const log = text(child.stderr);
  try {
    for await (const line of createInterface(child.stdout)) {
      const url = /ready at (\S+)/.exec(line)?.[1];
      if (url) return await use(url);
    }
    throw new Error(`The server did not start: ${await log}`);
  } finally {
    child.stdout.resume();
    if (!child.stderr.readableEnded) process.kill(-child.pid, "SIGINT");
    await closed;
  }
}

it("takes a newcomer with no key to a real model's verdict", { timeout: FIRST_START_MS }, () =>
  whileServing(startLocal, async () => {
    const { code, stdout, stderr } = await run(byLocalModel);
    // Passed or not is the model's opinion. Either means that it judged.
    expect([0, 1], stdout + stderr).toContain(code);
    expect(stdout).toMatch(/Judged by +LLM, HuggingFaceTB\/SmolLM2-135M-Instruct/);
    expect(stdout, "a criterion's line, then its rationale").toMatch(/^supported .*%.*\n {4}\S/m);
  }),
);

it("stores a verdict by rules with no model, and says what a model needs", () =>
  whileServing("npm start", async (url) => {
    const replies = [];
    for (const line of byRules.split("\n")) replies.push(await run(line));
    expect(replies.map(({ code }) => code)).toEqual([0, 1, 0]);
    expect(replies[1].stdout).toMatch(/no-card-number.*gate failed/);
    expect(replies[2].stdout).toMatch(/support-reply.*GateFailed/);
    expect((await run(byModel, url)).stdout).toContain(
      "OPENAI_BASE_URL, OPENAI_API_KEY and ASSAY_MODEL",
    );
  }));

it("judges with a model, given three variables", () =>
  whileServing(startWithModel, async (url) => {
    const evaluation = JSON.parse((await run(byModel, url)).stdout);
    expect(evaluation).toMatchObject({
      status: "Submitted",
      rubric: { key: "builtin:groundedness" },
    });
    expect((await run("npm run -s assay -- history")).stdout).toContain(evaluation.id);
  }));
