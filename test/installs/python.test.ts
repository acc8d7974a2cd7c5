// Python's public tools against the real server: docs/python.md as printed, and schemathesis.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { conformancePlan } from "../support/api-fuzz/conformance-plan.ts";
import { checkout, scratchFolder, spawnProgram } from "../support/cli.ts";
import { INSTALL_MS, onlyThese } from "../support/installing.ts";
import { binOf, describeWithPython, installPython } from "../support/python.ts";
import { startReceiver } from "../support/receiver.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer, startServer } from "../support/server.ts";

const FOLDER = join(checkout, "test/python");
// The page's `pip install` finds the pinned packages, and fetches nothing.
const env = onlyThese({ PATH: `${binOf(FOLDER)}:${process.env.PATH}`, PIP_NO_INDEX: "1" });

const page = readFileSync(join(checkout, "docs/python.md"), "utf8");
const [setUp, ...commands] = [...page.matchAll(/```sh\n(.*?)\n```/gs)].map(([, text]) => text);
const [byHttpx, byPytest, generate, byClient] = commands;
const files = [...page.matchAll(/Save this as `(.+?)`.*?```python\n(.*?)```/gs)];

const answering = (answer) =>
  verdict({ supported: answer, noFabrication: answer, calibrated: answer });
const REFUSAL = { status: 400, body: { error: { message: "No." } } };

describeWithPython("Python", () => {
  beforeAll(() => installPython(FOLDER), INSTALL_MS);

  describe("docs/python.md", () => {
    let server: Awaited<ReturnType<typeof startJudgingServer>>;
    let cwd: string;
    let generated: { code: number; stdout: string; stderr: string };

    // The commands run as printed, but for the server's port.
    function run(command, reply = answering(5)) {
      server.model.script("judge", [reply]);
      const [exports] = setUp.replace(/http:\S+/, server.url).split("\n");
      return spawnProgram("bash", ["--norc", "-ec", `${exports}\n${command}`], { cwd, env })
        .finished;
    }

    beforeAll(async () => {
      server = await startJudgingServer();
      const saved = Object.fromEntries(files.map(([, name, text]) => [name, text]));
      cwd = scratchFolder({ ...saved, ".assay/admin-key": server.key });
      generated = await run(generate);
    });
    afterAll(() => server.stop());

    it("has no block that these tests leave out", async () => {
      expect([commands.length, files.length]).toEqual([4, page.split("```python").length - 1]);
      expect(await run(setUp.split("\n").slice(1).join("\n"))).toMatchObject({ code: 0 });
    });

    it.each([
      ["a pass", answering(5), /^Passed 1/, /^Passed 1/],
      ["a fail", answering(0), /^BelowThreshold 0/, /^BelowThreshold 0/],
      ["an answer off the scale", answering(50), /\nCouldNotJudge: /, /^Could not judge all of it/],
      ["a model's refusal", REFUSAL, /\nCouldNotJudge: /, /^Could not judge: .*\n.* Failed None/],
    ])("tells %s, with httpx and with the client", async (_, reply, plain, typed) => {
      const { stdout, stderr } = await run(byHttpx, reply);
      expect(stdout + stderr).toMatch(plain);
      const client = await run(byClient, reply);
      expect(client).toMatchObject({ code: 0, stdout: expect.stringMatching(typed) });
    });

    it.each([byHttpx, byClient])("shows why `%s` was refused", async (command) => {
      const { code, stderr } = await run(`ASSAY_API_KEY=wrong ${command}`);
      expect([code, stderr]).toEqual([1, expect.stringContaining("key_unknown")]);
    });

    it.each([
      [0, "1 passed", answering(5)],
      [1, "A scripted rationale.", answering(0)],
      [1, "judge.CouldNotJudge: ", REFUSAL],
    ])("has pytest exit with %d and say: %s", async (code, words, reply) => {
      expect(await run(byPytest, reply)).toMatchObject({
        code,
        stdout: expect.stringContaining(words),
      });
    });

    it("generates a client with no warning", () => {
      expect(generated.code, generated.stderr).toBe(0);
      expect(generated.stdout + generated.stderr).not.toMatch(/warning|unable|error/i);
    });

    it("has every operation in that client, and judges, lists and reads errors with it", async () => {
      server.model.script("broken", [REFUSAL]);
      const tests = join(FOLDER, "typed_client.py");
      const { code, stdout } = await run(`python -m pytest -q -p no:cacheprovider "${tests}"`);
      expect(code, stdout).toBe(0);
    });
  });

  // ASSAY_FUZZ_SEED and ASSAY_FUZZ_DEPTH=20 make a longer search.
  const [seed, depth] = ["SEED", "DEPTH"].map((name) =>
    Number(process.env[`ASSAY_FUZZ_${name}`] ?? 1),
  );

  it("gives schemathesis no reply that breaks the description", {
    timeout: depth * 600_000,
  }, async () => {
    const [server, empty, mock] = await Promise.all([
      startJudgingServer(),
      startServer(),
      startReceiver(),
    ]);
    onTestFinished(async () => {
      await Promise.all([server.stop(), empty.stop()]);
      mock.close();
    });
    const plan = await conformancePlan(server, empty, mock.url);
    const stdin = JSON.stringify({ ...plan, seed, valid: 6 * depth, invalid: 3 * depth });
    const script = join(FOLDER, "conformance.py");
    const run = await spawnProgram("python", [script], { cwd: scratchFolder(), env, stdin })
      .finished;
    expect(run.code, run.stderr).toBe(0);
    const { faults, statuses, fixed } = JSON.parse(run.stdout);
    expect(faults).toEqual([]);

    // An operation that only refuses has shown nothing of its reply. Give it a request in the plan.
    const refusing = Object.keys(statuses).filter((name) =>
      Object.keys(statuses[name]).every((status) => Number(status) >= 300),
    );
    expect(refusing).toEqual(["GET /mcp"]);
    expect(fixed.length).toBeLessThan(Object.keys(statuses).length / 5);
  });
});
