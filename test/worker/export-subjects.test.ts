import Papa from "papaparse";
import { describe, expect, it } from "vitest";
import { meteredStorage } from "../support/metered-storage.ts";
import { ruleRubric, times } from "../support/rubrics.ts";
import { signedIn } from "../support/uploads.ts";
import { eventually, keyWith, ok, publish } from "../support/worker.ts";

const { key: rubric } = await publish(ruleRubric());
const browser = await signedIn();
const rowsOf = (csv) => Papa.parse(csv, { header: true, skipEmptyLines: true }).data;

async function judged(items) {
  const { id } = await ok("POST", "/v1/batches", { rubric, items });
  await eventually(`/v1/batches/${id}`, { status: "Done" });
  return id;
}
const exported = async (id, options?) =>
  rowsOf(await ok("GET", `/v1/batches/${id}/export`, undefined, options));

describe("a batch's export", () => {
  it("has each subject after the released columns, and on the pages before the score", async () => {
    const subject = { input: "Ask", output: "Do please", context: ["a", "b"], reference: "Do" };
    const id = await judged([{ subject }]);
    const [row] = await exported(id);
    expect(row).toMatchObject({ ...subject, context: '["a","b"]', score: "1" });
    expect(Object.keys(row).join()).toMatch(
      /^subjectId,status,score,.*,polite.rationale,input,output,context,reference,subjectErased$/,
    );
    const [onPage] = rowsOf((await browser.get(`/batches/${id}/export`)).body);
    expect(onPage).toEqual(row);
    expect(Object.keys(onPage).join()).toMatch(/^subjectId,input,output,status,score,/);
    const line = JSON.parse((await browser.get(`/batches/${id}/export?format=jsonl`)).body);
    expect(line).toMatchObject({ ...subject, score: 1 });
  });

  it("leaves them out when told to, as the history's route does unless asked", async () => {
    const id = await judged([{ subjectId: "listed", subject: { output: "Listed" } }]);
    const history = "/evaluations/export?subjectId=listed";
    const files = [
      await ok("GET", `/v1/batches/${id}/export?subjects=none`),
      await ok("GET", `/v1${history}`),
      await ok("GET", `/v1${history}&subjects=last`),
      (await browser.get(history)).body,
    ];
    expect(files.map((csv) => rowsOf(csv)[0].output)).toEqual([
      undefined,
      undefined,
      "Listed",
      "Listed",
    ]);
  });

  it("shows a subject of any shape, as text that stays text", async () => {
    const messages = [
      { role: "user", content: "Hi" },
      { role: "assistant", content: "Hello" },
    ];
    const id = await judged([
      { subject: { input: "@me", output: "=1+1;-2" } },
      { subject: { messages } },
      { error: "It timed out." },
      { subject: { text: "Plain" } },
      { subject: { data: { total: 3 } } },
      { subject: { output: { total: 3 } } },
      { subject: { output: "" } },
    ]);
    expect(
      (await exported(id)).map(({ input, output, subjectErased }) => [
        input,
        output,
        subjectErased,
      ]),
    ).toEqual(
      [
        ["'@me", "'=1+1;'-2"],
        ["[turn 1: user]\nHi\n\n[turn 2: assistant]\nHello", "Hello"],
        ["", ""],
        ["", "Plain"],
        ["", '{"total":3}'],
        ["", '{"total":3}'],
        ["", ""],
      ].map((cells) => [...cells, "false"]),
    );
  });

  it("keeps the order of many rows and of large ones, within a request's allowance", async () => {
    const outputs = times(620, (at) => `${at}.${at % 100 > 92 ? ";=".repeat(100_000) : ""}`);
    const id = await judged(outputs.map((output) => ({ subject: { output } })));
    const { used, bindings } = meteredStorage();
    const rows = await exported(id, { env: bindings });
    expect(rows.map(({ output }) => Number.parseInt(output, 10))).toEqual(times(620, Number));
    expect(rows[93].output).toMatch(/JSON Lines has it whole\.\]$/);
    expect(rows[93].output.length).toBeLessThan(32_767);
    expect(used.r2Calls).toBe(0);
    const lines = (await browser.get(`/batches/${id}/export?format=jsonl`)).body.trim().split("\n");
    expect(lines.every((line, at) => JSON.parse(line).output === outputs[at])).toBe(true);
  });

  it("gives nothing of an erased subject, though another has the same content", async () => {
    const subject = { output: "Said twice" };
    const id = await judged([
      { subjectId: "gone", subject },
      { subjectId: "kept", subject },
    ]);
    await ok("DELETE", "/v1/subjects/content/gone");
    await expect
      .poll(async () =>
        (await exported(id)).map(({ output, subjectErased, score }) => [
          output,
          subjectErased,
          score,
        ]),
      )
      .toEqual([
        ["", "true", "0"],
        ["Said twice", "false", "0"],
      ]);
  });

  it("is not given to a key that may not see the batch", async () => {
    const id = await judged([{ subject: { output: "Private" } }]);
    for (const [scope, status] of [
      ["evaluate", 404],
      ["review", 403],
    ]) {
      const other = await signedIn(await keyWith(scope));
      expect((await other.get(`/batches/${id}/export`)).status).toBe(status);
    }
  });

  it("hides the verdict on a subject that the caller is reviewing", async () => {
    const id = await judged([{ subjectId: "blind", subject: { output: "Blind please" } }]);
    const key = await keyWith("read", "review");
    await ok("POST", "/v1/tasks", { rubric, subjectId: "blind" });
    await ok("POST", "/v1/tasks/next", { rubric, reviewer: "Ann" }, { key });
    const [row] = rowsOf((await (await signedIn(key)).get(`/batches/${id}/export`)).body);
    expect(row).toMatchObject({
      output: "Blind please",
      score: "",
      "polite.answer": "",
      unjudged: "true",
    });
  });
});
