import { env } from "cloudflare:workers";
import Papa from "papaparse";
import { describe, expect, it } from "vitest";
import { UPLOAD_BOUNDS, UPLOAD_BYTES, UPLOAD_LABELS } from "../../src/ui/uploads/limits.ts";
import { meteredStorage } from "../support/metered-storage.ts";
import { modelRubric, ruleRubric, times } from "../support/rubrics.ts";
import { signedIn } from "../support/uploads.ts";
import { workbook } from "../support/workbook.ts";
import { eventually, keyWith, modelUrl, ok, publish, scripted } from "../support/worker.ts";

const JUDGE = "/batches/new";
const purpose = "Evaluation";
const browser = await signedIn();
const { key: rubric } = await publish(ruleRubric());
const preview = (file, fields = {}) =>
  browser.post(`${JUDGE}/preview`, { file, rubric, ...fields });
const batchCount = async () => (await ok("GET", "/v1/batches?limit=200")).items.length;

async function judge(file, fields = {}) {
  const { location } = await browser.confirm(JUDGE, { file, rubric, purpose, ...fields });
  await eventually(`/v1${location}`, { status: "Done" });
  return location;
}

async function subjectsOf(location) {
  const { items } = await ok("GET", `/v1${location}/results`);
  return Promise.all(
    items.map(async ({ id }) => (await ok("GET", `/v1/evaluations/${id}/subject`)).data),
  );
}

