import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { checkout, spawnProgram } from "../support/cli.ts";
import { installPackage } from "../support/installed.ts";
import { FIRST_START_MS, ONE_THREAD, SMALLEST_MODEL } from "../support/local-model.ts";
import { startServer } from "../support/server.ts";

const INSTALL_MS = 600_000;

const consumer = `
import { AssayClient, defineRubric, JudgeParseError, score } from "assay-judge";
import "assay-judge/vitest";
import { expect } from "vitest";

const assay = new AssayClient({ url: "http://127.0.0.1", apiKey: "key" });
const tree = defineRubric({
  name: "Tree",
  scales: { five: { type: "numeric", min: 0, max: 5 } },
  criteria: [{ key: "form", name: "Form", criteria: [{ key: "tone", name: "Tone", scale: "five" }] }],
});
const verdict = await assay.judge("Hello", tree);
const tone: number | null = verdict.byKey.tone.score;
const keys: ("form" | "tone")[] = verdict.criteria.map(({ key }) => key);
// @ts-expect-error: no such criterion
verdict.byKey.tome;
const flat = await assay.judge({ output: "Hi" }, { name: "F", criteria: [{ id: "a", description: "" }] });
flat.byKey.a.score;
// @ts-expect-error: no such criterion
flat.byKey.b;
(await assay.judge("Hi", "by-ref")).byKey.anything;
// @ts-expect-error: no such mode
await assay.judge("Hi", tree, { settings: { mode: "Twice" } });
// @ts-expect-error: a score may be null
const total: number = score(tree, []).score;
declare const error: unknown;
if (error instanceof JudgeParseError) error.evaluation?.id.length;
await expect("Hi").toPassRubric(tree);
`;

describe.each(["pack", "git"])("the package, installed from %s", (source) => {
  let project;
  let server;
  beforeAll(async () => {
    project = await installPackage(source);
    for (const example of ["support-reply", "edge-app"]) {
      cpSync(join(checkout, "examples", example), join(project.folder, example), {
        recursive: true,
      });
    }
    server = await startServer({
      bin: project.bin,
      cwd: project.folder,
      data: join(project.folder, ".assay"),
    });
  }, INSTALL_MS);
  afterAll(() => server?.stop());

  it("serves and evaluates", async () => {
    const args = [
      "evaluate",
      "--rubric",
      "support-reply/rubric.yaml",
      "support-reply/good.json",
      "--json",
    ];
    const { code, stdout } = await project.assay(args);
    expect(code).toBe(0);
    const stored = await server.api("GET", `/v1/evaluations/${JSON.parse(stdout).id}`);
    expect(stored.body).toMatchObject({ status: "Submitted", score: 1 });
  });

  it("runs a real model", { timeout: FIRST_START_MS }, async () => {
    const options = ["--local-model", SMALLEST_MODEL];
    const local = await startServer({ bin: project.bin, options, env: ONE_THREAD });
    onTestFinished(local.stop);
    const { body } = await local.api("POST", "/v1/doctor");
    const check = body.checks.find(({ name }) => name === SMALLEST_MODEL);
    expect(check.status).toMatch(/Ok|Warning/);
  });

  it("runs the example suite, with each exit code under its condition", async () => {
    const file = (name) => join(project.folder, "evals", name);
    const run = async (...more) =>
      (await project.assay(["test", "suite", "evals/suite.yaml", ...more])).code;
    await project.assay(["init"]);
    expect((await project.assay(["init"])).code).toBe(2);
    const [, schema] = /\$schema=(.*)/.exec(readFileSync(file("suite.yaml"), "utf8"));
    expect([schema.includes("node_modules"), existsSync(file(schema))]).toEqual([true, true]);

    expect(await run("--data", "no-server-here")).toBe(0);
    writeFileSync(file("bot.mjs"), "process.stdin.pipe(process.stdout);");
    expect(await run()).toBe(1);
    writeFileSync(file("bot.mjs"), "process.exit(1);");
    expect(await run()).toBe(3);
    writeFileSync(file("cases.csv"), 'name,input\nopen,"When');
    expect(await run()).toBe(2);
  });

  it("gives a program the client and the pure functions", async () => {
    const script = `
      import { AssayClient, calibrate, defineRubric, score } from "assay-judge";
      const rubric = defineRubric({ name: "R", criteria: [{ id: "a", description: "A" }] });
      const assay = new AssayClient(${JSON.stringify({ url: server.url, apiKey: server.key })});
      console.log(
        score(rubric, [{ key: "a", value: 4 }]).score,
        calibrate({ samples: [{ expected: 0.5, actual: 0.75 }] }).bias,
        (await assay.rubrics.get("builtin:groundedness")).version,
      );`;
    writeFileSync(join(project.folder, "use.js"), script);
    const ran = await spawnProgram(process.execPath, ["use.js"], {
      cwd: project.folder,
      env: { FORCE_COLOR: "0" },
    }).finished;
    expect(ran.stdout + ran.stderr).toBe("0.8 0.25 1.0.0\n");
  });

  it("has types that check a consumer, with criterion keys inferred", async () => {
    const { folder } = project;
    symlinkSync(join(checkout, "node_modules/vitest"), join(folder, "node_modules/vitest"));
    writeFileSync(join(folder, "consumer.ts"), consumer);
    const options = [
      "--strict",
      "--noEmit",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--target",
      "es2022",
    ];
    const tsc = [
      join(checkout, "node_modules/typescript/bin/tsc"),
      ...options,
      "consumer.ts",
      "edge-app/index.ts",
    ];
    const checked = await spawnProgram(process.execPath, tsc, { cwd: folder }).finished;
    expect(checked).toMatchObject({ code: 0, stdout: "" });
  });
});
