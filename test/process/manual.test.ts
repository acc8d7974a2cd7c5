import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { SinkKindName } from "../../src/api/sinks.ts";
import { SourceKindName } from "../../src/api/sources.ts";
import { commands } from "../../src/cli/commands/index.ts";
import { checkout, nodeFlags, scratchFolder, spawnProgram } from "../support/cli.ts";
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

/**
 * Runs a page's `assay` examples in order, as written but for addresses and for what a reader fills
 * in. Each must exit 0, unless `exits` gives its code under a text that only it holds.
 */
async function follow(page, env, { files = {}, exits = {} } = {}) {
  const cwd = scratchFolder({
    "replies.csv": "question,reply\nWhen do you open?,At nine.\n",
    "pairs.csv": "input,a,b\nWhen do you open?,At nine.,Later.\n",
    ...files,
  });
  cpSync(join(checkout, "examples/support-reply"), join(cwd, "examples/support-reply"), {
    recursive: true,
  });
  const script = examples(page, "sh")
    .filter((text) => /^assay /m.test(text))
    .join("")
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
  const run = spawnProgram("bash", ["-ec", `${assay}\n${script}`], { cwd, env });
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

it("the recipes of docs/integrations.md each make their source or sink", async () => {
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
    "integrations.md",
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