describe("a file of outputs", () => {
  const TEXT = "question,response\nCafé?,Oui please\n";
  const ROW = { question: "Café?", response: "Oui please" };
  const SHEET = [Object.keys(ROW), Object.values(ROW)];
  const codes = [...TEXT].map((character) => character.charCodeAt(0));

  it.each([
    ["a.csv", TEXT, {}],
    ["a.tsv", TEXT.replaceAll(",", "\t"), {}],
    ["a.jsonl", JSON.stringify(ROW), {}],
    ["a.json", JSON.stringify([ROW]), {}],
    ["a.xlsx", workbook({ Notes: [["Read me"]], Data: SHEET }), {}],
    ["two.xlsx", workbook({ May: [SHEET[0], ["a", "b"]], June: SHEET }), { sheet: "June" }],
    ["western.csv", new Uint8Array(codes), { encoding: "windows-1252" }],
    ["unicode.txt", new Uint16Array([0xfeff, ...codes]), { encoding: "utf-16" }],
    [
      "nested.jsonl",
      JSON.stringify({ q: "Café?", got: { texts: ["No", "Oui please"] } }),
      { "column.input": "=q", "column.output": "=got.texts.-1" },
    ],
  ])("is judged from %s", async (name, content, fields) => {
    expect(await subjectsOf(await judge([name, content], fields))).toEqual([
      { input: "Café?", output: "Oui please" },
    ]);
  });

  it.each([
    ["a.csv", "q,said\na,b", "Choose one under Output.", 'value="=said"'],
    ["a.csv", "answer,gpt4_response\na,b", '"gpt4_response" under Output', 'value="=answer"'],
    ["a.csv", "inptu,output\na,b", 'use "None" under Input', 'value="=inptu"'],
    ["a.csv", new Uint8Array(codes), "Under Encoding, choose Western", 'value="windows-1252"'],
    ["a.xlsx", workbook({ May: SHEET, June: SHEET }), "Choose one under Sheet.", 'value="June"'],
    ["a.jsonl", '{"input":"a","output":null}', 'Line 1: It has no "output"', "column.output"],
    ["a.csv", "", "a.csv has no rows.", "encoding"],
  ])("names the control that mends %s, and offers it: %#", async (name, content, said, offered) => {
    const { text, html, shown } = await preview([name, content]);
    expect(text).toContain(said);
    expect(text).not.toMatch(/ --\w/);
    expect(html).toContain(offered);
    expect(shown).toBeUndefined();
  });

  it("is previewed with its bad rows and cost, and nothing is stored or asked", async () => {
    const [{ key }, model] = [await publish(modelRubric()), await scripted({})];
    await ok("POST", "/v1/models", {
      id: "priced",
      baseUrl: modelUrl,
      model: model.name,
      inputPrice: 1000,
    });
    const stored = async () => [(await env.PAYLOADS.list()).objects.length, await batchCount()];
    const before = await stored();
    const file = ["a.jsonl", '{"output":"<b>One</b>"}\n{"output":\n{"output":"Two"}'];
    const { text, html } = await preview(file, { rubric: key, model: "priced" });
    const items = ["<b>One</b>", "Two"].map((output) => ({ subject: { output } }));
    const { inputTokens, inputCost } = await ok("POST", "/v1/batches/estimate", {
      rubric: key,
      settings: { model: "priced" },
      items,
    });
    expect(text).toMatch(/1 bad row will be left out\..* Line 2: /);
    const [, tokens, cost] = /Model calls 2 .* Input tokens ([\d,]+) .* Input cost \$([\d.]+)/.exec(
      text,
    );
    expect(Math.abs(Number(tokens.replace(",", "")) / inputTokens - 1)).toBeLessThan(0.1);
    expect(Number(cost) / inputCost).toBeCloseTo(1, 1);
    expect(html).toContain("&lt;b&gt;One");
    expect([await stored(), await model.requests()]).toEqual([before, []]);
    await ok("DELETE", "/v1/models/priced");
  });

  it("says which rows the rubric cannot judge, and offers nothing if that is all of them", async () => {
    const { key } = await publish(ruleRubric({ requires: ["reference"] }));
    const some = await preview(["a.csv", "output,reference\na,b\nc,"], { rubric: key });
    expect(some.text).toMatch(/1 row cannot be judged, and will get no score\. Line 3: /);
    expect((await preview(["a.csv", "output\na"], { rubric: key })).shown).toBeUndefined();
  });

  it("keeps a mapping through a file that cannot be read, and drops one that does not fit", async () => {
    const mapping = { "column.output": "=said" };
    expect((await preview(["a.csv", new Uint8Array(codes)], mapping)).html).toContain(
      'name="column.output" value="=said"',
    );
    expect((await preview(["b.csv", TEXT], mapping)).text).toContain('"response" as output');
  });

  it("keeps the other columns as metadata unless told not to", async () => {
    const kept = async (others) => {
      const location = await judge(["a.csv", "output,team\na,Billing"], { others });
      return (await ok("GET", `/v1${location}/results`)).items[0].metadata;
    };
    expect([await kept(["asked", "on"]), await kept("asked")]).toEqual([{ team: "Billing" }, {}]);
  });

  it("starts one batch for a visit, however often it is confirmed", async () => {
    const before = await batchCount();
    const fields = { file: ["a.csv", TEXT], rubric, purpose, visit: "first" };
    const answers = await Promise.all(times(3, () => browser.confirm(JUDGE, fields)));
    expect(new Set(answers.map(({ location }) => location)).size).toBe(1);
    await browser.confirm(JUDGE, { ...fields, visit: "second" });
    expect(await batchCount()).toBe(before + 2);
  });

  it("is not judged until it is called real or a trial, and then is judged as that", async () => {
    const before = await batchCount();
    const fields = { file: ["a.csv", TEXT], rubric, visit: "undecided" };
    for (const given of [{}, { purpose: "Test" }]) {
      const { status, text } = await browser.confirm(JUDGE, { ...fields, ...given });
      expect([status, text]).toEqual([400, expect.stringContaining("real outputs or a trial")]);
    }
    expect(await batchCount()).toBe(before);
    for (const chosen of ["Experiment", "Evaluation"]) {
      const { location } = await browser.confirm(JUDGE, { ...fields, purpose: chosen });
      expect((await ok("GET", `/v1${location}`)).purpose).toBe(chosen);
    }
  });

  it("starts anew once the visit's batch was cancelled", async () => {
    const [{ key }, model] = [await publish(modelRubric()), await scripted({ delayMs: 500 })];
    const file = ["a.csv", `output\n${times(100, String).join("\n")}`];
    const fields = { file, rubric: key, model: model.name, purpose, visit: "again" };
    const first = await browser.confirm(JUDGE, fields);
    await ok("POST", `/v1${first.location}/cancel`);
    const second = await browser.confirm(JUDGE, fields);
    expect(second.location).not.toBe(first.location);
    expect((await browser.confirm(JUDGE, fields)).location).toBe(second.location);
    await ok("POST", `/v1${second.location}/cancel`);
  });

  it.each([
    { file: ["a.csv", `${TEXT}More,rows`] },
    { "column.input": "none" },
    { evaluator: "Deterministic" },
    { others: "asked" },
  ])("is not judged on the preview of something else: %j", async (change) => {
    const { shown } = await preview(["a.csv", TEXT]);
    const answer = await browser.post(JUDGE, { file: ["a.csv", TEXT], rubric, shown, ...change });
    expect(answer.location).toBeNull();
    expect(answer.text).toContain("Nothing was done yet.");
  });

  it("is refused past each limit", async () => {
    for (const size of [UPLOAD_BYTES + 1, 2 * UPLOAD_BYTES]) {
      const { status, text } = await preview(["a.csv", new Uint8Array(size)]);
      expect([status, text]).toEqual([413, expect.stringContaining("limit of 5 MiB")]);
    }
    const rows = times(UPLOAD_BOUNDS.rows + 1, () => ({ output: "a" }));
    for (const file of [
      ["a.csv", Papa.unparse(rows)],
      ["a.json", JSON.stringify(rows)],
      ["a.jsonl", rows.map((row) => JSON.stringify(row)).join("\n")],
      ["a.xlsx", workbook({ All: [["output"], ...rows.map(Object.values)] })],
    ]) {
      expect((await preview(file)).text).toContain("more than the limit of 5,000 rows");
    }
    const wide = times(100, (at) => (at ? `c${at}` : "output")).join();
    for (const [name, content, limit] of [
      ["a.csv", `${wide}\n`.replace("c1,", "first,") + `${wide}\n`.repeat(2501), "250,000 cells"],
      ["a.json", JSON.stringify([{ output: times(250_000, Number) }]), "250,000 values"],
      ["a.yaml", `- output: ${"a".repeat(UPLOAD_BOUNDS.yamlBytes)}`, "256 KiB of YAML"],
    ]) {
      expect((await preview([name, content])).text).toContain(`more than the limit of ${limit}`);
    }
    const packed = workbook({ All: [["output"], ["a".repeat(UPLOAD_BOUNDS.unpackedBytes)]] });
    expect((await preview(["a.xlsx", packed])).text).toContain("unpacks past the limit of 8 MiB");
  });

  it("is judged by a key that may not read, and by none that may not evaluate", async () => {
    const fields = { file: ["a.csv", TEXT], rubric, purpose };
    const [judging, reading] = [
      await signedIn(await keyWith("evaluate")),
      await signedIn(await keyWith("read")),
    ];
    expect((await judging.confirm(JUDGE, fields)).location).toMatch(/^\/batches\//);
    expect((await reading.post(`${JUDGE}/preview`, fields)).status).toBe(403);
  });
});

describe("a file of labels", () => {
  const fresh = async () => {
    const { key } = await publish(ruleRubric());
    const stored = async () =>
      (await ok("GET", `/v1/rubrics/${key}/labels`)).items
        .flatMap(({ subjectId, reviews }) =>
          reviews.map(({ reviewer, answers }) => `${subjectId} ${reviewer} ${answers[0].level}`),
        )
        .sort();
    return { key, path: `/rubrics/${key}/labels`, stored };
  };

  it("is previewed with nothing stored, then imported once", async () => {
    const { key, path, stored } = await fresh();
    const file = ["l.csv", "id,output,Mine\nl1,Yes please,good\nl2,No,POOR"];
    const fields = { file, reviewer: "Ann", "column.polite": "=Mine" };
    expect((await browser.post(`${path}/preview`, fields)).text).toMatch(
      /l1 Ann Polite: Good l2 Ann Polite: Poor .* New or changed 2 There already 0/,
    );
    expect(await stored()).toEqual([]);
    expect((await browser.confirm(path, fields)).location).toBe(`/rubrics/${key}/calibration`);
    expect((await browser.post(`${path}/preview`, fields)).text).toContain(
      "New or changed 0 There already 2",
    );
    expect(await stored()).toEqual(["l1 Ann Good", "l2 Ann Poor"]);
  });

  it("takes a column for each person", async () => {
    const { path, stored } = await fresh();
    await browser.confirm(path, {
      file: ["l.csv", "id,output,Ann,Bo\np1,Hi,Good,Poor"],
      person: ["Ann", "Bo"],
    });
    expect(await stored()).toEqual(["p1 Ann Good", "p1 Bo Poor"]);
  });

  it.each([
    ["output,polite\nHi,Good", {}, "Give a name in the box Reviewer"],
    ["output,polite\nHi,Good\nHo,Superb", { reviewer: "Ann" }, 'Line 3: "polite" is "Superb"'],
    ["id,output,polite\nu1,Hi,Good\nu2,,Good", { reviewer: "Ann" }, "Line 3: There is no subject"],
    [
      `output,polite\n${times(UPLOAD_LABELS + 1, (at) => `${at},Good`).join("\n")}`,
      { reviewer: "Ann" },
      "limit of 1,000 labels",
    ],
  ])("stores nothing of a file with a fault: %#", async (content, fields, said) => {
    const { path, stored } = await fresh();
    const { text, shown } = await browser.post(path, { file: ["l.csv", content], ...fields });
    expect(text).toContain(said);
    expect(text).not.toMatch(/ --\w/);
    expect([shown, await stored()]).toEqual([undefined, []]);
  });

  it("counts as a random sample only when that was ticked, and previewed", async () => {
    const { key, path } = await fresh();
    const draws = async () =>
      (await env.DB.prepare("SELECT 1 FROM random_draws WHERE subject_id = 'r1'").all()).results
        .length;
    await judge(["a.csv", "id,output\nr1,Drawn please"], { rubric: key });
    const fields = { file: ["l.csv", "id,polite\nr1,Good"], reviewer: "Ann" };
    await browser.confirm(path, fields);
    const { shown } = await browser.post(`${path}/preview`, fields);
    await browser.post(path, { ...fields, shown, random: "on" });
    expect(await draws()).toBe(0);
    await browser.confirm(path, { ...fields, random: "on" });
    expect(await draws()).toBe(1);
  });

  it("may be a batch's download with a column added, whatever the download did to its cells", async () => {
    const { key, path } = await fresh();
    const rows = [
      { id: "d1", input: "+ plus", output: "=Steps:\n- one please", context: ["a", "b"] },
      {
        id: "d2",
        messages: [
          { role: "user", content: "Hi" },
          { role: "assistant", content: "Ho" },
        ],
      },
      { output: "long ".repeat(10_000) },
    ];
    const location = await judge(["a.json", JSON.stringify(rows)], { rubric: key });
    const { data } = Papa.parse((await browser.get(`${location}/export`)).body, {
      header: true,
      skipEmptyLines: true,
    });
    const unlabelled = await browser.post(`${path}/preview`, {
      file: ["l.csv", Papa.unparse(data)],
      reviewer: "Ann",
    });
    expect(unlabelled.text).toContain('no column "label"');
    const file = ["l.csv", Papa.unparse(data.map((row) => ({ ...row, polite: "Good" })))];
    await browser.confirm(path, { file, reviewer: "Ann" });
    const named = async (list) =>
      (await ok("GET", list)).items.map((one) => `${one.subjectId} ${one.subjectDigest}`).sort();
    expect(await named(`/v1/rubrics/${key}/labels`)).toEqual(await named(`/v1${location}/results`));
  });

  it("gives a file's own columns back, and takes none of them for the subject", async () => {
    const { key, path } = await fresh();
    const rows = times(30, (at) => ({
      Ticket: `00${at}`,
      Said: `Reply ${at}`,
      Team: at === 29 ? "=Late" : "",
      Score: "high",
      Context: "not shown",
    }));
    const mapping = { "column.output": "=Said", "column.context": "none" };
    const location = await judge(["a.csv", Papa.unparse(rows)], { rubric: key, ...mapping });
    const { body } = await browser.get(`${location}/export`);
    const { data } = Papa.parse(body, { header: true, skipEmptyLines: true });
    expect(data).toHaveLength(30);
    expect(data[29]).toMatchObject({
      Ticket: "0029",
      Team: "'=Late",
      "Score (metadata)": "high",
      "Context (metadata)": "not shown",
      score: "0",
    });
    const file = ["l.csv", Papa.unparse(data.map((row) => ({ ...row, polite: "Good" })))];
    const { text } = await browser.post(`${path}/preview`, { file, reviewer: "Ann" });
    expect(text).toContain("Reply 0 Ann");
    expect(text).not.toContain("other content than is stored");
  });

  it("takes no column of a download's verdicts for the answers to a criterion of that name", async () => {
    const [polite] = ruleRubric().criteria;
    const { key } = await publish(ruleRubric({ criteria: [{ ...polite, key: "passed" }] }));
    const location = await judge(["a.csv", "output\nHi"], { rubric: key });
    const file = ["l.csv", (await browser.get(`${location}/export`)).body];
    const { text } = await browser.post(`/rubrics/${key}/labels/preview`, {
      file,
      reviewer: "Ann",
    });
    expect(text).toContain('no column "label"');
  });

  it("fits one request's allowance at its largest", async () => {
    const { key, path } = await fresh();
    const rows = times(UPLOAD_LABELS, (at) => ({
      id: `big-${at}`,
      output: `Reply ${at}`,
      polite: "Poor",
    }));
    const file = ["l.csv", Papa.unparse(rows)];
    await judge(file, { rubric: key });
    const { used, bindings } = meteredStorage();
    expect((await browser.confirm(path, { file, reviewer: "Ann" }, bindings)).status).toBe(204);
    expect(used.queries).toBeLessThan(100);
    expect(used.parameters).toBeLessThanOrEqual(100);
    expect(used.r2Calls).toBeLessThanOrEqual(4 * UPLOAD_LABELS);
    expect((await ok("GET", `/v1/rubrics/${key}/calibration`)).n).toBe(UPLOAD_LABELS);
  });

  it.each(["read", "review"])("is refused to a key with only %s", async (scope) => {
    const { path } = await fresh();
    const other = await signedIn(await keyWith(scope));
    const answer = await other.post(`${path}/preview`, {
      file: ["l.csv", "output,polite\nHi,Good"],
    });
    expect([answer.status, (await other.get(path)).status]).toEqual([403, 403]);
  });
});
