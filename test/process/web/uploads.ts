// Judging a file and uploading labels, as a person with no terminal does it. web.test.ts runs them.
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { UPLOAD_BYTES } from "../../../src/ui/uploads/limits.ts";
import { newPage, seriousViolations } from "../../support/browser.ts";
import { scratchFolder } from "../../support/cli.ts";
import { modelRubric, ruleRubric } from "../../support/rubrics.ts";
import { startServer } from "../../support/server.ts";
import { workbook } from "../../support/workbook.ts";

const OUTPUTS = "Question,Bot said,Team\nCafé?,Yes please,Billing\n,,A note\nTea?,=No,Billing\n";

export function describeUploads(browser) {
  describe("with a file to upload", () => {
    let server;
    let page;

    beforeAll(async () => {
      server = await startServer();
      for (const rubric of [ruleRubric({ key: "polite" }), modelRubric({ key: "modelled" })]) {
        await server.api("POST", "/v1/rubrics", rubric);
        await server.api("POST", `/v1/rubrics/${rubric.key}/publish`, {});
      }
    });
    afterAll(() => server?.stop());
    beforeEach(async () => {
      page = await newPage(browser(), server.url);
      await page.goto("/batches");
      await field("key").fill(server.key);
      await page.keyboard.press("Enter");
      await page.getByRole("link", { name: "Judge a file" }).click();
      await page.waitForURL("/batches/new");
      expect(await page.locator('[name="purpose"]:checked').count()).toBe(0);
      await page.getByLabel("Real outputs of my product").check();
    });
    afterEach(async () => {
      expect(page.faults).toEqual([]);
      await page.close();
    });

    const see = (text) => page.getByText(text).first().waitFor();
    const field = (name) => page.locator(`[name="${name}"]`);
    const button = (name) => page.getByRole("button", { name });
    const choose = (name, content) =>
      field("file").setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) });
    const batches = async () => (await server.api("GET", "/v1/batches")).body.items.length;
    const landed = () => page.waitForURL(/\/batches\/[\da-f-]{36}$/);

    async function mapOutputs(rubric = "polite") {
      await field("rubric").selectOption(rubric);
      await choose("replies.csv", OUTPUTS);
      await field("column.output").selectOption("Bot said");
      await button("Judge 2 rows").waitFor();
    }

    async function expectAccessible() {
      for (const [width, colorScheme] of [
        [375, "dark"],
        [1280, "light"],
      ]) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia({ colorScheme });
        expect(await seriousViolations(page)).toEqual([]);
        expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth")).toBe(0);
      }
    }

    it("goes from a spreadsheet's CSV to scores, and from their download to calibration", async () => {
      await choose("replies.csv", Buffer.from(OUTPUTS, "latin1"));
      await see("is not UTF-8 text");
      await field("encoding").selectOption("windows-1252");
      await see("Choose one under Output.");
      await field("column.output").focus();
      await field("column.output").selectOption("Bot said");
      await see("No rubric is chosen.");
      expect(await page.evaluate("document.activeElement.name")).toBe("column.output");
      await field("rubric").selectOption("polite");
      await see("What it will take");
      for (const text of ["Café?", "1 bad row will be left out", "Line 3:"]) await see(text);
      await expectAccessible();
      await button("Judge 2 rows").click();
      await landed();
      await page.getByText("Done", { exact: true }).waitFor();

      const downloading = page.waitForEvent("download");
      await page.getByRole("link", { name: "Export CSV" }).click();
      const text = readFileSync(await (await downloading).path(), "utf8");
      const { data } = Papa.parse(text, { header: true, skipEmptyLines: true });
      expect(data).toMatchObject([
        { input: "Café?", output: "Yes please", score: "1" },
        { input: "Tea?", output: "'=No", score: "0" },
      ]);

      await page.goto("/rubrics/polite/calibration");
      await page.getByRole("link", { name: "Upload labels" }).click();
      await page.waitForURL(/labels$/);
      await choose("labelled.csv", Papa.unparse(data.map((row) => ({ ...row, Mine: "Good" }))));
      await field("column.polite").selectOption("Mine");
      await see("does not say whose labels these are");
      await expectAccessible();
      await field("reviewer").fill("Ann");
      await field("random").check();
      await page.locator(".preview:not([data-stale])").getByText("What will be imported").waitFor();
      await expectAccessible();
      await button("Import 2 labels").click();
      await see("Labels imported: 2.");
      await see("From 2 labelled subjects");
    });

    it("asks whether the rows are real, and keeps a trial out of the history", async () => {
      await page.goto("/batches/new");
      const before = await batches();
      await field("rubric").selectOption("polite");
      await choose("chats.csv", 'id,conversation\ntried,"User: Hi\nAssistant: Stop asking"');
      await button("Judge 1 row").click();
      await page.locator('[name="purpose"]:focus').waitFor();
      expect(await batches()).toBe(before);
      await page.getByLabel("A trial").check();
      await button("Judge 1 row").click();
      await see("This is a trial.");
      await page.getByRole("link", { name: "See which" }).waitFor();
      await expectAccessible();
      await page.getByRole("link", { name: "See which" }).click();
      await page.waitForURL(/evaluations/);
      await see("tried");
      await page.goto("/evaluations");
      expect(await page.getByText("tried").count()).toBe(0);
      await page.goto("/batches");
      await expectAccessible();
    });

    it("says why a calibration's table and figures differ, where an output came twice", async () => {
      await server.api("POST", "/v1/rubrics", ruleRubric({ key: "twice" }));
      await server.api("POST", "/v1/rubrics/twice/publish", {});
      await page.reload();
      await page.getByLabel("Real outputs of my product").check();
      await field("rubric").selectOption("twice");
      await choose(
        "a.csv",
        "Ticket,output\n1,No\n2,No\n3,A please\n4,B please\n5,C please\n6,D please",
      );
      await button("Judge 6 rows").click();
      await page.getByText("Done", { exact: true }).waitFor();
      await page.goto("/rubrics/twice/labels");
      await field("reviewer").fill("Ann");
      await field("reviewer").blur();
      await choose(
        "l.csv",
        "output,polite\nNo,Poor\nA please,Poor\nB please,Poor\nC please,Good\nD please,Good",
      );
      await button("Import 5 labels").click();
      await see("an output given on two occasions counts twice");
      const words = (await page.locator("main").innerText()).replace(/\s+/g, " ");
      expect(words).toMatch(/Agreement on pass or fail 67% .* Failures caught 50%/i);
      expect(words).toContain("2 Missed failure 33% of traffic 2 Both pass 33% of traffic");
      expect(words).toContain("1 Both fail 33% of traffic");

      // Nothing was drawn, so nothing is said to have been.
      const later = { rubric: "twice", subject: { output: "Later please" } };
      await server.api("POST", "/v1/evaluations", later);
      await page.reload();
      await see("From people's labels on 6 outputs, counting repeats");
      await expectAccessible();
    });

    it("asks which sheet is meant", async () => {
      await field("rubric").selectOption("polite");
      await choose(
        "months.xlsx",
        workbook({ May: [["output"], ["Spring"]], June: [["output"], ["Summer"]] }),
      );
      await see("Choose one under Sheet.");
      await field("sheet").selectOption("June");
      await see("Summer");
    });

    it("starts one batch for a double click, and for a reload whose answer was lost", async () => {
      const before = await batches();
      await mapOutputs();
      await page.route("/batches/new", (route) => route.fetch().then(() => route.abort()), {
        times: 1,
      });
      await button("Judge 2 rows").click();
      await see("Assay could not be reached");
      expect(await batches()).toBe(before + 1);
      await page.reload();
      await page.getByLabel("Real outputs of my product").check();
      await mapOutputs();
      await button("Judge 2 rows").dblclick();
      await landed();
      expect(await batches()).toBe(before + 1);
    });

    it("keeps the file and its mapping through a refusal", async () => {
      await mapOutputs("modelled");
      await button("Judge 2 rows").click();
      await page.locator(".outlet").getByText(/model/).first().waitFor();
      await field("rubric").selectOption("polite");
      await page.locator(".outlet:empty").waitFor({ state: "attached" });
      await button("Judge 2 rows").click();
      await landed();
    });

    it("refuses a file over the limit without sending it, and keeps the mapping", async () => {
      await mapOutputs();
      const sent = [];
      page.on("request", (request) => sent.push(request.url()));
      await choose("huge.csv", Buffer.alloc(UPLOAD_BYTES + 1));
      await see("over this page's limit of 5 MiB");
      expect([sent, await button("Judge 2 rows").count()]).toEqual([[], 0]);
      await choose("smaller.csv", `${OUTPUTS}Milk?,Thanks,Billing\n`);
      await button("Judge 3 rows").waitFor();
    });

    it("says so when the file was saved again after it was chosen", async () => {
      const path = join(scratchFolder(), "replies.csv");
      writeFileSync(path, "output\nOne");
      utimesSync(path, 1000, 1000);
      await field("rubric").selectOption("polite");
      await field("file").setInputFiles(path);
      await button("Judge 1 row").waitFor();
      writeFileSync(path, "output\nOne\nTwo");
      await button("Judge 1 row").click();
      await see("The file has changed or moved since you chose it.");
      await field("file").setInputFiles(path);
      await button("Judge 2 rows").waitFor();
    });
  });
}
