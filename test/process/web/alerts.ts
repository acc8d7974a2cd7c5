// Setting up Slack and its alert on the pages, and following a message back. web.test.ts runs these.
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { newPage, seriousViolations } from "../../support/browser.ts";
import { SECRET } from "../../support/platforms.ts";
import { startReceiver } from "../../support/receiver.ts";
import { ruleRubric } from "../../support/rubrics.ts";
import { startServer } from "../../support/server.ts";
import { linksOf, wordsOf } from "../../support/slack.ts";

export function describeAlerts(browser) {
  describe("with alerts", () => {
    let server;
    let slack;
    let page;
    const api = async (...call) => (await server.api(...call)).body;
    const see = (text) => page.getByText(text).first().waitFor();
    const click = (name) => page.getByRole("button", { name }).first().click();
    const soon = (read) => expect.poll(read, { timeout: 60_000 });
    const overflow = () => page.evaluate("document.documentElement.scrollWidth - innerWidth");

    beforeAll(async () => {
      [server, slack] = await Promise.all([startServer(), startReceiver()]);
      await api("POST", "/v1/rubrics", ruleRubric({ key: "polite" }));
      await api("POST", "/v1/rubrics/polite/publish", {});
      page = await newPage(browser(), server.url);
      await page.goto(server.signInUrl);
    });
    afterEach(() => expect(page.faults).toEqual([]));
    afterAll(async () => {
      await page?.close();
      await server?.stop();
      slack?.close();
    });

    it("lead from a form to Slack, and from an alert to its verdicts", async () => {
      await page.goto("/settings/sinks");
      await page.getByLabel(/^Name/).fill("support");
      await page.getByLabel("Webhook URL").fill(`${slack.url}/services/hidden-token`);
      await page.getByLabel("Alert when").fill("few");
      await click("Add the sink");
      await see("Give a number");
      expect(await seriousViolations(page)).toEqual([]);
      await page.getByLabel("Alert when").fill("1");
      await click("Add the sink");
      await see("The alert is clear.");
      await click("Send a test message");
      await see("The test message was delivered.");
      expect(wordsOf(slack.bodies()[0])).toContain("test message from the sink support");

      for (const subjectId of ["rude-1", "rude-2", "kind-1"]) {
        const output = subjectId === "kind-1" ? "please" : "No.";
        await api("POST", "/v1/evaluations", { rubric: "polite", subjectId, subject: { output } });
      }
      const alert = () => slack.bodies().find((message) => wordsOf(message).includes("Alert:"));
      await soon(alert).toBeDefined();
      await page.reload();
      await see("The alert is firing:");
      expect(await page.content()).not.toContain("hidden-token");
      const onPage = await page
        .getByRole("link", { name: "See what did not pass" })
        .getAttribute("href");
      for (const address of [onPage, linksOf(alert())["See what did not pass"]]) {
        await page.goto(address);
        expect(await page.locator("td a").allInnerTexts()).toEqual(["rude-2", "rude-1"]);
        expect(await page.locator(".chip").innerText()).toMatch(/^From .*\d:\d\d(?!:\d\d\.)/);
      }
    });

    it("edit a sink in fields, and change only what was touched", async () => {
      const sink = {
        name: "edited",
        kind: "slack",
        url: `${slack.url}/kept`,
        alert: { moreThan: 5 },
      };
      await api("POST", "/v1/sinks", sink);
      await page.goto("/settings/sinks/edited");
      await api("PATCH", "/v1/sinks/edited", { alert: { moreThan: 9 } });
      await page.getByText("Edit the settings").click();
      await page.getByLabel("Finished batches").uncheck();
      await page.getByLabel("Only what is failing").check();
      await page.getByText("More settings").click();
      await page.getByLabel("Reply quality").check();
      expect(await seriousViolations(page)).toEqual([]);
      await click("Save");
      await see("Saved.");
      expect(await api("GET", "/v1/sinks/edited")).toMatchObject({
        alert: { moreThan: 9 },
        events: ["drift.found", "evaluation.failed", "evaluation.submitted"],
        onlyFailing: true,
        rubrics: ["polite"],
      });

      await page.getByText("Edit the settings").click();
      await page.getByLabel("Alert when").fill("");
      await click("Save");
      await soon(() => api("GET", "/v1/sinks/edited")).not.toHaveProperty("alert");
      await page.getByText("The alert is clear.").waitFor({ state: "detached" });
      slack.answer = ({ path }) => (path === "/kept" ? { status: 404, body: "no_service" } : {});
      await click("Send a test message");
      await see("The webhook has been removed");
    });

    it("fit a phone, a delivery's long id included", async () => {
      const source = { name: "desk", kind: "generic", secret: SECRET, rubric: "polite" };
      await api("POST", "/v1/sources", { ...source, mapping: { id: "id", output: "answer" } });
      const id = "0123456789abcdef".repeat(6);
      await api("POST", "/v1/hooks/desk", { id }, { Authorization: `Bearer ${SECRET}` });
      await soon(async () => (await api("GET", "/v1/sources/desk")).counts.failed).toBe(1);
      await page.setViewportSize({ width: 375, height: 740 });
      for (const kind of ["slack", "webhook", "langfuse", "langsmith"]) {
        await page.goto(`/settings/sinks?kind=${kind}`);
        expect([await overflow(), await seriousViolations(page)], kind).toEqual([0, []]);
      }
      await page.goto("/settings/sources/desk");
      await page.locator("td a").click();
      await see("What arrived");
      expect(await page.locator(".heading").innerText()).toContain(id);
      expect([await overflow(), await seriousViolations(page)]).toEqual([0, []]);
    });
  });
}
