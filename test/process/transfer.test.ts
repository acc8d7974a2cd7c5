import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { SECRET } from "../support/platforms.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { startJudgingServer, startServer } from "../support/server.ts";
import { readStock, stock, until } from "../support/stock.ts";

const folder = scratchFolder();
const [file, again, broken] = ["first", "again", "broken"].map((name) => join(folder, name));
const linesOf = (path) => readFileSync(path, "utf8").trimEnd().split("\n");
let from;
let to;

/** Every row and object of a running server's storage, as an export of it gives them. */
function contentsOf(path) {
  const parts = linesOf(path)
    .slice(1, -1)
    .map((line) => JSON.parse(line));
  const isTransfer = (row) => row.some((value) => /^installation\./.test(value));
  return parts.map((part) => ({ ...part, rows: part.rows?.filter((row) => !isTransfer(row)) }));
}

beforeAll(async () => {
  [from, to] = await Promise.all([startJudgingServer(), startServer()]);
  await stock(from);
  // Its payload and its calls are each larger than a piece.
  const subject = { output: '"'.repeat(1_000_000) + "é".repeat(1_090_000) };
  expect((await from.api("POST", "/v1/evaluations", { rubric: "tone", subject })).status).toBe(201);
  expect((await runCli(["export", file], { server: from })).code).toBe(0);
});
afterAll(() => Promise.all([from?.stop(), to?.stop()]));

describe("export and import", () => {
  it("refuses a file that is cut off or altered, with the cause", async () => {
    const lines = linesOf(file).filter((line) => line.length < 100_000);
    const text = readFileSync(file, "utf8");
    for (const [content, cause] of [
      [lines.slice(0, -1).join("\n"), "its last line is missing"],
      [text.slice(0, 5000), "cut off or damaged: line"],
      [gzipSync(lines.join("\n")).subarray(0, 2000), "cut off or damaged"],
      [text.replace("Curt.", "Kind."), "its checksum does not match"],
      [text.replace('"version":1', '"version":2'), "newer than this Assay"],
    ]) {
      writeFileSync(broken, content);
      const { code, stderr } = await runCli(["import", broken], { server: to });
      expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    }
    expect((await to.api("GET", "/v1/audit-trail")).body.items).toEqual([]);
  });

  it("refuses an installation that has data of its own", async () => {
    const before = await readStock(from);
    const { code, stderr } = await runCli(["import", file], { server: from });
    expect([code, stderr]).toEqual([2, expect.stringContaining("has data of its own")]);
    expect(await readStock(from)).toEqual(before);
  });

  it("resumes an import that was cut off, and loses nothing", async () => {
    const lines = linesOf(file);
    const path = `/v1/imports/${JSON.parse(lines.at(-1)).sha256}`;
    await to.api("PUT", path, lines[0]);
    for (const index of [0, 1, 1, 2])
      await to.api("PUT", `${path}/parts/${index}`, lines[index + 1]);
    const early = await to.api("POST", "/v1/evaluations", {
      rubric: "tone",
      subject: { output: "" },
    });
    expect(early.body.error.code).toBe("import_unfinished");

    const { code, stdout, stderr } = await runCli(["import", file], { server: to });
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/Source app .*secret.*\nSink hook .*secret/);
    expect(lines.join()).not.toContain('"secrets"');
    await runCli(["export", again], { server: to });
    expect(contentsOf(again)).toEqual(contentsOf(file));
    expect(await readStock(to)).toEqual(await readStock(from));
    expect((await runCli(["import", file], { server: to })).stdout).toContain("imported already");
  });

  it("says why an imported sink needs its secret, and has no old one to keep valid", async () => {
    const assay = (line) => runCli(line.split(" "), { server: to });
    expect((await assay("sinks update hook --enabled")).stderr).toContain("lost in an import");
    expect((await assay(`sinks update hook --enabled --secret ${SECRET}`)).code).toBe(0);
    const { stdout } = await assay("sources rotate app --json");
    expect(JSON.parse(stdout).previousSecretUntil).toBeNull();
  });

  it("says what was unfinished, and ends it in the copy", async () => {
    from.model.script("judge", [{ hang: true }]);
    const subject = { output: "Slow" };
    const asked = from.model.requests("judge").length;
    const pending = await from.api(
      "POST",
      "/v1/evaluations",
      { rubric: "tone", subject },
      { Prefer: "respond-async" },
    );
    const batch = await from.api("POST", "/v1/batches", { rubric: "tone", items: [{ subject }] });
    await until(() => from.model.requests("judge").length === asked + 2);
    const packed = join(folder, "busy.jsonl.gz");
    const { stdout } = await runCli(["export", packed], { server: from });
    expect(stdout).toMatch(/1 pending evaluation.*\n.*1 running batch/);

    await to.stop();
    to = await startServer();
    expect((await runCli(["import", packed], { server: to })).code).toBe(0);
    const { body } = await to.api("GET", `/v1/evaluations/${pending.body.id}`);
    expect(body).toMatchObject({ status: "Failed", score: null, error: { code: "left_behind" } });
    expect((await to.api("GET", `/v1/batches/${batch.body.id}`)).body.status).toBe("Cancelled");
  });
});

it("carries an archive, with its index and its share of the totals", async () => {
  const [source, target] = await Promise.all([startJudgingServer(), startServer()]);
  onTestFinished(() => Promise.all([source.stop(), target.stop()]));
  const call = async (server, ...request) => (await server.api(...request)).body;
  const { key: rubric, ...rest } = ruleRubric();
  await call(source, "POST", "/v1/rubrics", { key: rubric, ...rest });
  await call(source, "POST", `/v1/rubrics/${rubric}/publish`);
  const judge = (server, subjectId, output) =>
    call(server, "POST", "/v1/evaluations", {
      rubric,
      subjectId,
      subject: { output },
      metadata: { team: "a", pasted: "One\u2028two\u2029three\u0085" },
    });
  await judge(source, "again", "Yes, please.");
  const archived = await judge(source, "once", "No.");
  await call(source, "PUT", "/v1/retention", { archiveAfterDays: 0 });
  await call(source, "POST", "/v1/retention/run", {});
  await expect.poll(() => call(source, "GET", "/v1/storage")).toMatchObject({ archived: 2 });
  await judge(source, "again", "Yes, please.");
  const paths = ["", "?subjectId=once", `/${archived.id}/subject`]
    .map((path) => `/v1/evaluations${path}`)
    .concat(["", "?metadata.team=a"].map((query) => `/v1/rubrics/${rubric}/stats${query}`));
  const read = (server) => Promise.all(paths.map((path) => call(server, "GET", path)));
  const before = await read(source);
  expect(before[3]).toMatchObject({ count: 2, repeats: 1 });

  const path = join(folder, "archived");
  expect((await runCli(["export", path], { server: source })).code).toBe(0);
  expect((await runCli(["import", path], { server: target })).code).toBe(0);
  expect(await call(target, "GET", "/v1/storage")).toMatchObject({ live: 1, archived: 2 });
  expect(await read(target)).toEqual(before);

  await judge(target, "new", "Please, please.");
  await call(target, "POST", "/v1/retention/run", {});
  await expect
    .poll(() => call(target, "GET", "/v1/storage"))
    .toMatchObject({ live: 0, archived: 4 });
  expect((await read(target)).slice(3)).toMatchObject([
    { count: 3, repeats: 1 },
    { count: 3, repeats: 1 },
  ]);
  expect(await call(target, "DELETE", "/v1/subjects/content/once")).toMatchObject({ erased: 1 });
});
