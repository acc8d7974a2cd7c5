import { afterAll, beforeAll, expect, it } from "vitest";
import { runCli } from "../support/cli.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { startServer } from "../support/server.ts";

let server;
const assay = (line) => runCli(line.split(" "), { server });

beforeAll(async () => {
  server = await startServer();
  await server.api("POST", "/v1/rubrics", ruleRubric({ key: "polite" }));
  await server.api("POST", "/v1/rubrics/polite/publish");
  for (let index = 0; index < 40; index++) {
    const metadata = { release: index < 20 ? "1.0" : "1.1", language: index % 2 ? "de" : "en" };
    const rude = metadata.release === "1.1" && metadata.language === "de";
    const subject = { output: `${rude ? "now" : "please"} ${index}` };
    const request = { rubric: "polite", subjectId: `reply-${index}`, subject, metadata };
    await server.api("POST", "/v1/evaluations", request);
  }
});
afterAll(() => server.stop());

it("prints a rubric's statistics by group, and an overview without a rubric", async () => {
  const { stdout } = await assay("stats polite --days 2 --by metadata.release");
  expect(stdout).toMatch(/Pass rate +75\.0% \(59\.8% to 85\.8%\)/);
  expect(stdout).toMatch(/1\.1 +20 +0 +0\.500/);
  expect(JSON.parse((await assay("stats polite --metadata language=de --json")).stdout).count).toBe(
    20,
  );
  expect((await assay("stats")).stdout).toMatch(/polite 1\.x +40 +0 +0\.750/);
  expect((await assay("stats --by day")).code).toBe(2);
});

it("exits 1 on drift, 0 without, and 3 with nothing to compare", async () => {
  const releases = "drift polite --key release --previous 1.0 --current 1.1";
  const { code, stdout } = await assay(releases);
  expect(code).toBe(1);
  expect(stdout).toMatch(/language = de .* dropped/);
  expect((await assay(`${releases} --metadata language=en`)).code).toBe(0);
  expect((await assay("drift polite")).code).toBe(3);
});

it("prints consensus, agreement and diagnostics", async () => {
  expect((await assay("consensus --record reply-1 --rubric polite")).stdout).toMatch(
    /Consensus +1\.000/,
  );
  expect((await assay("consensus --record nobody --rubric polite")).stdout).toContain(
    "Nobody has scored",
  );
  expect((await assay("agreement polite")).stdout).toContain("withheld until there are 20");
  expect((await assay("diagnose polite")).stdout).toMatch(/polite +40 +0\.750/);
});
