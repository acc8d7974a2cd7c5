import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, expect, it } from "vitest";
import { checkout, cleanEnv, scratchFolder, spawnProgram } from "../support/cli.ts";
import { startScriptedModel } from "../support/scripted-model.ts";

const readme = readFileSync(join(checkout, "README.md"), "utf8");
const [start, byRules, startWithModel, byModel] = [...readme.matchAll(/```sh\n(.*?)\n```/gs)].map(
  ([, text]) => text,
);

const home = scratchFolder();
const env = { ASSAY_HOME: home };
const model = await startScriptedModel();
afterAll(model.close);

// The commands run as written, but for the port, the data folder and the model's address.
const run = (command, url = "") => {
  const here = command.replace("http://127.0.0.1:8787", url).replace(".assay/", `${home}/.assay/`);
  return spawnProgram("bash", ["-c", here], { env }).finished;
};

async function whileServing(command, use) {
  const here = `${command.replace("https://api.openai.com/v1", model.url)} -- --port 0`;
  const child = spawn("bash", ["-c", here], { cwd: checkout, env: cleanEnv(env), detached: true });
  const closed = once(child, "close");
  child.stderr.resume();
  try {
    for await (const line of createInterface(child.stdout)) {
      const url = /ready at (\S+)/.exec(line)?.[1];
      if (url) return await use(url);
    }
    throw new Error("The server did not start.");
  } finally {
    child.stdout.resume();
    process.kill(-child.pid, "SIGINT");
    await closed;
  }
}

it("takes a newcomer to a stored verdict with no model, and says what a model needs", () =>
  whileServing(start, async (url) => {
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
