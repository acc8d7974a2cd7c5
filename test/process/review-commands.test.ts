import { afterAll, expect, it } from "vitest";
import { runCli } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

const server = await startJudgingServer();
afterAll(server.stop);

const assay = (line) => runCli(line.split(" "), { server });
const reply = async (line) => JSON.parse((await assay(`${line} --json`)).stdout);

async function publish(id, { weight = 1, ...more } = {}) {
  const criteria = [{ id: "quality", description: "It is useful.", weight }];
  await server.api("POST", "/v1/rubrics", { id, name: id, criteria, ...more });
  expect((await server.api("POST", `/v1/rubrics/${id}/publish`)).status).toBe(200);
}

it("opens, lists, shows, assigns and skips a task", async () => {
  await publish("asked");
  await server.api("PUT", "/v1/subjects/ticket/t1", { output: "Your parcel is on its way." });
  const { id } = await reply("review open -r asked --entity ticket --record t1 --assignee Ann");
  const [listed, shown, refused] = await Promise.all([
    assay("review list -r asked --assignee ann"),
    assay(`review show ${id} --reviewer Ann`),
    assay(`review skip ${id} --reviewer Bo`),
  ]);
  expect(listed.stdout).toMatch(new RegExp(`${id} +asked@1.0.0 +t1 +Open +Ann +requested`));
  expect(shown.stdout).toContain("Your parcel is on its way.");
  expect(shown.stdout).toContain(`assay review submit ${id} quality=… --reviewer Ann`);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("assigned to Ann") });

  expect(await reply(`review assign ${id} Bo`)).toMatchObject({ assignee: "Bo" });
  expect(await reply(`review assign ${id}`)).toMatchObject({ assignee: null });
  await assay(`review skip ${id} --reviewer Bo --note unsure`);
  expect((await reply("review list --status skipped")).items).toMatchObject([
    { id, skips: [{ reviewer: "Bo", note: "unsure" }] },
  ]);
});

it("lets no judge through CI on the figures of another", { timeout: 120_000 }, async () => {
  await publish("gated");
  server.model.script("judge", [verdict({ quality: 5 })]);
  const answers = [{ key: "quality", value: 5 }];
  for (const output of ["One", "Two", "Three"]) {
    const about = { rubric: "gated", subject: { output } };
    await server.api("POST", "/v1/evaluations", about);
    await server.api("POST", "/v1/reviews", { ...about, reviewer: "Ann", answers });
  }
  const gate = (more = "") => assay(`calibrate -r gated --min-agreement 0.3${more}`);
  const unproven = { code: 1, stderr: expect.stringContaining("present judge has judged no") };
  expect((await gate()).code).toBe(0);

  await publish("gated", { settings: { model: "untried" } });
  expect(await Promise.all([gate(), gate(" --model judge")])).toMatchObject([
    unproven,
    { code: 0 },
  ]);

  await publish("gated", { weight: 2 });
  expect(await Promise.all([gate(), reply("calibrate -r gated")])).toMatchObject([
    unproven,
    { n: 3, labels: { rescored: 3 } },
  ]);
});
