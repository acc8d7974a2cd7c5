import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { grouping } from "../support/proposals.ts";
import { scriptModel } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

let server;
beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

function inFolder(files) {
  const cwd = scratchFolder(files);
  const assay = (line, stdin?) => runCli(["rubric", ...line.split(" ")], { server, cwd, stdin });
  const text = (file) => readFileSync(join(cwd, file), "utf8");
  const marks = () =>
    text("marks.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { cwd, assay, text, marks };
}

const REPLIES =
  "id,question,reply\nr1,When?,Friday.\nr2,When?,Soon.\nr3,When?,- Wait.\nr4,When?,Go away.\n";

it("marks outputs over two sittings, and proposes a rubric that is not stored until published", async () => {
  const { assay, marks } = inFolder({ "replies.csv": REPLIES });
  const first = await assay(
    "mark replies.csv --column output=reply",
    "G\nno date\nb: no date\n\nq\n",
  );
  expect(first.stdout).toContain("1 good, 1 bad and 2 unmarked");
  expect((await assay("mark replies.csv")).stderr).toContain("would be replaced");
  const second = await assay("mark", "bad no date\nb rude");
  expect(second.stderr).toMatch(/3 of 4: r3.*- Wait\./s);
  expect(marks().map(({ id, mark, note }) => [id, mark, note])).toEqual([
    ["r1", "good", undefined],
    ["r2", "bad", "no date"],
    ["r3", "bad", "no date"],
    ["r4", "bad", "rude"],
  ]);

  await scriptModel(server.model.url, "grouper", grouping(["no-date", "rude-tone"]));
  const { stdout } = await assay("propose marks.jsonl --name Replies --model grouper");
  expect(stdout).toMatch(/2 {2}No date\n +r2: no date\n +r3: no date\n\n +1 {2}Rude tone/);
  expect((await server.api("GET", "/v1/rubrics/replies@draft")).status).toBe(404);
  expect((await assay("propose marks.jsonl --name Replies")).stderr).toContain(
    "replies.yaml exists",
  );
  expect((await assay("publish replies.yaml")).stdout).toContain("Published replies@1.0.0.");
});

it("takes marks and notes from a spreadsheet, and does not guess what yes means", async () => {
  const sheet = (mark) => `Output;Verdict;Comments\nFriday.;PASS;\nSoon.;${mark};no date\n`;
  const { assay, cwd } = inFolder({ "a.csv": sheet("Fail"), "b.csv": sheet("yes") });
  await scriptModel(server.model.url, "sheet", grouping(["no-date"]));
  expect((await assay("propose a.csv --name A --model sheet")).stdout).toContain("1 of 2 outputs");
  expect((await assay("propose b.csv --name B")).stderr).toMatch(/b.csv:3.*must be good, bad/);
  expect(existsSync(join(cwd, "b.yaml"))).toBe(false);
});

it("keeps each mark with its row when a row is left out", async () => {
  const rows = [{ output: "A", mark: "good" }, { mark: "good" }, { output: "C", mark: "bad" }];
  const { assay, marks } = inFolder({ "rows.json": JSON.stringify(rows) });
  expect((await assay("mark rows.json")).stderr).toContain("Left out 1 row");
  expect(marks().map(({ subject, mark }) => subject.output + mark)).toEqual(["Agood", "Cbad"]);
});

it("draws the same sample of a long file each time, and from all of it", async () => {
  const rows = Array.from({ length: 500 }, (_, at) => `${at},Reply ${at}`);
  const draw = async () => {
    const { assay, marks } = inFolder({ "long.csv": `id,output\n${rows.join("\n")}` });
    expect((await assay("mark long.csv --limit 20")).stderr).toContain("Took 20 of 500");
    return marks().map(({ id }) => Number(id));
  };
  const drawn = await draw();
  expect(await draw()).toEqual(drawn);
  expect(Math.max(...drawn)).toBeGreaterThan(250);
});

it("never writes marks over a file of other columns", async () => {
  const own = '{"output":"Hi","team":"a"}\n';
  const { assay, text } = inFolder({ "own.jsonl": own });
  expect((await assay("mark --out own.jsonl", "g\n")).code).toBe(2);
  expect(text("own.jsonl")).toBe(own);
});

it("marks recent traffic", async () => {
  const subject = { context: "Nine.", input: "When?", output: "At eight." };
  await server.api("POST", "/v1/evaluations", { rubric: "builtin:groundedness", subject });
  const { assay, marks } = inFolder({});
  expect((await assay("mark --recent", "b wrong hour\n")).stderr).toContain("At eight.");
  expect(marks()).toMatchObject([{ mark: "bad", note: "wrong hour" }]);
});

it("imports a spreadsheet as a rubric file", async () => {
  const { assay } = inFolder({ "Tone.csv": "Criterion,Poor,Good\nWarmth,Rude,Warm\n" });
  expect((await assay("import Tone.csv")).stdout).toContain("Wrote tone.yaml, with 1 criterion.");
  expect((await assay("validate tone.yaml")).code).toBe(0);
});
