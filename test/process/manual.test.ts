import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { commands } from "../../src/cli/commands/index.ts";
import { checkout, scratchFolder, spawnProgram } from "../support/cli.ts";
import { startJudgingServer } from "../support/server.ts";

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

/** Runs a page's `assay` examples as written, but for the models' addresses. */
async function follow(page, env) {
  const cwd = scratchFolder({
    "replies.csv": "question,reply\nWhen do you open?,At nine.\n",
    "pairs.csv": "input,a,b\nWhen do you open?,At nine.,Later.\n",
  });
  cpSync(join(checkout, "examples/support-reply"), join(cwd, "examples/support-reply"), {
    recursive: true,
  });
  const script = examples(page, "sh")
    .filter((text) => /^assay /m.test(text))
    .join("")
    .replace(/https?:\/\/\S+/g, server.model.url);
  // The scripted model judges nothing, so a verdict may go either way: 0 or 1.
  const assay = `assay() { "${process.execPath}" "${checkout}dist/cli.js" "$@" || [ $? = 1 ]; }`;
  const run = spawnProgram("bash", ["-ec", `${assay}\n${script}`], { cwd, env });
  const { code, stdout, stderr } = await run.finished;
  expect(code, stdout + stderr).toBe(0);
  return { cwd, stdout };
}

it("docs/cli.md lists every command, and its examples run", async () => {
  const [list] = read("cli.md").split("\n## ");
  for (const name of Object.keys(commands)) expect(list).toContain(`\`${name}\``);
  const { cwd, stdout } = await follow("cli.md", env);
  expect(stdout).toMatch(/^Passed/);
  expect(readFileSync(join(cwd, "results.csv"), "utf8")).toContain("Submitted");
});

it("the examples of docs/evaluators.md run", async () => {
  const { stdout } = await follow("evaluators.md", env);
  expect(stdout).toContain("strict@1");
  expect((await server.api("GET", "/v1/comparisons")).body.items).toHaveLength(2);
});

it("the examples of docs/models.md run, on a server that they start", async () => {
  const { stdout } = await follow("models.md", {});
  expect(stdout).toContain("Assay is ready to judge.");
  expect(stdout).toContain("of $20.00 today");
});

it("the examples of docs/client.md judge one subject and a batch", async () => {
  const client = pathToFileURL(join(checkout, "src/client/index.ts"));
  const program = examples("client.md", "ts").slice(0, 2).join("");
  const file = join(scratchFolder(), "example.mjs");
  writeFileSync(file, program.replace('"assay-judge"', `"${client}"`));
  const { stdout, stderr } = await spawnProgram(process.execPath, [file], { env }).finished;
  expect(stdout, stderr).toMatch(/^false 0.2 A scripted rationale.\n\w+ 0.2\n$/);
});
