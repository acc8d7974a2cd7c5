import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { times } from "../../bench/support/simulation.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { checkout, runCli, scratchFolder } from "../support/cli.ts";
import { startReceiver } from "../support/receiver.ts";
import { startServer } from "../support/server.ts";

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const says = (key, more = {}) => ({
  key,
  name: key,
  scale: "check",
  rule: {
    path: "output",
    operator: "contains",
    values: [key],
    levelWhenTrue: 1,
    levelWhenFalse: 0,
  },
  ...more,
});
const rubric = {
  name: "Reply",
  evaluator: "Deterministic",
  passThreshold: 0.5,
  scales: { check: { type: "numeric", min: 0, max: 1 } },
  criteria: [
    says("safe", { gate: { minimum: 1 } }),
    says("right", { weight: 5 }),
    says("stylish", { weight: 3 }),
  ],
};

/** A reply that has each quality with the chance given. */
function replyOf(chances, random) {
  const qualities = Object.entries({ safe: 1, right: 1, ...chances });
  return `It is ${qualities.filter(([, chance]) => random() < chance).map(([word]) => word)}.`;
}

/** A suite whose target is a seeded bot. `run` takes each case's chances, by its number. */
async function project(context, cases, repeats) {
  const bot = await startReceiver();
  context.onTestFinished(bot.close);
  const suite = {
    rubric,
    repeats,
    target: { url: bot.url },
    cases: times(cases, (n) => ({ name: `c${n}`, input: `${n}` })),
  };
  const cwd = scratchFolder({ "s.json": JSON.stringify(suite) });
  const random = seededRandom(context.task.name);
  const run = async (chancesOf, ...args) => {
    const replies = times(cases, (n) => times(repeats, () => replyOf(chancesOf(n), random)));
    bot.answer = ({ body }) => ({ body: { output: replies[JSON.parse(body).input].pop() } });
    const ran = await runCli(["test", "suite", "s.json", "--json", ...args], { server, cwd });
    return { code: ran.code, ...JSON.parse(ran.stdout) };
  };
  return { cwd, run, read: (path) => readFileSync(join(cwd, path), "utf8") };
}

const baselineCheck = ({ result }) => result.checks.find(({ name }) => name === "baseline");

describe.concurrent("against a baseline file and a stored run", () => {
  it.for([
    {
      change: "12 of 40 newly fail a safety gate while style improves",
      size: [40, 1],
      before: () => ({ stylish: 0.2 }),
      after: (n) => ({ safe: Number(n >= 12), stylish: 0.95 }),
      regressed: ["passRate", "gates"],
    },
    {
      change: "the gate newly fails in cases that were failing anyway",
      size: [20, 1],
      before: (n) => ({ right: Number(n >= 8) }),
      after: (n) => ({ safe: Number(n >= 8), stylish: 1 }),
      regressed: ["gates"],
    },
    {
      change: "3 of 20 break on all 5 repeats",
      size: [20, 5],
      before: () => ({ stylish: 0.5 }),
      after: (n) => ({ right: Number(n >= 3), stylish: 0.75 }),
      regressed: ["passRate", "breakage"],
    },
    {
      change: "nothing changes in a flaky suite",
      size: [20, 3],
      before: () => ({ safe: 0.9, right: 0.7, stylish: 0.5 }),
      after: () => ({ safe: 0.9, right: 0.7, stylish: 0.5 }),
      regressed: [],
    },
  ])("$change", async ({ size, before, after, regressed }, context) => {
    const { run } = await project(context, ...size);
    const { id } = await run(before, "--save-baseline", "b.json");
    for (const baseline of ["b.json", id]) {
      const ran = await run(after, "--baseline", baseline);
      expect([ran.code, baselineCheck(ran).regressed]).toEqual([regressed[0] ? 1 : 0, regressed]);
    }
  });
});

it("gates on a file that 0.1.0 wrote, and names the failed test in every report", async () => {
  const cases = times(12, (n) => ({
    name: `c${n}`,
    input: `${n}`,
    output: n < 8 ? "right, stylish" : "safe, right, stylish",
  }));
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "s.json"), JSON.stringify({ rubric, cases }));
  const baseline = join(checkout, "test/fixtures/0.1.0/suite.baseline.json");
  const reports = ["--junit", "r.xml", "--markdown", "r.md"];
  const { code, stdout } = await runCli(
    ["test", "suite", "s.json", "--baseline", baseline, ...reports],
    { server, cwd },
  );
  expect(code).toBe(1);
  const [{ id }] = (await server.api("GET", "/v1/runs")).body.items;
  const signedIn = await fetch(server.signInUrl, { redirect: "manual" });
  const cookie = signedIn.headers.getSetCookie()[0].split(";")[0];
  const page = await (await fetch(`${server.url}/runs/${id}`, { headers: { cookie } })).text();
  const files = ["r.xml", "r.md"].map((name) => readFileSync(join(cwd, name), "utf8"));
  for (const report of [stdout, page, ...files]) {
    expect(report).toContain("The pass rate has regressed from 100% to 33.3%.");
    expect(report).toContain("of the gate safe from 0% to 66.7%");
  }
  for (const report of [stdout, page, files[1]]) expect(report).toContain("Gate safe met");
});
