// Each command and page that copies a subject, followed by the erasure of the original.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";
import { until } from "../support/stock.ts";

const rubric = {
  key: "q",
  name: "Quality",
  passThreshold: 0.5,
  scales: { grade: { type: "numeric", min: 0, max: 1 } },
  criteria: [{ key: "ok", name: "Ok", scale: "grade" }],
};
const MARKER = /MK_\w+/g;
let server;

beforeAll(async () => {
  server = await startJudgingServer();
  server.model.script("judge", ({ messages }) => {
    // Examples come first, so the last is the subject's own.
    const seen = JSON.stringify(messages).match(MARKER)?.at(-1) ?? "Nothing";
    return verdict({ ok: { answer: 0, rationale: seen } }, seen);
  });
  server.model.script("pairwise", [{}]);
  await server.api("POST", "/v1/rubrics", rubric);
  expect((await server.api("POST", "/v1/rubrics/q/publish")).status).toBe(200);
});
afterAll(() => server.stop());

async function assay(line, files = {}) {
  const result = await runCli(line.split(" "), { server, cwd: scratchFolder(files) });
  expect(result.code, result.stderr).toBeLessThan(2);
  return result.stdout;
}

const get = async (path) => (await server.api("GET", path)).body;
const judge = async (subjectId, subject, subjectType = "content") =>
  (await server.api("POST", "/v1/evaluations", { rubric: "q", subjectType, subjectId, subject }))
    .body;

/** The markers with this start that an export holds, in its rows or its objects. */
async function left(start) {
  const file = join(scratchFolder({}), "all.jsonl");
  await until(async () => (await runCli(["export", "--force", file], { server })).code === 0);
  const lines = readFileSync(file, "utf8").trim().split("\n");
  const objects = lines.flatMap((line) => JSON.parse(line).objects ?? []);
  const text = [...lines, ...objects.map(({ base64 }) => atob(base64))].join("\n");
  return [...new Set(text.match(MARKER))].filter((one) => one.startsWith(start)).sort();
}

it("reaches labels with no id or other content, alignments and taught examples", async () => {
  const ids = Array.from({ length: 8 }, (_, n) => `c${n}`);
  const rows = ids.map((id) => `${id},Hi,MK_align_${id}`);
  await assay("batch r.csv -r q", { "r.csv": ["id,input,output", ...rows].join("\n") });
  const labels = [...ids.map((id) => `,Hi,MK_align_${id},kim,1`), "c0,Hi,MK_align_edited,kim,0"];
  const sheet = ["id,input,output,reviewer,ok", ...labels].join("\n");
  await assay("labels import l.csv -r q", { "l.csv": sheet });
  expect((await get("/v1/subjects/content/c0")).data.output).toBe("MK_align_c0");
  await assay("align -r q --teach taught");
  const [{ subjectDigest }] = (await get("/v1/prompts/judge/taught")).examples;
  const taught = (await get(`/v1/subjects/content/${subjectDigest}`)).data.output.slice(-2);
  const period = "from=2020-01-01&to=2999-01-01";
  const figures = () =>
    Promise.all([`stats?${period}`, "calibration"].map((path) => get(`/v1/rubrics/q/${path}`)));
  const before = await figures();

  const erased = new Set(["c0", taught]);
  for (const id of erased) await assay(`subject erase content ${id}`);
  await until(async () => (await get("/v1/erasures")).items.every((one) => one.finishedAt));
  expect(await left("MK_align")).toEqual(
    ids.filter((id) => !erased.has(id)).map((id) => `MK_align_${id}`),
  );
  expect((await server.api("GET", `/v1/subjects/content/${subjectDigest}`)).status).toBe(404);
  expect(await figures()).toEqual(before);
});

