// One file, so that one browser runs at a time.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { LONG, MARKUP, storeAwkward } from "../support/awkward.ts";
import {
  describeInBrowser,
  launchBrowser,
  newPage,
  seriousViolations,
} from "../support/browser.ts";
import { runCli, scratchFolder } from "../support/cli.ts";
import { verdict } from "../support/scripted-control.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { describeAlerts } from "./web/alerts.ts";
import { describeDailyWork } from "./web/daily-work.ts";
import { describeLookingInto } from "./web/looking-into.ts";
import { describeStarting } from "./web/starting.ts";
import { describeUploads } from "./web/uploads.ts";

const WIDE = { width: 1280, height: 800 };
const PHONE = { width: 375, height: 740 };

describeInBrowser("the web pages", () => {
  let browser;
  let page;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  const see = (text) => page.getByText(text).first().waitFor();
  const click = (name) => page.getByRole("button", { name }).first().click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
  const field = (name) => page.locator(`[name="${name}"]`);
  const overflow = () => page.evaluate("document.documentElement.scrollWidth - innerWidth");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const open = async (path) => expect((await page.goto(path)).status(), path).toBe(200);

  describe("on a new installation", () => {
    let model;
    let server;
    beforeAll(async () => {
      model = await startScriptedModel();
      server = await startServer({ env: { OPENAI_BASE_URL: model.url, ASSAY_MODEL: "judge" } });
      page = await newPage(browser, server.url);
    });
    afterAll(async () => {
      await page?.close();
      await server?.stop();
      await model?.close();
    });

    it("signs in with the printed link once, and then with a key", async () => {
      await page.goto(server.signInUrl);
      await see("Welcome to Assay");
      expect(await page.evaluate("document.cookie")).toBe("");
      await click("Sign out");
      await page.waitForURL("**/sign-in");
      await page.goto(server.signInUrl);
      await see("has been used");
      expect(await seriousViolations(page)).toEqual([]);

      await page.goto("/rubrics");
      await page.getByLabel("API key").fill(server.key);
      await click("Sign in");
      await page.waitForURL("**/rubrics");
    });

    it("writes a rubric in the form, tries it, previews its prompt and publishes it", async () => {
      await follow("New rubric");
      await field("name").fill("Kind reply");
      await field("passThreshold").fill("70");
      await see("For 70%, write 0.7");
      await field("passThreshold").fill("0.7");
      await field("criteria[0].name").fill("Polite");
      await field("criteria[0].anchors.2").fill("Warm throughout.");
      await field("output").fill("It is five.");
      await click("Add a criterion");
      await page.locator('[name="criteria[1].name"]:focus').fill("Correct");
      await field("criteria[1].evidenceRequired").check();
      await field("scales.quality.levels[2].label").fill("Good");
      await see("It would be published as 1.0.0");

      await click("Preview the prompt");
      await page.locator("#trial").getByText("Warm throughout.").waitFor();
      model.script("judge", [
        verdict({ polite: "Good", correct: { answer: "Miss", quotes: ["five"] } }),
      ]);
      await click("Try the draft");
      await page.locator("#trial").getByText("Below threshold").waitFor();
      expect(await seriousViolations(page)).toEqual([]);

      await click("Publish…");
      await see("Publish Kind reply?");
      expect((await server.api("GET", "/v1/rubrics/kind-reply")).status).toBe(409);
      await click("Publish");
      await see("Published.");
      expect((await server.api("GET", "/v1/rubrics/kind-reply")).body).toMatchObject({
        version: "1.0.0",
        criteria: [{ anchors: { Good: "Warm throughout." } }, { evidenceRequired: true }],
      });
    });

    it("edits it as YAML, names a problem's line, and shows the diff with its bump", async () => {
      await follow("Edit");
      await see("It does not differ from 1.0.0");
      await click("Edit as YAML");
      const source = await field("source").inputValue();
      await field("source").fill(source.replace("passThreshold", "passTreshold"));
      await see(/Line 3.*Did you mean "passThreshold"/);
      await field("source").fill(source.replace("passThreshold: 0.7", "passThreshold: 0.6"));
      await see("a Minor bump");
      await click("Publish…");
      await see("Changes since 1.0.0");
      expect(await page.locator(".side").allInnerTexts()).toEqual(["1.0.0\n0.7", "Draft\n0.6"]);
      await click("Publish");
      await see("Published.");
      expect((await server.api("GET", "/v1/rubrics/kind-reply")).body.version).toBe("1.1.0");
    });

    it("evaluates, highlights the quote in place, and keeps a refused form's text", async () => {
      const correct = { answer: "Good", rationale: "The judge's reason.", quotes: ["is  four"] };
      model.script("judge", [verdict({ polite: "Good", correct })]);
      await follow("Evaluate");
      await field("input").fill("What is 2 + 3?");
      await click("Evaluate");
      await see("Give the output to judge");
      expect(await field("input").inputValue()).toBe("What is 2 + 3?");
      await field("output").fill("Glad you asked. It is\nfour.");
      await click("Evaluate");
      await see("Passed");
      expect(await page.locator("#quote-1 mark").textContent()).toBe("is\nfour");
      await follow("Prompt and reply");
      await see("Warm throughout.");
      await see("The judge's reason.");
    });

    it("reviews from the keyboard, blind, across a reload, and the calibration changes", async () => {
      await open("/rubrics/kind-reply/calibration");
      await see("Nothing is known of this judge yet");
      await follow("Label some");
      await click("Add to the queue");
      await see("Tasks added to the review queue: 1.");
      await page.waitForLoadState();

      await press("n");
      await page.locator(".criterion.current").waitFor();
      expect(await page.content()).not.toContain("The judge's reason.");
      await see("Warm throughout.");
      await press("2", "1", "Enter");
      await see("requires evidence");
      await press("]", "]", "]", "[", "e", "r");
      await page.keyboard.type("Sums: 2 + 3 is 5.");
      await page.reload();
      expect(await field("rationale.1").inputValue()).toBe("Sums: 2 + 3 is 5.");
      await press("Enter");
      await see("The judge's reason.");
      await page.waitForLoadState();
      await press("n");
      await see("no more tasks");

      const { items } = (await server.api("GET", "/v1/evaluations?evaluator=Human")).body;
      expect(items[0].criteria).toMatchObject([
        { level: "Partial" },
        { level: "Miss", rationale: "Sums: 2 + 3 is 5.", quotes: ["It is"] },
      ]);
      await open("/rubrics/kind-reply/calibration");
      await see("From 1 labelled subject");
      await page.getByRole("row", { name: /0\.25 1\.00 \+0\.75 Missed failure/ }).waitFor();
      await open("/");
      await see("Not enough evidence");
    });

    it("quotes what a pointer selects, and keeps the draft for another browser", async () => {
      await open("/evaluations?evaluator=LLM&rubric=kind-reply");
      await page.locator("td a").first().click();
      await click("Ask for a review");
      await see("Added to the review queue");
      await open("/review");
      await page.locator("td a").click();
      await page.getByText("Partial").first().click();
      await page.getByText("What is 2 + 3?").click({ clickCount: 3 });
      await click("Quote for “Polite”");
      await see("Draft saved");
      await page.evaluate("sessionStorage.clear()");
      await page.reload();
      expect(await field("quotes.0").inputValue()).toBe("What is 2 + 3?");
      expect(await page.locator(".option:has(:checked) strong").innerText()).toBe("Partial");
      const { items } = (await server.api("GET", "/v1/evaluations?rubric=kind-reply")).body;
      expect(new Set(items.map(({ subjectDigest }) => subjectDigest)).size).toBe(1);
    });

    it("changes nothing in a shipped rubric by passing it through the form", async () => {
      for (const key of ["assistant-reply", "builtin:groundedness"]) {
        await open(`/editor?rubric=${key}`);
        await click("Publish…");
        await see("The draft does not differ from 1.0.0");
      }
      await open("/editor");
      await field("key").fill("kind-reply");
      await click("Save draft");
      await see("Another rubric has the key");
      page.once("dialog", (leaving) => leaving.accept());
      await open("/");
    });

    it("makes a key that is shown once, and revokes it", async () => {
      await open("/settings/keys");
      await field("name").fill("Reader");
      await page.getByRole("checkbox", { name: /^read/ }).check();
      await click("Make the key");
      const headers = { Authorization: `Bearer ${await page.locator(".notice pre").innerText()}` };
      expect((await server.api("GET", "/v1/rubrics", undefined, headers)).status).toBe(200);
      page.once("dialog", (question) => question.accept());
      await click("Revoke");
      await see("The key was revoked");
      expect((await server.api("GET", "/v1/rubrics", undefined, headers)).status).toBe(401);
    });

    it("follows a batch to its end with no reload", async () => {
      const { promise: held, resolve: release } = Promise.withResolvers();
      model.script("judge", () => held.then(() => ({ status: 400, body: {} })));
      const batch = { rubric: "kind-reply", items: [{ subject: { output: "Hello" } }] };
      await open(`/batches/${(await server.api("POST", "/v1/batches", batch)).body.id}`);
      await see("Running");
      release();
      await page.getByRole("button", { name: "Retry 1 item" }).waitFor();
      await page.getByRole("cell", { name: "Could not judge", exact: true }).waitFor();
    });

    it("keeps markup and script inert wherever they are shown", async () => {
      page.on("dialog", (dialog) => page.faults.push(dialog.message()));
      for (const path of await storeAwkward(server, model, "markup", MARKUP)) {
        await open(path);
        expect(await page.locator("#injected, main script, main img").count(), path).toBe(0);
        expect(await page.locator("main").textContent(), path).toContain("<img src=x onerror");
      }
      expect(page.faults).toEqual([]);
    });

    it("fits very long content on a phone", async () => {
      await page.setViewportSize(PHONE);
      const paths = await storeAwkward(server, model, "long", LONG);
      const cutOff = (tables) => tables.filter((one) => one.scrollWidth > one.clientWidth).length;
      for (const path of [...paths, "/rubrics/long/versions"]) {
        await open(path);
        expect(await overflow(), path).toBe(0);
        expect.soft(await page.locator(".table:visible").evaluateAll(cutOff), path).toBe(0);
      }
      for (const path of paths.slice(0, 3)) {
        await open(path);
        expect(await seriousViolations(page), path).toEqual([]);
      }
    });
  });

  describeDailyWork(() => browser);
  describeUploads(() => browser);
  describeStarting(() => browser);
  describeAlerts(() => browser);
  describeLookingInto(() => browser);

  describe("under assay demo", () => {
    let demo;
    let paths;
    beforeAll(async () => {
      demo = await startServer({ command: "demo" });
      page = await newPage(browser, demo.url);
      await page.goto(demo.signInUrl);
      const first = async (list) => (await demo.api("GET", `/v1/${list}`)).body.items[0].id;
      const tabs = ["", "/trend", "/change", "/calibration", "/versions", "/diff"];
      const settings = [
        "models",
        "keys",
        "sources",
        "sources/helpdesk",
        "sinks",
        "sinks/team-alerts",
      ];
      paths = [
        ...["/", "/evaluate", "/rubrics", "/review", "/runs", "/docs"],
        ...["/evaluations?limit=20", "/batches?limit=5"],
        ...tabs.map((tab) => `/rubrics/support-reply${tab}`),
        ...settings.map((tab) => `/settings/${tab}`),
        "/editor?rubric=support-reply",
        `/evaluations/${await first("evaluations?outcome=GateFailed")}`,
        `/review/${await first("tasks?status=Open")}`,
        `/review/${await first("tasks?status=Done")}`,
        `/runs/${await first("runs")}`,
        `/batches/${await first("batches")}?limit=5`,
      ];
    }, 300_000);
    afterAll(async () => {
      await page?.close();
      await demo?.stop();
    });

    it("leads from the overview's drift to the slice that caused it, at a lasting address", async () => {
      await see("Well calibrated");
      await page.getByText(/Drift: no-refund-promise fell/).click();
      await follow("Link to this comparison");
      await page.waitForURL(/previousFrom=\d{4}/);
      await page.getByRole("row", { name: /topic: billing.*Fell/ }).waitFor();
      await open("/rubrics/support-reply/change?key=release&previous=2.3&current=2.4");
      await page.getByRole("row", { name: /Promises no refund.*Fell/ }).waitFor();
    });

    it("filters evaluations by metadata, pages them, and exports the same ones", async () => {
      await open("/evaluations?rubric=support-reply&outcome=Passed");
      await page.getByText("Metadata, subject").click();
      await field("tag").fill("topic");
      await field("tagValue").fill("returns");
      await click("Filter");
      await follow("Next page");
      await page.waitForURL(/metadata\.topic=returns&cursor=/);
      const href = await page.getByRole("link", { name: "JSON Lines" }).getAttribute("href");
      const lines = (await (await page.request.get(href)).text()).trim().split("\n");
      const kinds = lines.map(JSON.parse).map(({ metadata, outcome }) => metadata.topic + outcome);
      expect(lines.length).toBeGreaterThan(50);
      expect(new Set(kinds)).toEqual(new Set(["returnsPassed"]));
    });

    it.each([
      ["light", WIDE],
      ["dark", PHONE],
    ])(
      "has no serious accessibility violation on any page: %s, %j",
      { timeout: 300_000 },
      async (colorScheme, size) => {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize(size);
        for (const path of paths) {
          await open(path);
          expect.soft(await seriousViolations(page), path).toEqual([]);
          expect.soft(await overflow(), path).toBe(0);
        }
        expect(page.faults).toEqual([]);
      },
    );

    it("gives another link through assay sign-in", async () => {
      const { stdout } = await runCli(["sign-in", "--data", demo.data]);
      expect((await fetch(stdout.trim(), { redirect: "manual" })).status).toBe(303);
    });
  });
});

describe("assay demo", () => {
  it("refuses a folder that holds something else", async () => {
    const { code, stderr } = await runCli(["demo", "--data", scratchFolder({ "admin-key": "k" })]);
    expect([code, /is in use/.test(stderr)]).toEqual([2, true]);
  });
});
