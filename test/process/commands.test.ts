import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

const polite = (weight = 1) => `name: Polite
criteria:
  - id: tone
    description: Courteous.
    weight: ${weight}
  - id: clear
    description: Easy to follow.
`;
const cwd = scratchFolder({
  "polite.yaml": polite(),
  "heavier.yaml": polite(2),
  "broken.yaml": polite(-1).replace("description: Easy", "descripton: Easy"),
  "unfinished.yaml": `id: unfinished\n${polite(-1).replace("Polite", "Unfinished")}`,
  "subject.yaml": "input: Hello?\noutput: Good morning\n",
  "invoice.json": '{"total": 3}',
  "notes.txt": "Open at nine\r\n",
});

let server;
const assay = (line, options) =>
  runCli(Array.isArray(line) ? line : line.split(" "), { server, cwd, ...options });
const json = async (line, options) => JSON.parse((await assay(`${line} --json`, options)).stdout);

beforeAll(async () => {
  server = await startJudgingServer();
  const insult = { answer: 0, rationale: "An insult.\u001b[2J\u0007", quotes: ["Scram"] };
  server.model.script("judge", [
    { when: "Scram", ...verdict({ tone: insult, clear: 5 }) },
    { when: "Garbled", content: "No verdict." },
    { when: "Halved", ...verdict({ tone: 5 }) },
    verdict({ tone: 5, clear: 4 }),
  ]);
});
afterAll(() => server.stop());

describe("assay rubric", () => {
  it("validates and diffs files with no server, naming lines", async () => {
    const offline = { server: undefined };
    expect(await assay("rubric validate polite.yaml", offline)).toMatchObject({
      code: 0,
      stdout: "polite.yaml is valid.\n",
    });
    const broken = await assay("rubric validate broken.yaml", offline);
    expect(broken.code).toBe(2);
    expect(broken.stdout).toContain("broken.yaml:5: criteria[0].weight");
    expect(broken.stdout).toMatch(/broken.yaml:7: .*Did you mean "description"/);
    expect((await json("rubric diff polite.yaml heavier.yaml", offline)).bump).toBe("Major");
    expect(existsSync(join(cwd, ".assay"))).toBe(false);
  });

  it("shows the one changed field of a long record", async () => {
    const withCutoff = (minConfidence) =>
      JSON.stringify({
        name: "Long",
        criteria: [{ id: "a", description: "Right." }],
        settings: { cascade: { model: "m".repeat(150), minConfidence } },
      });
    const folder = scratchFolder({ "a.json": withCutoff(0.81), "b.json": withCutoff(0.93) });
    const { stdout } = await runCli(["rubric", "diff", "a.json", "b.json"], { cwd: folder });
    expect(stdout).toMatch(/0\.81.*0\.93/s);
  });

  it("takes a rubric from a file to Retired, and back", async () => {
    expect((await assay("rubric publish polite.yaml")).stdout).toBe("Published polite@1.0.0.\n");
    expect((await assay("rubric diff heavier.yaml")).stdout).toMatch(
      /Major +criteria.tone +weight +1 +2/,
    );
    expect(await json("rubric create heavier.yaml")).toMatchObject({
      key: "polite",
      status: "Draft",
    });
    expect(await assay("rubric publish polite.yaml")).toMatchObject({
      code: 0,
      stdout: "polite@1.0.0 is already published.\n",
    });
    expect((await assay("rubric list")).stdout).toMatch(
      /polite +Polite +1.0.0 +Published, with a draft/,
    );
    expect(await json("rubric publish polite")).toMatchObject({ version: "2.0.0", bump: "Major" });
    expect((await json("rubric diff polite --from 1.0.0 --to 2.0.0")).changes).toHaveLength(1);
    expect((await assay("rubric retire polite")).stdout).toBe("Retired polite@2.0.0.\n");
    expect((await assay("rubric show polite --versions")).stdout).toMatch(
      /2.0.0 +Retired.*\n *1.0.0 +Published/,
    );
    expect((await assay("rubric show polite")).stdout).toContain("tone  weight 1");
    expect((await json("rubric publish polite@2.0.0")).status).toBe("Published");

    writeFileSync(join(cwd, "copy.yaml"), (await assay("rubric show polite --yaml")).stdout);
    expect((await json("rubric publish copy.yaml")).alreadyPublished).toBe(true);
  });

  it("saves an unfinished draft, and will not publish it", async () => {
    const saved = await assay("rubric create unfinished.yaml");
    expect([saved.code, saved.stdout]).toEqual([0, expect.stringContaining("unfinished.yaml:6")]);
    expect((await json("rubric show unfinished")).status).toBe("Draft");
    const refused = await assay("rubric publish unfinished.yaml");
    expect([refused.code, refused.stderr]).toEqual([
      2,
      expect.stringContaining("unfinished.yaml:6"),
    ]);
  });
});

it("states a refused request's problem once", async () => {
  const { stderr } = await assay("history --from yesterday");
  expect(stderr).toMatch(/^error: The query is not valid.\n {2}from: Give a date[^\n]*\n$/);
});

it("takes an ASSAY_URL that ends in /v1", async () => {
  const { code } = await assay("history", { env: { ASSAY_URL: `${server.url}/v1/` } });
  expect(code).toBe(0);
});

