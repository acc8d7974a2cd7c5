import { readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { runCli, scratchFolder, spawnCli } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

const cwd = scratchFolder({
  "r.yaml": "name: Polite\ncriteria: [{id: tone, description: Courteous.}]",
  "saved.csv":
    "\ufeffReplies, March\r\n\r\nID;Question;Bot said;Team\r\na;Hi?;Hello;x\r\n;;;\r\nb;Hi?;Scram;y\r\n",
  "bad.jsonl": '{"output": "Hello"}\n{"input": "Hi?"}\n\n{"messages": [{"content": "Hi"}]}\n',
  "torn.jsonl": '{"output": "Hello"}\n{"output": "Hel\n7\n{"output": "a", "Output": "b"}\n',
  "flaky.csv": "output\nHello\nFlaky\n",
  "ten.csv": `output\n${Array.from({ length: 10 }, (_, n) => `Reply ${n}`).join("\n")}`,
});

let server;
const start = (line) => spawnCli(["batch", ...line.split(" ")], { server, cwd });
const batch = (line) => runCli(["batch", ...line.split(" ")], { server, cwd });
const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

beforeAll(async () => {
  server = await startJudgingServer();
  server.model.script("judge", [{ when: "Scram", ...verdict({ tone: 0 }) }, verdict({ tone: 5 })]);
});
afterAll(() => server.stop());

/** Runs until the model has answered four calls and is holding the fifth, then presses Ctrl-C. */
async function interrupted(model) {
  const gate = Promise.withResolvers();
  server.model.script(model, (_, call) => (call < 4 ? undefined : gate.promise));
  const line = `ten.csv -r r.yaml --model ${model} --concurrency 1`;
  const { child, finished } = start(line);
  await expect.poll(() => server.model.requests(model).length, { timeout: 60_000 }).toBe(5);
  child.kill("SIGINT");
  expect(await finished).toMatchObject({ code: 130, stderr: expect.stringContaining("picks up") });
  return { line, release: () => gate.resolve() };
}

describe("assay batch", () => {
  it("judges a spreadsheet's rows, and exports them in order under their ids", async () => {
    const { code, stdout, stderr } = await batch(
      "saved.csv -r r.yaml --column output=bot_said -o out.jsonl",
    );
    expect(code).toBe(1);
    expect(stderr).toContain('"Bot said" as output, "Question" as input');
    expect(stdout).toContain("saved.csv:6: BelowThreshold");
    expect(stdout).toMatch(/Passed +1 of 2/);
    const results = lines(readFileSync(join(cwd, "out.jsonl"), "utf8"));
    expect(results).toMatchObject([
      { subjectId: "a", score: 1, metadata: { Team: "x" } },
      { subjectId: "b", score: 0, metadata: { Team: "y" } },
    ]);
    const csv = await batch(`export ${results[0].batchId} --format csv`);
    expect(csv.stdout.trim().split("\n")).toHaveLength(3);
  });

  it("names bad rows by line before anything is judged, or skips them", async () => {
    const refused = await batch("bad.jsonl -r r.yaml --model strict");
    expect(refused.code).toBe(2);
    expect(refused.stderr).toMatch(/bad.jsonl:2: It has no "output".*\n +bad.jsonl:4: .*role/);
    expect(server.model.requests("strict")).toEqual([]);
    const skipped = await batch("bad.jsonl -r r.yaml --skip-bad-rows --json");
    expect([skipped.code, JSON.parse(skipped.stdout).submitted]).toEqual([0, 1]);
  });

  it("takes a line that is no JSON object for a bad row like any other", async () => {
    const refused = await batch("torn.jsonl -r r.yaml");
    expect(refused.stderr).toMatch(/torn.jsonl:2: Not valid JSON.*\n.*:3: A row.*\n.*:4: .*twice/);
    const skipped = await batch("torn.jsonl -r r.yaml --skip-bad-rows --json");
    expect([skipped.code, JSON.parse(skipped.stdout).submitted]).toEqual([0, 1]);
  });

  it("writes each row's input and output beside its score", async () => {
    await batch("saved.csv -r r.yaml --column output=botsaid -o beside.csv");
    const text = readFileSync(join(cwd, "beside.csv"), "utf8");
    expect(Papa.parse(text, { header: true, skipEmptyLines: true }).data).toMatchObject([
      { subjectId: "a", input: "Hi?", output: "Hello", score: "1" },
      { subjectId: "b", input: "Hi?", output: "Scram", score: "0" },
    ]);
  });

  it("puts them in JSON when asked", async () => {
    await batch("flaky.csv -r r.yaml --subjects last -o asked.json");
    const results = JSON.parse(readFileSync(join(cwd, "asked.json"), "utf8"));
    expect(results).toMatchObject([{ output: "Hello" }, { output: "Flaky" }]);
  });

  it("starts its help with the options that people use, and gives each once", async () => {
    const { stdout } = await batch("--help");
    expect(stdout).toMatch(
      /\nOptions:\n +-r, --rubric .*--dry-run .*--column .*Commands:.* retry /s,
    );
    expect(stdout.match(/Usage:|--model /g)).toEqual(["Usage:", "--model "]);
  });

  it("writes a .json file as one list, in a folder that it makes", async () => {
    await batch("flaky.csv -r r.yaml -o new/folder/out.json");
    const results = JSON.parse(readFileSync(join(cwd, "new/folder/out.json"), "utf8"));
    expect(results).toMatchObject([{ batchIndex: 0 }, { batchIndex: 1 }]);
  });

  it.each(["out.xlsx", ".", "r.yaml/out.csv"])("refuses --out %s before judging", async (out) => {
    const { code, stderr } = await batch(`ten.csv -r r.yaml --model unpaid -o ${out}`);
    expect([code, stderr]).toEqual([2, expect.stringContaining("Cannot write")]);
    expect(server.model.requests("unpaid")).toEqual([]);
  });

  it("leaves the server free to answer while a batch calls no model", async () => {
    const item = { subjectId: null, subject: { output: "Hello" } };
    const request = { rubric: "builtin:answer-quality", evaluator: "Deterministic" };
    const { body } = await server.api("POST", "/v1/batches", {
      ...request,
      items: Array.from({ length: 2000 }, () => item),
    });
    const { body: meanwhile } = await server.api("POST", `/v1/batches/${body.id}/cancel`);
    expect(meanwhile).toMatchObject({ status: "Cancelled", failed: 0 });
    expect(meanwhile.submitted).toBeLessThan(2000);
  });

  it("estimates with no model call", async () => {
    const { stdout } = await batch("ten.csv -r r.yaml --model dry --samples 3 --dry-run --json");
    expect(JSON.parse(stdout)).toMatchObject({ items: 10, calls: 30 });
    expect(server.model.requests("dry")).toEqual([]);
  });

  it("exits 3 for a row that could not be judged, and retries that row alone", async () => {
    const refusal = { when: "Flaky", status: 400, body: {} };
    server.model.script("flaky", [
      refusal,
      { when: "Flaky", ...verdict({ tone: 5 }) },
      verdict({ tone: 5 }),
    ]);
    const first = await batch("flaky.csv -r r.yaml --model flaky");
    expect([first.code, first.stdout]).toEqual([
      3,
      expect.stringContaining("flaky.csv:3: Could not judge"),
    ]);
    const again = await batch(`${/retry \S+/.exec(first.stdout)} --json`);
    expect([again.code, JSON.parse(again.stdout)]).toMatchObject([0, { submitted: 2, failed: 0 }]);
    expect(server.model.requests("flaky")).toHaveLength(3);
  });

  it("picks up after Ctrl-C with no call repeated, and judges anew once it has finished", async () => {
    const { line, release } = await interrupted("resumed");
    release();
    const resumed = await batch(line);
    expect(resumed.stdout).toMatch(/Judged +10 of 10 items/);
    expect(server.model.requests("resumed")).toHaveLength(10);
    await batch(line);
    expect(server.model.requests("resumed")).toHaveLength(20);
  });

  it("picks up the same batch under another --concurrency, and says that it keeps its own", async () => {
    const { line, release } = await interrupted("hurried");
    release();
    const { stderr } = await batch(line.replace("--concurrency 1", "--concurrency 5"));
    expect(stderr).toContain("It keeps its concurrency of 1.");
    expect(server.model.requests("hurried")).toHaveLength(10);
  });

  it("has nothing to pick up after a batch was refused", async () => {
    expect((await batch("ten.csv -r unknown")).code).toBe(2);
    expect((await batch("ten.csv -r unknown")).stderr).not.toContain("Picking up");
  });

  it("shows and cancels a running batch, after which the command starts anew", async () => {
    const { line, release } = await interrupted("cancelled");
    const [{ id }] = JSON.parse((await batch("list --json")).stdout).items;
    expect((await batch(`status ${id}`)).stdout).toContain(`${id}, Running`);
    expect((await batch(`cancel ${id}`)).stdout).toContain(`${id}, Cancelled`);
    release();
    expect((await batch(`status ${id} --wait`)).code).toBe(3);
    expect((await batch(line)).stdout).toMatch(/Judged +10 of 10 items/);
  });
});
