import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { runCli } from "../support/cli.ts";
import { startJudgingServer } from "../support/server.ts";

let server;
const assay = (line, stdin?) => runCli(line.split(" "), { server, stdin });

beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

describe("assay subject", () => {
  it("stores and shows a record, then erases its words and keeps its score", async () => {
    await assay("subject put ticket a/1", "text: Call Ann on Friday");
    expect((await assay("subject show ticket a/1")).stdout).toContain("Call Ann");
    const about = { rubric: "builtin:answer-quality", subjectType: "ticket", subjectId: "a/1" };
    const { id, score } = (await server.api("POST", "/v1/evaluations", about)).body;

    expect(await assay("subject erase ticket a/1")).toMatchObject({
      code: 0,
      stdout: "Erased ticket/a/1 from 1 evaluation and 1 stored record. Its scores are kept.\n",
    });
    expect((await assay("subject show ticket a/1")).code).toBe(2);
    const { body } = await server.api("GET", `/v1/evaluations/${id}`);
    expect(body).toMatchObject({ status: "Submitted", score, explanation: null });
    expect((await server.api("GET", `/v1/evaluations/${id}/calls`)).body.items).toEqual([]);
  });

  it("keeps the metadata that retention lists as safe", async () => {
    expect((await assay("retention show")).stdout).toContain("takes all metadata");
    await assay("retention set --erase-after 90");
    expect((await assay("retention set --safe-metadata team,release")).stdout).toBe(
      "Content is erased after 90 days, and evaluations are kept.\nErasure keeps this metadata: team, release.\n",
    );
    expect((await assay("retention set --safe-metadata team,,")).code).toBe(2);
    const { body } = await server.api("POST", "/v1/evaluations", {
      rubric: "builtin:answer-quality",
      subjectId: "bo",
      subject: { input: "Hi", output: "Hello" },
      metadata: { team: "shop", email: "bo@example.com" },
    });
    await assay("subject erase content bo");
    const erased = await server.api("GET", `/v1/evaluations/${body.id}`);
    expect(erased.body.metadata).toEqual({ team: "shop" });
    expect((await assay("retention set --safe-metadata none")).stdout).toContain("takes all");
  });

  it("says so when a name had nothing to erase", async () => {
    expect((await assay("subject erase ticket typo")).stdout).toContain("Check the type and id");
    const { stdout } = await assay("subject erase ticket typo --json");
    expect(JSON.parse(stdout)).toMatchObject({ status: "Done", erased: 0, records: 0 });
  });
});

it("assay retention sets and shows the archive's age, and leaves it when others change", async () => {
  const shown = async (options) => (await assay(`retention set ${options}`)).stdout;
  expect(await shown("--archive-after 0")).toContain("move to the archive after 0 days.");
  expect(await shown("--archive-after 30d")).toContain("move to the archive after 30 days.");
  expect(await shown("--erase-after never")).toContain("move to the archive after 30 days.");
  expect((await assay("retention set --archive-after never")).code).toBe(2);
  expect(await shown("--archive-after auto")).toMatch(/^Retention is off.*\nErasure.*\n$/);
  expect((await server.api("GET", "/v1/retention")).body.archiveAfterDays).toBeNull();
});