describe("assay evaluate", () => {
  it("prints a table with rationales, without their control characters, and exits 1", async () => {
    const { code, stdout } = await assay("rubric evaluate -r polite.yaml --output Scram");
    expect(code).toBe(1);
    expect(stdout).toContain("BelowThreshold  score 0.50, threshold 0.60");
    expect(stdout).toMatch(/tone +0 +0.00 +50% +below its pass score\n +An insult.\n +> Scram\n/);
  });

  it.each([
    [0, "--output Hello", "Passed"],
    [1, "--output Hello --threshold 0.95", "BelowThreshold"],
    [2, "--output Hello --evaluator Oracle", "no evaluator"],
    [2, "--input Hello", "nothing to judge"],
    [2, "invoice.json", "use --output-file"],
    [3, "--output Garbled", "Could not judge (judge_parse_error)"],
    [3, "--output Halved", "Could not judge"],
  ])("exits %i for %s", async (expected, flags, words) => {
    const { code, stdout, stderr } = await assay(`evaluate --rubric polite.yaml ${flags}`);
    expect([code, stdout + stderr]).toEqual([expected, expect.stringContaining(words)]);
  });

  const call = { input: "Hello?", output: "Good morning" };
  it.each([
    ["subject.yaml", "", { data: call }],
    ["--input Hello?", "Good morning\n", { data: call }],
    ["-", JSON.stringify(call), { data: call }],
    ["-", '{"total": 3}', { data: { output: '{"total": 3}' } }],
    ["subject.yaml --context-file notes.txt", "", { data: { ...call, context: "Open at nine" } }],
    ["subject.yaml --attach notes.txt", "", { data: call, files: [{ text: "Open at nine\n" }] }],
  ])("takes its subject from %s and %j", async (flags, stdin, content) => {
    const { id } = await json(`evaluate -r polite.yaml ${flags}`, { stdin });
    expect((await server.api("GET", `/v1/evaluations/${id}/subject`)).body).toMatchObject(content);
  });

  it("passes on how to judge", async () => {
    const flags = "--model other --mode per-criterion --samples 2 --prompt assistant";
    const { evaluator, usage } = await json(`evaluate -r polite.yaml --output Hi ${flags}`);
    expect(evaluator.settings).toMatchObject({
      model: "other",
      mode: "PerCriterion",
      judge: "assistant",
    });
    expect(usage.calls).toBe(4);
  });
});

it("stores a record, judges it and finds it in the history", async () => {
  await assay("subject put ticket T/7", { stdin: "body: Scram" });
  expect((await assay("subject show ticket T/7")).stdout).toContain("Scram");
  const { id } = await json(
    "evaluate -r polite.yaml --entity ticket --record T/7 --metadata team=a",
  );
  expect((await assay("history --metadata team=a --status submitted")).stdout).toMatch(
    new RegExp(`\n${id} .* T/7 +0.50 +BelowThreshold +judge\n$`),
  );
  const found = async (flag) => (await json(`history --record T/7 ${flag}`)).items.length;
  expect([await found("--passed"), await found("--no-passed")]).toEqual([0, 1]);
  expect((await json(`history ${id} --calls`)).items).toHaveLength(1);
  expect((await assay(`history ${id}`)).stdout).toContain("An insult.");
});

it("makes a key that has only its scopes, and revokes it", async () => {
  const key = (await assay("keys create ci --scopes read")).stdout.trim();
  const asCi = { env: { ASSAY_API_KEY: key } };
  expect((await assay("rubric list", asCi)).code).toBe(0);
  expect((await assay("keys", asCi)).code).toBe(2);
  const { items } = await json("keys list");
  await assay(`keys revoke ${items[0].id}`);
  expect((await assay("rubric list", asCi)).code).toBe(2);
});

describe("with no ASSAY_URL", () => {
  it("uses the server that is running on the data folder", async () => {
    const { id } = await json(`evaluate -r polite.yaml --output Hi --data ${server.data}`, {
      server: undefined,
    });
    expect((await server.api("GET", `/v1/evaluations/${id}`)).status).toBe(200);
  });

  it("starts one for commands, also at once, reads .dev.vars, and stops it", async () => {
    const local = { server: undefined, cwd: scratchFolder({ "polite.yaml": polite() }) };
    const unset = await assay("evaluate -r polite.yaml --output Hi", local);
    expect(unset.stderr).toContain("ASSAY_MODEL");

    const vars = `\ufeff# Judge\r\nexport OPENAI_BASE_URL = "${server.model.url}"\r\nASSAY_MODEL=judge # cheap\r\n`;
    writeFileSync(join(local.cwd, ".dev.vars"), vars);
    const both = await Promise.all(
      [1, 2].map((n) => assay(`evaluate -r polite.yaml --output ${n}`, local)),
    );
    expect(both.map(({ code }) => code)).toEqual([0, 0]);
    expect((await json("history", local)).items).toHaveLength(2);
    expect(existsSync(join(local.cwd, ".assay/server.json"))).toBe(false);
    expect(readFileSync(join(local.cwd, ".assay/.gitignore"), "utf8")).toBe("*\n");
  });
});
