// From raw outputs or a spreadsheet to a draft rubric. web.test.ts runs them.
import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { MARKUP } from "../../support/awkward.ts";
import { newPage, seriousViolations } from "../../support/browser.ts";
import { grouping } from "../../support/proposals.ts";
import { scriptModel } from "../../support/scripted-control.ts";
import { startJudgingServer } from "../../support/server.ts";

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const REPLIES = `id,Question,Bot said\nr1,When?,Friday.\nr2,When?,Soon.\nr3,When?,${quoted(MARKUP)}\nr4,When?,Soon.\n`;

export function describeStarting(browser) {
  describe("with no rubric", () => {
    let server;
    let page;
    beforeAll(async () => {
      server = await startJudgingServer();
      page = await newPage(browser(), server.url);
      await page.goto(server.signInUrl);
    });
    afterAll(async () => {
      await page?.close();
      await server?.stop();
    });
    afterEach(() => expect(page.faults).toEqual([]));

    const see = (text) => page.getByText(text).first().waitFor();
    const click = (name) => page.getByRole("button", { name }).click();
    const upload = (name, text) =>
      page
        .locator("[type=file]")
        .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
    const isClean = async () => expect(await seriousViolations(page)).toEqual([]);
    const versionsOf = async (key) =>
      (await server.api("GET", `/v1/rubrics/${key}/versions`)).body.items.map(
        ({ status }) => status,
      );

    async function openReplies() {
      await page.goto("/editor/start");
      await upload("replies.csv", REPLIES);
      await page.locator('[name="column.output"]').selectOption({ label: "Bot said" });
      await page.getByRole("button", { name: "Read 4 outputs" }).waitFor();
      await isClean();
      await click("Read 4 outputs");
      await see(/^Marked \d of 4/);
    }

    it("marks a file by keyboard, keeps the marks, and drafts a rubric that is not published", async () => {
      await openReplies();
      await page.keyboard.type("gbgoes on, no date\n");
      await see("Marked 2 of 4: 1 good and 1 bad.");
      await openReplies();
      await see("Output 3 of 4");
      await page.keyboard.type(`b${MARKUP}\nb\n`);
      await see("1 good and 3 bad. Bad with no note, which cannot be grouped: 1.");

      await scriptModel(server.model.url, "judge", [{ content: "I cannot." }]);
      await page.keyboard.press("Enter");
      await see("No rubric was proposed.");
      await scriptModel(server.model.url, "judge", grouping(["no-date", ["no-date", "rude-tone"]]));
      await click("Group the notes");
      await see("Failure modes");
      expect(await page.locator("#proposal h3:has(.badge)").allInnerTexts()).toEqual(
        expect.arrayContaining(["No date 2 outputs", "Rude tone 1 output", "In no group 1 output"]),
      );
      expect(await page.locator("#proposal").innerText()).toContain("goes on, no date");
      await isClean();

      await page.getByLabel("Name").fill("Big job");
      await click("Save as a draft");
      await see("Edit Big job");
      expect(await versionsOf("big-job")).toEqual(["Draft"]);
    });

    it("downloads the marks, and reads that file with its own marks first", async () => {
      await openReplies();
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        click("Download the marks"),
      ]);
      const saved = readFileSync(await download.path(), "utf8");
      await page.goto("/editor/start");
      await upload("marks.jsonl", saved.replace('"good"', '"bad"'));
      await click("Read 4 outputs");
      await see("Marked 4 of 4: 0 good and 4 bad.");
      expect(await page.locator('[name="note.1"]').inputValue()).toBe("goes on, no date");
    });

    it("takes recent traffic, and shows the same outputs after a reload", async () => {
      const judge = (output) =>
        server.api("POST", "/v1/evaluations", {
          rubric: "builtin:groundedness",
          subject: { context: "Nine.", input: "When?", output },
        });
      await scriptModel(server.model.url, "judge", [{}]);
      await page.goto("/editor/start");
      await click("Read recent outputs");
      await see("There is no recent traffic.");
      await judge("At eight.");
      await page.goto("/editor/start");
      await click("Read recent outputs");
      await see("Marked 0 of 1");
      await page.keyboard.type("bwrong hour");
      await judge("At nine.");
      await page.reload();
      await see("Marked 1 of 1");
      expect(await page.getByLabel("Note").inputValue()).toBe("wrong hour");
    });

    it("imports a spreadsheet as a draft, and replaces no other rubric", async () => {
      await server.api("POST", "/v1/rubrics", {
        name: "Tone",
        criteria: [{ id: "a", description: "A" }],
      });
      await page.goto("/editor/import");
      await upload("Tone.csv", "Criterion,Red,Green\nWarmth,Rude,Warm");
      await see("does not say which of its levels is best");
      await page.locator('[name="column.best"]').selectOption({ label: "Green" });
      await see('The levels score "Red" 0, "Green" 1.');
      await click("Save as a draft");
      await see("Another rubric has that name.");
      await isClean();
      await page.locator("[name=name]").fill("Warmth");
      await click("Save as a draft");
      await see("Edit Warmth");
      expect(await versionsOf("warmth")).toEqual(["Draft"]);
      expect((await server.api("GET", "/v1/rubrics/tone@draft")).body.criteria[0].key).toBe("a");
    });
  });
}
