import { afterAll, describe, expect, it } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { recipeRubric } from "../support/recipe.ts";
import { verdict } from "../support/scripted-control.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";

const model = await startScriptedModel();
const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "key", ASSAY_MODEL: "taster" };
const server = await startServer({ env });
afterAll(() => Promise.all([server.stop(), model.close()]));

const both = (answer) => verdict({ facts: answer, style: answer });
model.script("taster", [
  { when: "[first]\nbroken", status: 401, body: {} },
  { when: "[first]\nstale", ...both("Second") },
  both("First"),
]);

const cwd = scratchFolder({
  "recipe.json": JSON.stringify(recipeRubric()),
  "chef.mustache": "Taste it first.\n",
  "broken.mustache": "Fine.\n{{rubric.instruction}}",
  "examples.yaml": "- subject: {output: Boil it dry.}\n  answers: [{key: facts, level: Wrong}]\n",
  "pairs.csv": `Question;Output A;Output B\r\n${"Egg?;fresh;stale\r\n".repeat(8)}Egg?;one;two\r\n`,
  "partly.jsonl": '{"a":"fresh","b":"stale"}\n{"id":"bad","a":"broken","b":"stale"}\n',
});
const assay = (line) => runCli(line.split(" "), { server, cwd });

describe("assay prompt and assay evaluators", () => {
  it("save a judge, show it as written, and preview it", async () => {
    const saved = await assay("prompt save chef chef.mustache --examples examples.yaml");
    expect(saved.stdout).toContain("Saved judge prompt chef@1");
    expect((await assay("prompt save chef chef.mustache")).stdout).toContain("Nothing changed");
    expect((await assay("prompt show chef")).stdout).toBe("Taste it first.\n");
    expect((await assay("prompt list --kind judge")).stdout).toMatch(/judge +chef +1 +1/);
    const { stdout } = await assay("prompt preview -r recipe.json --prompt chef --output Simmer.");
    expect(stdout).toMatch(/Taste it first.*Boil it dry.*Simmer/s);
    expect(model.requests("taster")).toEqual([]);
  });

  it("refuse a broken template by its line", async () => {
    const { code, stderr } = await assay("prompt save chef broken.mustache");
    expect([code, stderr]).toEqual([2, expect.stringMatching(/line 2.*rubric.instructions/)]);
  });

  it("list the evaluators", async () => {
    expect((await assay("evaluators")).stdout).toMatch(/LLM +AIPrompt.*test-run/s);
  });
});

describe("assay compare", () => {
  it("names the winner of one pair, and exits 1 if the other had to win", async () => {
    const { code, stdout } = await assay("compare -r recipe.json -a fresh -b stale --must-win b");
    expect([code, stdout]).toEqual([1, expect.stringContaining("Winner: a")]);
  });

  it("gives the win rate and the flips of a file, with their intervals", async () => {
    const { code, stdout } = await assay("compare pairs.csv -r recipe.json --must-win a");
    expect(code).toBe(0);
    expect(stdout).toContain("a is better, over 9 pairs");
    expect(stdout).toMatch(/Win rate of a +94.4% \(61.9% to 99.4%\)/);
    expect(stdout).toMatch(/Changed with the order +11.1% \(/);
  });

  it("leaves a pair that could not be judged out of the rates, and exits 3", async () => {
    const { code, stdout } = await assay("compare partly.jsonl -r recipe.json --json");
    expect(code).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({
      n: 1,
      failed: 1,
      pairs: [{ winner: "a" }, { id: "bad", winner: null, error: { code: "model_rejected" } }],
    });
  });

  it.each(["-r recipe.json -a fresh", "pairs.csv -r absent"])("exits 2 on %s", async (line) => {
    expect((await assay(`compare ${line}`)).code).toBe(2);
  });
});
