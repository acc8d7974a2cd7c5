import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { SinkKindName } from "../../src/api/sinks.ts";
import { SourceKindName } from "../../src/api/sources.ts";
import { commands } from "../../src/cli/commands/index.ts";
import { checkout, nodeFlags, runCli, scratchFolder, spawnProgram } from "../support/cli.ts";
import { grouping } from "../support/proposals.ts";
import { scriptModel } from "../support/scripted-control.ts";
import { startJudgingServer, startServer } from "../support/server.ts";
import { traceOf } from "../support/traces.ts";

const read = (page) => readFileSync(join(checkout, "docs", page), "utf8");
const examples = (page, language) =>
  [...read(page).matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter(([, written]) => written === language)
    .map(([, , text]) => text);

let server;
let env;
beforeAll(async () => {
  server = await startJudgingServer();
  env = { ASSAY_URL: server.url, ASSAY_API_KEY: server.key };
});
afterAll(() => server.stop());

const followed = new Set();

/**
 * Runs a page's `assay` examples in order, as written but for addresses and for what a reader fills
 * in. Each must exit 0, unless `exits` gives its code under a text that only it holds.
 */
async function follow(page, env, { files = {}, exits = {}, stdin } = {}) {
  for (const one of [page].flat()) followed.add(one);
  const cwd = scratchFolder({
    "replies.csv": "question,reply\nWhen do you open?,At nine.\n",
    "pairs.csv": "input,a,b\nWhen do you open?,At nine.,Later.\n",
    ...files,
  });
  cpSync(join(checkout, "examples/support-reply"), join(cwd, "examples/support-reply"), {
    recursive: true,
  });
  const script = [page]
    .flat()
    .flatMap((one) => examples(one, "sh"))
    .filter((text) => /^assay /m.test(text))
    .join("")
    .replace(/(?<=ASSAY_URL=)\S+/g, () => "$ASSAY_URL")
    .replace(/https?:\/\/\S+/g, server.model.url)
    // These sinks have a platform's own address by default.
    .replace(/^assay sinks create .*--kind lang\w+/gm, `$& --url ${server.model.url}`)
    .replaceAll("…", btoa("what the platform gave the reader"));
  const command = [process.execPath, ...nodeFlags, join(checkout, "dist/cli.js")];
  const assay = `assay() {
    local code=0
    "${command.join('" "')}" "$@" || code=$?
    echo "$code $*" >> exit-codes
  }`;
  const run = spawnProgram("bash", ["-ec", `${assay}\n${script}`], { cwd, env, stdin });
  const { code, stdout, stderr } = await run.finished;
  expect(code, stdout + stderr).toBe(0);
  const ran = readFileSync(join(cwd, "exit-codes"), "utf8").trim().split("\n");
  expect(
    ran.filter((line) => !line.startsWith("0 ")),
    stdout + stderr,
  ).toEqual(
    Object.entries(exits).map(([text, code]) => expect.stringMatching(`^${code} .*${text}`)),
  );
  return { cwd, stdout };
}

it("docs/cli.md lists every command, and its examples run", async () => {
  const [list] = read("cli.md").split("\n## ");
  for (const name of Object.keys(commands)) expect(list).toContain(`\`${name}\``);
  // The scripted model's answers score 0.2, which fails.
  const { cwd, stdout } = await follow("cli.md", env, { exits: { "batch replies.csv": 1 } });
  expect(stdout).toMatch(/^Passed/);
  expect(readFileSync(join(cwd, "results.csv"), "utf8")).toContain("Submitted");
});

it("the examples of docs/evaluators.md run", async () => {
  const { stdout } = await follow("evaluators.md", env, { exits: { "--must-win b": 1 } });
  expect(stdout).toContain("Neither is clearly better, over 1 pair.");
  expect(stdout).toContain("strict@1");
  expect((await server.api("GET", "/v1/comparisons")).body.items).toHaveLength(2);
});

it("the examples of docs/models.md run, on a server that they start", async () => {
  const { stdout } = await follow("models.md", {});
  expect(stdout).toContain("Assay is ready to judge.");
  expect(stdout).toContain("of $20.00 today");
});

it("the recipes of docs/integrations.md and docs/alerts.md each make their source or sink", async () => {
  // A server with no verdicts, so that the sinks have nothing to send.
  const empty = await startServer();
  onTestFinished(empty.stop);
  const ticket = { id: "1", question: "Open today?", replies: [{ text: "Until six." }], team: "a" };
  const trace = traceOf(
    [
      { role: "user", content: "Open on Sunday?" },
      { role: "assistant", content: "From noon." },
    ],
    { attributes: { "session.id": "1" } },
  );
  const { stdout } = await follow(
    ["integrations.md", "alerts.md"],
    { ASSAY_URL: empty.url, ASSAY_API_KEY: empty.key },
    { files: { "ticket.json": JSON.stringify({ ticket }), "export.json": JSON.stringify(trace) } },
  );
  expect(stdout).toMatch(/Until six\..*From noon\./s);
  const kinds = async (path) =>
    new Set((await empty.api("GET", path)).body.items.map(({ kind }) => kind));
  expect(await kinds("/v1/sources")).toEqual(new Set(SourceKindName.options));
  expect(await kinds("/v1/sinks")).toEqual(new Set(SinkKindName.options));
});

it("the examples of docs/client.md judge one subject and a batch", async () => {
  const client = pathToFileURL(join(checkout, "src/client/index.ts"));
  const program = examples("client.md", "ts").slice(0, 2).join("");
  const file = join(scratchFolder(), "example.mjs");
  writeFileSync(file, program.replace('"assay-judge"', `"${client}"`));
  const { stdout, stderr } = await spawnProgram(process.execPath, [file], { env }).finished;
  expect(stdout, stderr).toMatch(/^false 0.2 A scripted rationale.\n\w+ 0.2\n$/);
});

it("the examples of docs/starting.md each write a rubric", async () => {
  await scriptModel(server.model.url, "judge", grouping(["no-date"]));
  onTestFinished(() => scriptModel(server.model.url, "judge", [{}]));
  const files = { "criteria.csv": examples("starting.md", "csv")[0] };
  const { stdout } = await follow("starting.md", env, { files, stdin: "b no date\n" });
  expect(stdout).toMatch(/Wrote delivery-reply.yaml.*Wrote criteria.yaml, with 2 criteria/s);
});

const PROMPTFOO = `prompts: ["{{said}}"]
providers: [echo]
tests: [{ vars: { said: Hello }, assert: [{ type: contains, value: Hello }] }]
`;

// The scripted model fails a subject and finds no claim in one, and the cascade has too few subjects.
it.each([
  ["rubrics.md", {}],
  ["cascades.md", { exits: { "--cascade small": 1 } }],
  ["checklists.md", { exits: { evaluate: 1 } }],
  ["claims.md", { exits: { evaluate: 3 } }],
  ["agents.md", { exits: { "self-check support": 1 } }],
  ["promptfoo.md", { files: { "promptfooconfig.yaml": PROMPTFOO } }],
  ["data.md", {}],
  ["archive.md", {}],
])("the examples of docs/%s run", async (page, options) => {
  expect((await follow(page, env, options)).stdout).not.toBe("");
});

it("the examples of docs/deploying.md run, on a server that stands for the deployed one", async () => {
  const files = { ".assay-deployed/admin-key": server.key };
  expect((await follow("deploying.md", env, { files })).stdout).toMatch(
    /ready to judge.*assay_\w+/s,
  );
});

it("the tutorial's steps run, and a judge that passes everything is not trusted", async () => {
  const steps = examples("trust.md", "console")
    .join("")
    .matchAll(/^\$ assay (.*)/gm);
  const codes = [];
  for (const [, step] of steps) {
    codes.push(
      (await runCli(step.split(" "), { server, cwd: join(checkout, "examples/trust") })).code,
    );
  }
  expect(codes).toEqual([0, 0, 0, 1]);
});

it("leaves no page's examples unrun", () => {
  // suites.test.ts runs those of testing.md.
  const unrun = readdirSync(join(checkout, "docs"))
    .filter((page) => page.endsWith(".md") && page !== "testing.md" && !followed.has(page))
    .filter((page) => examples(page, "sh").some((text) => /^assay /m.test(text)));
  expect(unrun).toEqual([]);
});