it("keeps an alignment's later candidates from a subject that was erased meanwhile", async () => {
  const sheet = "id,output,reviewer,ok\nmid,MK_meanwhile,kim,1\nrest,Other,kim,0";
  await assay("labels import l.csv -r q", { "l.csv": sheet });
  let erasing;
  server.model.script("first", ({ messages }) => {
    erasing ??= server.api("DELETE", "/v1/subjects/content/mid");
    const delayMs = JSON.stringify(messages).includes("Other") ? 2000 : 0;
    return { ...verdict({ ok: 1 }), delayMs };
  });
  server.model.script("second", [verdict({ ok: 1 })]);
  await assay("align -r q --model first --model second");
  await erasing;
  await until(async () => (await left("MK_meanwhile")).length === 0);
});

it("reaches a trial in the editor", async () => {
  const { id } = await judge("tried", { output: "MK_trial" }, "ticket");
  const post = (path, form, Cookie = "") =>
    fetch(server.url + path, {
      method: "POST",
      redirect: "manual",
      headers: { Cookie, Origin: server.url, "Sec-Fetch-Site": "same-origin" },
      body: new URLSearchParams(form),
    });
  const [cookie] = (await post("/sign-in", { key: server.key })).headers.getSetCookie();
  const form = { past: id, mode: "yaml", source: JSON.stringify(rubric) };
  expect((await post("/editor/try", form, cookie.split(";")[0])).status).toBe(200);
  expect(await assay("subject erase ticket tried")).toContain("from 2 evaluations");
  expect(await left("MK_trial")).toEqual([]);
});

it("reaches an audit's row by its id or by its content, with its altered copies", async () => {
  await judge("known", { output: "MK_audit_content. Two." });
  const rows = "id,output\nu1,MK_audit_id. Two.\n,MK_audit_content. Two.\nu2,MK_audit_other. Two.";
  await assay("audit a.csv -r q --json", { "a.csv": rows });
  expect(await assay("subject erase content u1")).toContain("from 5 evaluations");
  expect(await assay("subject erase content known")).toContain("from 6 evaluations");
  expect(await left("MK_audit")).toEqual(["MK_audit_other"]);
});

it("reaches the comparisons of two runs, and of a file's row", async () => {
  const cases = ["t1", "t2"].map((name) => ({ name, input: `MK_pair_${name}`, output: "Yes" }));
  await assay("test save s.json", { "s.json": JSON.stringify({ name: "s", rubric: "q", cases }) });
  const run = async () => {
    const { id } = (await server.api("POST", "/v1/runs", { suite: "s" })).body;
    await until(async () => (await get(`/v1/runs/${id}`)).status === "Done");
    return id;
  };
  await assay(`compare ${await run()} ${await run()} --model pairwise`);
  await assay("compare p.csv -r q --model pairwise", { "p.csv": "id,a,b\np1,MK_pair_row,No" });
  expect(await assay("subject erase stored-test t1")).toContain("Removed 1 comparison made");
  expect(await assay("subject erase content p1")).toContain("Removed 1 comparison made");
  expect(await left("MK_pair")).toEqual(["MK_pair_t2"]);
});

it("reaches the stored tests that were made from an evaluation, and their runs", async () => {
  const { id } = await judge("failed", { input: "Hi", output: "MK_test" });
  await assay(`test add --from-evaluation ${id} --name regression --reference Hello`);
  const { name } = JSON.parse(await assay(`test add --from-evaluation ${id} --json`));
  const run = (await server.api("POST", "/v1/runs", { test: name })).body;
  await until(async () => (await get(`/v1/runs/${run.id}`)).status === "Done");
  await server.api("DELETE", `/v1/tests/${name}`);
  const said = await assay("subject erase content failed");
  expect(said).toContain("Erased 2 stored tests made from it.");
  expect(said).not.toContain("Kept");
  expect(await left("MK_test")).toEqual([]);
});

it("says how many payloads another subject holds", async () => {
  for (const id of ["ann", "bob"]) await judge(id, { output: "MK_canned" });
  expect(await assay("subject erase content ann")).toContain("Kept 1 payload, as another subject");
  expect((await get("/v1/subjects/content/bob")).data.output).toBe("MK_canned");
  expect(await assay("subject erase content bob")).not.toContain("Kept");
  expect(await left("MK_canned")).toEqual([]);
});
