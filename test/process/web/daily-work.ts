// Ordinary jobs on the pages that must lose no work and give no wrong answer. web.test.ts runs them.
import { beforeAll, describe, expect, it } from "vitest";
import { LIMITS } from "../../../src/core/limits.ts";
import { seriousViolations } from "../../support/browser.ts";
import { startReceiver } from "../../support/receiver.ts";
import {
  group,
  isTrueAt,
  leaf,
  rubricOf,
  ruleRubric,
  times,
  YES_NO,
} from "../../support/rubrics.ts";
import { verdict } from "../../support/scripted-control.ts";
import { inSignedInTabs } from "../../support/tabs.ts";

export function describeDailyWork(browser) {
  describe("in daily work", () => {
    let server;
    let page;
    const { openTab, api, see, click, field, publish } = inSignedInTabs(browser, (begun) => {
      ({ server, page } = begun);
    });

    /** Clicks a button, turns down its question, and gives the question. */
    const questionOf = async (button) => {
      const asked = page.waitForEvent("dialog").then(async (dialog) => {
        await dialog.dismiss();
        return dialog.message();
      });
      await button.click();
      return asked;
    };
    const byRules = (key, criteria, fields = {}) => ({
      key,
      name: key,
      evaluator: "Deterministic",
      passThreshold: 0.7,
      scales: { yesNo: YES_NO },
      criteria: Object.entries(criteria).map(([path, more]) =>
        leaf(path, { scale: "yesNo", rule: isTrueAt(path), ...more }),
      ),
      ...fields,
    });

    describe("the editor", () => {
      it("refuses a stale save, keeps what was typed, and saves it when told to", async () => {
        await publish(rubricOf([leaf("a")], { key: "shared" }));
        await page.goto("/editor?rubric=shared");
        const other = await openTab("/editor?rubric=shared");
        await field("instructions", other).fill("Theirs.");
        await click("Save draft", other);
        await see("Saved.", other);

        await field("instructions").fill("Mine.");
        await click("Add a criterion");
        await field("criteria[1].name").fill("More");
        await click("Save draft");
        await see("changed after you opened it");
        expect(await seriousViolations(page)).toEqual([]);
        expect(await field("instructions").inputValue()).toBe("Mine.");
        expect((await api("GET", "/v1/rubrics/shared@draft")).instructions).toBe("Theirs.");

        await click("Save mine over it");
        await page.locator("#saved").waitFor();
        await field("instructions").fill("Mine again.");
        await click("Save draft");
        await page.locator("#saved").waitFor();
        expect((await api("GET", "/v1/rubrics/shared@draft")).instructions).toBe("Mine again.");
      });

      it("makes no key from the starter's name, and keeps a trial in sight across a save", async () => {
        server.model.script("judge", () => verdict({ "answers-the-question": "Partial" }));
        await page.goto("/editor");
        await field("output").fill("Pasted for a trial.");
        await click("Try the draft");
        const score = page.locator("#trial .figure").first();
        await score.waitFor();
        const [check, shown] = [
          await page.locator("#check").boundingBox(),
          await score.boundingBox(),
        ];
        expect(shown.y).toBeGreaterThanOrEqual(check.y + check.height);

        await click("Save draft");
        await see("Name the rubric before you save it");
        await field("name").fill("Named at last");
        await click("Save draft");
        await page.waitForURL("**/editor?rubric=named-at-last");
        expect(await field("output").inputValue()).toBe("Pasted for a trial.");
        expect(await score.innerText()).toBe("0.50");
      });

      it("says what goes with a group", async () => {
        await publish(
          rubricOf([group("style", [leaf("tone"), leaf("length")])], { key: "nested" }),
        );
        await page.goto("/editor?rubric=nested");
        const remove = page.locator('[value="remove criteria[0]"]');
        expect(await questionOf(remove)).toContain("2 criteria in it (tone, length)");
        expect(await field("criteria[0].criteria[1].name").inputValue()).toBe("length");
      });
    });

    describe("a review", () => {
      const scales = {
        ten: { type: "numeric", min: 1, max: 10, step: 1 },
        halves: { type: "numeric", min: 0, max: 1, step: 0.5 },
        digits: { type: "levels", levels: [0, 1, 2].map((n) => ({ label: `${n}`, value: n / 2 })) },
      };
      const criteria = ["ten", "ten", "ten", "halves", "digits"].map((scale, at) =>
        leaf(`c${at}`, { scale }),
      );
      beforeAll(() => publish({ key: "graded", name: "Graded", scales, criteria }));

      const taskOn = async (output) =>
        `/review/${(await api("POST", "/v1/tasks", { rubric: "graded", subject: { output } })).id}`;
      const type = async (keys, tab = page) => {
        await tab.locator(".criterion input:focus").waitFor();
        await tab.keyboard.type(keys);
      };
      const answersOn = async (path) => {
        const { review } = await api("GET", path.replace("/review", "/v1/tasks"));
        return review.criteria.map(({ value, level }) => value ?? level);
      };

      it("records the number that was typed, tells of dropped evidence, and can be corrected", async () => {
        const path = await taskOn("To be graded.");
        await page.goto(path);
        await type("10170.52");
        await page.getByText("Rationale and evidence").first().click();
        await field("quotes.0").fill("Words that are not there");
        await click("Submit");
        await see("quote_dropped");
        expect(await answersOn(path)).toEqual([10, 1, 7, 0.5, "2"]);

        await page.getByRole("link", { name: "Correct my review" }).click();
        await page.waitForURL(/correct=1/);
        await type("4");
        await click("Save the correction");
        await see("Corrected.");
        expect(await answersOn(path)).toEqual([4, 1, 7, 0.5, "2"]);
        const { items } = await api("GET", "/v1/evaluations?rubric=graded");
        expect(items.map(({ status }) => status)).toEqual(["Submitted", "Superseded"]);
      });

      it("does not let a stale tab erase another's answers unasked", async () => {
        const path = await taskOn("Open twice.");
        await page.goto(path);
        const other = await openTab(path);
        await type("9", other);
        await see("Draft saved", other);

        await type("23411");
        await see("changed in another tab");
        expect(await seriousViolations(page)).toEqual([]);
        const { saved } = await api("GET", path.replace("/review", "/v1/tasks"));
        expect(saved.answers).toEqual([{ key: "c0", value: 9 }]);
        await page.reload();
        await click("Keep mine");
        await see("Draft saved");
        await click("Submit");
        await see("Correct my review");
        expect(await answersOn(path)).toEqual([2, 3, 4, 1, "1"]);
      });

      it("says how many tasks were added, and whether subjects remain", async () => {
        await publish(byRules("queued", { ok: {} }));
        const subjects = [1, 2, 3].map((n) => ({ data: { ok: true, n } }));
        for (const subject of subjects)
          await api("POST", "/v1/evaluations", { rubric: "queued", subject });
        for (const subject of subjects)
          await api("POST", "/v1/tasks", { rubric: "queued", subject });
        const add = async (random) => {
          await page.goto("/review?rubric=queued");
          await page.getByText("Add subjects to the queue").click();
          await field("random").fill(random);
          await click("Add to the queue");
        };
        await add("2");
        await see("Add again to draw others");
        await add("2");
        await see("Every subject judged with this rubric is waiting");
        await api("POST", "/v1/evaluations", {
          rubric: "queued",
          subject: { data: { ok: false } },
        });
        await add("2");
        await see("Tasks added to the review queue: 1.");
      });
    });

    describe("settings", () => {
      it("do not let a new profile replace the one that has its name", async () => {
        const profile = { id: "priced", model: "one", baseUrl: server.model.url };
        await api("POST", "/v1/models", {
          ...profile,
          capabilities: [],
          inputPrice: 2,
          dailySpendCap: 5,
          outputPrice: 3,
        });
        await page.goto("/settings/models");
        for (const [name, value] of Object.entries({ ...profile, model: "two" }))
          await field(name).fill(value);
        await click("Save");
        await see('There is a profile "priced" already');
        expect(await api("GET", "/v1/models/priced")).toMatchObject({
          model: "one",
          dailySpendCap: 5,
        });
      });

      it("lead from a failed delivery to a mended mapping, after which no error stands", async () => {
        await publish(
          byRules(
            "mapped",
            { ok: {} },
            {
              criteria: [
                leaf("said", {
                  scale: "yesNo",
                  rule: {
                    path: "output",
                    operator: "exists",
                    levelWhenTrue: "Yes",
                    levelWhenFalse: "No",
                  },
                }),
              ],
            },
          ),
        );
        await page.goto("/settings/sources");
        await field("name").fill("desk");
        await field("kind").selectOption("generic");
        await field("rubric").selectOption("mapped");
        await page.getByText("More settings").click();
        await field("others").fill("mapping:\n  output: answer");
        await click("Add the source");
        const secret = await page.locator(".notice pre").innerText();
        await api(
          "POST",
          "/v1/hooks/desk",
          { reply: "Under another name" },
          { Authorization: `Bearer ${secret}` },
        );
        const counts = async () => (await api("GET", "/v1/sources/desk")).counts;
        await expect.poll(counts, { timeout: 60_000 }).toMatchObject({ failed: 1 });

        await page.getByRole("link", { name: "Go on" }).click();
        await see("Last error:");
        const remove = page.getByRole("button", { name: "Remove" });
        expect(await questionOf(remove)).toContain("1 delivery not yet judged");
        await page.locator("td a").click();
        await see('"reply": "Under another name"');
        expect(await seriousViolations(page)).toEqual([]);
        const settings = await field("settings").inputValue();
        await api("PATCH", "/v1/sources/desk", { dailyCap: 50 });
        await field("settings").fill(settings.replace("output: answer", "output: reply"));
        await click("Save");
        await click("Replay the failed");
        await see("Queued again");
        await expect.poll(counts, { timeout: 60_000 }).toMatchObject({ failed: 0, sampled: 1 });
        await page.reload();
        expect(await page.getByText("Last error:").count()).toBe(0);
        expect((await api("GET", "/v1/sources/desk")).dailyCap).toBe(50);
      });

      it("let a sink be pointed elsewhere and told to send now", async () => {
        const [down, up] = [await startReceiver(() => ({ status: 500 })), await startReceiver()];
        await publish(byRules("sent", { ok: {} }));
        const sink = { name: "team", kind: "webhook", url: down.url, rubrics: ["sent"] };
        await api("POST", "/v1/sinks", { ...sink, secret: `whsec_${"a".repeat(32)}` });
        await api("POST", "/v1/evaluations", { rubric: "sent", subject: { data: { ok: true } } });
        const state = () => api("GET", "/v1/sinks/team");
        await expect.poll(async () => (await state()).lastError, { timeout: 60_000 }).toBeTruthy();

        await page.goto("/settings/sinks/team");
        const remove = page.getByRole("button", { name: "Remove" });
        expect(await questionOf(remove)).toContain("1 message that it has not sent");
        await click("Send now");
        await see("Queued again");
        await page.getByText("Edit the settings").click();
        await field("url").fill(up.url);
        await page.locator('[name="rubrics"][value="sent"]').uncheck();
        await click("Save");
        await see("Saved.");
        await api("POST", "/v1/sinks/team/retry", {});
        await expect
          .poll(async () => (await state()).lastDeliveredAt, { timeout: 60_000 })
          .toBeTruthy();
        await page.reload();
        expect(await page.getByText("Last error:").count()).toBe(0);
        expect(await state()).not.toHaveProperty("rubrics");
        await api("DELETE", "/v1/sinks/team");
        await Promise.all([down.close(), up.close()]);
      });
    });

    describe("results", () => {
      it("list every kind of failure together, and an emptied filter stays empty", async () => {
        await publish(
          byRules("mixed", { a: { weight: 16 }, b: { weight: 6 }, c: { gate: { minimum: 1 } } }),
        );
        const judge = (subjectId, a, b, c) =>
          api("POST", "/v1/evaluations", {
            rubric: "mixed",
            subjectId,
            subject: { data: { a, b, c } },
          });
        await judge("fine", true, true, true);
        await judge("low", false, true, true);
        await judge("gated", true, true, false);
        const { id } = await judge("withdrawn", false, false, true);
        await api("POST", `/v1/evaluations/${id}/withdraw`, {});

        await page.goto("/evaluations?rubric=mixed&subjectId=fine&utm_source=mail");
        await page.getByText("Metadata, subject").click();
        await page.getByLabel("Subject id").fill("");
        await field("outcome").selectOption("Did not pass");
        await click("Filter");
        await page.waitForURL(/passed=false/);
        expect(await page.locator("td a").allInnerTexts()).toEqual(["gated", "low"]);
        const href = await page.getByRole("link", { name: "JSON Lines" }).getAttribute("href");
        expect((await (await page.request.get(href)).text()).trim().split("\n")).toHaveLength(2);
      });

      it("show a near miss as one, and evaluate on the version that is open", async () => {
        const near = byRules("near", { a: { weight: 16 }, b: { weight: 7 } });
        await publish(near);
        await publish({ ...near, passThreshold: 0.5 });
        await page.goto("/rubrics/near?version=1.0.0");
        await page.getByRole("link", { name: "Evaluate", exact: true }).click();
        await page.getByText("Context, a reference").click();
        await field("subject").fill('{"data": {"a": true, "b": false}}');
        await click("Evaluate");
        await see("Passes at 0.70");
        expect(await page.locator(".verdict .figure").innerText()).toBe("0.696");
      });

      it("take in the day that Until names", async () => {
        await publish(byRules("dated", { ok: {} }));
        const { createdAt } = await api("POST", "/v1/evaluations", {
          rubric: "dated",
          subject: { data: { ok: true } },
        });
        await page.goto("/rubrics/dated/change?utm_source=mail");
        await page.getByText("Compare other periods").click();
        await field("until").fill(createdAt.slice(0, 10));
        await click("Compare periods");
        await page.waitForURL(/until=/);
        await see("Judged by Deterministic");
        expect(await field("until").inputValue()).toBe(createdAt.slice(0, 10));
      });

      it("put a run's regressions on its first page, and list its result after a retry", async () => {
        const finished = async (path) => {
          await expect
            .poll(async () => (await api("GET", path)).status, { timeout: 120_000 })
            .toBe("Done");
        };
        const run = async (definition, more) => {
          const started = await api("POST", "/v1/runs", { definition, ...more });
          await finished(`/v1/runs/${started.id}`);
          return started;
        };
        const rubric = ruleRubric();
        const long = (last) => ({
          name: "long",
          rubric,
          cases: times(LIMITS.pageSize + 1, (n) => ({
            name: `c${n}`,
            input: n,
            output: n < LIMITS.pageSize ? "please" : last,
          })),
        });
        const { id } = await run(long("No."), { baselineRun: (await run(long("please"))).id });
        await page.goto(`/runs/${id}`);
        const fallen = page
          .getByRole("table", { name: "Cases that fell" })
          .or(page.getByLabel("Cases that fell"));
        expect(await fallen.first().locator("td a").allInnerTexts()).toEqual([
          `c${LIMITS.pageSize}`,
        ]);

        server.model.script("flaky", () => ({ content: "No idea" }));
        const one = {
          name: "flaky",
          rubric: rubricOf([leaf("a")], { passThreshold: 0.5 }),
          cases: [{ name: "c", input: 1, output: "1" }],
        };
        const { judgings } = await run(one, { settings: { model: "flaky" } });
        server.model.script("flaky", () => verdict({ a: 1 }));
        await api("POST", `/v1/batches/${judgings[0].batchId}/retry`, {});
        await finished(`/v1/batches/${judgings[0].batchId}`);
        await page.goto("/runs");
        expect(await page.getByRole("row", { name: /flaky/ }).innerText()).toContain("Passed");
      });

      it("go on following a run under the keyboard and after Cancel, and tell what never ran", async () => {
        const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
        const held = [first.promise, second.promise];
        server.model.script("slow", () => held.shift().then(() => verdict({ a: 1 })));
        const cases = [1, 2, 3].map((n) => ({ name: `case ${n}`, input: n, output: `${n}` }));
        const suite = { name: "slow", rubric: rubricOf([leaf("a")]), cases };
        const { id } = await api("POST", "/v1/runs", {
          definition: suite,
          settings: { model: "slow" },
          concurrency: 1,
        });
        await page.goto(`/runs/${id}`);
        await page.keyboard.press("Tab");
        await page.getByRole("button", { name: "Cancel" }).focus();
        first.resolve();
        await see("1 of 3 judged");
        await expect.poll(() => held.length, { timeout: 60_000 }).toBe(0);
        page.once("dialog", (question) => question.accept());
        await page.keyboard.press("Enter");
        await see("Cancelled");
        second.resolve();
        await see("2 of 3 judged");
        await page.getByRole("row", { name: /case 3 Not run/ }).waitFor();
      });
    });
  });
}
