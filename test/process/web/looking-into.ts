// From a verdict to its cause and to a test, and the forms on the way. web.test.ts runs them.
import { beforeAll, describe, expect, it } from "vitest";
import { seriousViolations } from "../../support/browser.ts";
import { group, leaf, modelRubric, rubricOf, ruleRubric } from "../../support/rubrics.ts";
import { verdict } from "../../support/scripted-control.ts";
import { inSignedInTabs } from "../../support/tabs.ts";

const PHONE = { width: 375, height: 740 };

export function describeLookingInto(browser) {
  describe("in looking into verdicts", () => {
    let server;
    let page;
    const { openTab, api, see, click, field, publish } = inSignedInTabs(browser, (begun) => {
      ({ server, page } = begun);
    });

    async function tabOfNewKey(name, scopes) {
      const { key } = await api("POST", "/v1/keys", { name, scopes });
      const tab = await openTab("/sign-in", []);
      await tab.getByLabel("API key").fill(key);
      await click("Sign in", tab);
      await see("Sign out", tab);
      return tab;
    }

    const follow = async (name, tab = page) => {
      const link = tab.getByRole("link", { name }).first();
      const address = await link.evaluate(({ href }) => href);
      await link.click();
      await tab.waitForURL(address);
    };
    const listed = () => page.locator("td a").allInnerTexts();
    const judge = (rubric, subject, more = {}) =>
      api("POST", "/v1/evaluations", { rubric, subject, ...more });
    /** Accessible, and on a phone no wider than the screen. */
    const expectFit = async (tab = page) => {
      expect(await seriousViolations(tab)).toEqual([]);
      const size = tab.viewportSize();
      await tab.setViewportSize(PHONE);
      const spills = `[document.documentElement, ...document.querySelectorAll(".table, .tabs")]
        .filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className)`;
      expect(await tab.evaluate(spills)).toEqual([]);
      await tab.setViewportSize(size);
    };

    it("makes a failure a test once, in a suite that can be seen, run and emptied", async () => {
      await publish(ruleRubric({ key: "kept" }));
      const first = await judge("kept", { input: "Can I have a refund?", output: "No." });
      const second = await judge("kept", { input: "When are you open?", output: "Never." });
      await page.goto(`/evaluations/${first.id}`);
      const stale = await openTab(`/evaluations/${first.id}`);
      await field("newSuite").fill("replies.yaml");
      await click("Add to the suite");
      await see("not end in .yaml");
      for (const tab of [page, stale]) await field("newSuite", tab).fill("Sam's replies");
      await click("Add to the suite");
      await see("Added to a new suite.");
      await expectFit();
      await click("Add to the suite", stale);
      await see("It was added already.", stale);

      await page.goto(`/evaluations/${second.id}`);
      expect(await field("newSuite").isVisible()).toBe(false);
      await click("Add to the suite");
      await follow("See the suite");
      await see("Can I have a refund?");
      await see(`assay test suite 'Sam'\\''s replies'`);
      await expectFit();
      await click("Judge the recorded outputs");
      await page.getByRole("cell", { name: "Failed", exact: true }).nth(1).waitFor();
      await page.getByLabel("Cases table").getByText("When are you open?").waitFor();

      await follow("Suites");
      await expectFit();
      await follow("Sam's replies");
      page.once("dialog", (question) => question.accept());
      await page
        .getByRole("row", { name: /refund/ })
        .getByRole("button")
        .click();
      await see("Removed.");
      expect(await listed()).toEqual([`from-${second.id.slice(-12)}`]);

      const reader = await tabOfNewKey("reader", ["read"]);
      for (const path of [`/evaluations/${first.id}`, "/suites/Sam's replies"]) {
        await reader.goto(path);
        expect(await reader.locator("main button").count(), path).toBe(0);
      }
    });

    it("lists and exports traffic, and the rest when asked or when it is named", async () => {
      await publish(ruleRubric({ key: "busy" }));
      const named = (subjectId, more = {}) =>
        judge("busy", { output: subjectId }, { subjectId, ...more });
      await named("sampled", { purpose: "ProductionSampling" });
      const trial = await named("trial", { purpose: "Experiment", metadata: { by: "ann" } });
      await named("tested", { purpose: "Test", metadata: { run: "r1" } });
      await api("POST", `/v1/evaluations/${(await named("withdrawn")).id}/withdraw`, {});
      await api("POST", "/v1/tasks", { rubric: "busy", subjectId: "sampled" });
      const exported = async () => {
        const href = await page.getByRole("link", { name: "JSON Lines" }).getAttribute("href");
        const lines = (await (await page.request.get(href)).text()).trim().split("\n");
        return lines.map((line) => JSON.parse(line).subjectId);
      };

      await page.goto("/evaluations?rubric=busy");
      await see("leave out trials, tests");
      expect([await listed(), await exported()]).toEqual([["sampled"], ["sampled"]]);
      await expectFit();
      await follow("Show them");
      await click("Filter");
      await see("Hide them");
      const all = ["sampled", "withdrawn", "tested", "trial", "sampled"];
      expect([await listed(), await exported()]).toEqual([all, all]);
      expect((await api("GET", "/v1/evaluations?rubric=busy")).items).toHaveLength(all.length);

      for (const [query, shown] of [
        ["subjectId=trial", "trial"],
        ["metadata.run=r1", "tested"],
        ["rubric=busy&purpose=Experiment", "trial"],
        ["rubric=busy&status=Withdrawn", "withdrawn"],
      ]) {
        await page.goto(`/evaluations?${query}`);
        expect(await listed(), query).toEqual([shown]);
      }
      await page.goto(`/evaluations/${trial.id}`);
      await follow("by: ann");
      expect(await listed()).toEqual(["trial"]);
    });

    it("calls a subject with no readable id by its words, until it is erased", async () => {
      await publish(ruleRubric({ key: "worded" }));
      const subject = { input: "Where is\nmy <b>parcel</b>?", output: "It left on Monday." };
      const subjectId = crypto.randomUUID();
      await judge("worded", subject, { subjectId });
      await judge("worded", subject, { subjectId: "ticket-7" });
      const { id } = await judge("worded", { output: `A long one. ${"More. ".repeat(20_000)}` });
      await api("POST", "/v1/tasks", { rubric: "worded", subject: { output: "In the queue" } });
      const long = expect.stringMatching(/^A long one\. More\..{0,70}…$/);

      await page.goto("/evaluations?rubric=worded");
      expect(await listed()).toEqual([long, "ticket-7", "Where is my <b>parcel</b>?"]);
      await see("It left on Monday.");
      await expectFit();
      await page.goto(`/evaluations/${id}`);
      expect(await page.locator("h1").innerText()).toEqual(long);
      await page.goto("/review?rubric=worded");
      expect(await listed()).toEqual(["In the queue"]);
      await expectFit();
      await page.goto("/editor?rubric=worded");
      expect(await field("past").innerText()).toContain("A long one.");

      // The other name keeps the content in storage.
      await api("DELETE", `/v1/subjects/content/${subjectId}`);
      for (const path of ["/evaluations?rubric=worded", "/rubrics/worded/change"]) {
        await page.goto(path);
        expect(await listed(), path).toContainEqual(long);
        expect(await page.content(), path).not.toContain("parcel");
      }
    });

    it("opens a disagreement with the person beside the judge, but not to a reviewer", async () => {
      await publish(modelRubric({ key: "disputed", settings: { model: "lenient" } }));
      const accuracy = { answer: "Good", rationale: "The sum looks right." };
      server.model.script("lenient", () => verdict({ accuracy, tone: "Good" }));
      const subject = { input: "What is 2 + 3?", output: "It is four." };
      const { id } = await judge("disputed", subject);
      const answers = [
        { key: "accuracy", level: "Poor", rationale: "It is five." },
        { key: "tone", level: "Good" },
      ];
      await api("POST", "/v1/reviews", { rubric: "disputed", subject, reviewer: "Ann", answers });
      await page.goto("/rubrics/disputed/calibration");
      await page.getByLabel("Disagreements table").getByRole("link").click();
      await see("The judge beside people");
      const rows = await page.locator("li:has(.raters)").allInnerTexts();
      expect(rows.map((row) => row.replace(/\s+/g, " "))).toEqual([
        "Accuracy Differs Judge (lenient) Good The sum looks right. Ann Poor It is five.",
        "Tone Judge (lenient) Good A scripted rationale. Ann Good",
      ]);
      await expectFit();
      await see("The judge misses this failure.");
      await click("Add to the suite");
      await see("It will pass until the judge catches this failure.");
      await page.reload();
      await see("until this case fails on its recorded output");

      const blind = await tabOfNewKey("bob", ["read", "review"]);
      await api("POST", "/v1/tasks", { rubric: "disputed", subject, assignee: "bob" });
      await blind.goto(`/evaluations/${id}`);
      await see("Hidden while you review", blind);
      expect(await blind.content()).not.toMatch(/It is five|looks right/);
    });

    describe("the editor's form", () => {
      const draft = (key) => api("GET", `/v1/rubrics/${key}@draft`);
      const save = async () => {
        await click("Save draft");
        await page.locator("#saved").waitFor();
      };

      it("gives a criterion a rule, tries it, and drops it", async () => {
        await page.goto("/editor");
        await field("name").fill("Ruled");
        await click("Answer by a rule");
        await see(": Values This is empty.");
        await page.locator('[name="criteria[0].rule.values"]:focus').fill("sorry");
        await field("criteria[0].rule.levelWhenFalse").selectOption("Partial");
        await field("scales.quality.levels[1].label").fill("Half");
        await field("output").fill("Go away.");
        await click("Try the draft");
        expect(await page.locator("#trial .figure").innerText()).toBe("0.50");
        await expectFit();
        await save();
        expect((await draft("ruled")).criteria[0].rule).toEqual({
          path: "output",
          operator: "contains",
          values: ["sorry"],
          levelWhenTrue: "Meets",
          levelWhenFalse: "Half",
        });
        await click("Drop the rule");
        await see("Answer by a rule");
        await save();
        expect((await draft("ruled")).criteria[0]).not.toHaveProperty("rule");
      });

      it("bans phrases in any letter case, and shows them again as they were typed", async () => {
        const [test, values] = ["operator", "values"].map((name) =>
          field(`criteria[0].rule.${name}`),
        );
        await page.goto("/editor");
        await field("name").fill("Banning");
        await click("Answer by a rule");
        await see("One text, in exactly this letter case.");
        await values.fill("stop asking\n$5 (net)");
        await see("For several phrases, choose the test “contains none of these phrases”");
        await test.selectOption("contains none of these phrases");
        await see("One phrase a line.");
        for (const [output, score] of [
          ["STOP Asking!", "0.00"],
          ["It is 5 net.", "1.00"],
        ]) {
          await field("output").fill(output);
          await click("Try the draft");
          await page.locator("#trial .figure", { hasText: score }).waitFor();
        }
        await save();
        const { rule } = (await draft("banning")).criteria[0];
        expect(rule).toMatchObject({ operator: "matches", levelWhenFalse: "Meets" });
        await page.reload();
        expect([await test.inputValue(), await values.inputValue()]).toEqual([
          "noPhrase",
          "stop asking\n$5 (net)",
        ]);
        await expectFit();
        await save();
        expect((await draft("banning")).criteria[0].rule).toEqual(rule);
      });

      it("leads from a warning to the policy, and keeps all that was not touched", async () => {
        const outcomes = { levelWhenTrue: 1, levelWhenFalse: 0 };
        const calls = {
          path: "toolCalls",
          operator: "callsMatch",
          values: [],
          match: { order: "any", tools: ["a, b"] },
          ...outcomes,
        };
        const values = ["5", 5, " padded ", "two\nlines", "", { path: "reference" }];
        const among = { path: "output", operator: "in", values, each: "all", ...outcomes };
        const criteria = [
          group("safe", [leaf("inner", { hints: ["Look twice."] })], { gate: { minimum: 1 } }),
          leaf("calls", { rule: calls, passScore: 0.5 }),
          leaf("among", { rule: { ...among, notApplicableWhenMissing: true } }),
        ];
        await publish(rubricOf(criteria, { key: "warned" }));
        await page.goto("/editor?rubric=warned");
        await see("Set “If not applicable” to “Not allowed”");
        await expectFit();
        await page.locator("#check button", { hasText: "If not applicable" }).click();
        await page.locator("select:focus").selectOption("Not allowed");
        await field("criteria[2].rule.values").press("Control+End");
        await page.keyboard.type("\nadded");
        await save();
        expect(await page.locator("#check").innerText()).not.toContain("skips this gate");
        criteria[0].criteria[0].notApplicablePolicy = "NotAllowed";
        values.push("added");
        expect((await draft("warned")).criteria).toEqual(criteria);
      });
    });

    describe("a model that does not answer", () => {
      const hang = (name) => {
        const { promise, resolve } = Promise.withResolvers();
        server.model.script(name, () =>
          promise.then(() => verdict({ accuracy: "Good", tone: "Good" })),
        );
        return resolve;
      };

      it("is waited for in plain sight, and stopping loses nothing", async () => {
        const release = hang("stuck");
        await publish(modelRubric({ key: "awaited", settings: { model: "stuck" } }));
        await page.clock.install();
        await page.goto("/evaluate?rubric=awaited");
        await field("output").fill("Typed with care.");
        await click("Evaluate");
        await see("Waiting for the model");
        await page.clock.fastForward(75_000);
        await see("The model stuck has not finished answering");
        expect(await page.getByRole("timer").innerText()).toMatch(/^\d+ min \d+ s$/);
        await expectFit();
        await click("Stop waiting");
        await see("You stopped waiting.");
        expect(await field("output").inputValue()).toBe("Typed with care.");
        release();
        await click("Evaluate");
        await see("Passed");
      });

      it("leaves the form as it was when the judge gives up", async () => {
        server.model.script("silent", [{ hang: true }]);
        await publish(
          modelRubric({ key: "given-up", settings: { model: "silent", timeoutMs: 1000 } }),
        );
        await page.goto("/evaluate?rubric=given-up");
        await field("output").fill("Typed with care.");
        await click("Evaluate");
        await see("no answer within 1000 ms");
        await see("assay doctor");
        await expectFit();
        expect(await field("output").inputValue()).toBe("Typed with care.");
      });

      it("does not keep a draft from being saved during its trial", async () => {
        const release = hang("dawdling");
        await publish(modelRubric({ key: "tried", settings: { model: "dawdling" } }));
        await page.goto("/editor?rubric=tried");
        await field("output").fill("On trial.");
        await click("Try the draft");
        await click("Stop waiting");
        await click("Try the draft");
        await field("instructions").fill("Be fair.");
        await click("Save draft");
        await page.locator("#saved").waitFor();
        await see("Waiting for the model");
        await expectFit();
        release();
        await page.locator("#trial").getByText("Passed").waitFor();
      });
    });

    it("takes a pasted conversation in any box, and asks where it is in doubt", async () => {
      await publish(ruleRubric({ key: "pasted" }));
      const messages = [
        { role: "user", content: "Help me, please." },
        { role: "assistant", content: "No." },
      ];
      const paste = async (box, text) => {
        await page.goto("/evaluate?rubric=pasted");
        await page.getByText("Context, a reference").click();
        await field(box).fill(text);
        await click("Evaluate");
      };
      for (const [box, text] of [
        ["subject", "**User:** Help me, please.\n\n**Assistant:** No.\n"],
        ["output", "User: Help me, please. / Assistant: No."],
        ["input", JSON.stringify(messages)],
      ]) {
        await paste(box, text);
        await see("Below threshold");
        const judged = await api("GET", `/v1${new URL(page.url()).pathname}/subject`);
        expect(judged.data, box).toEqual({ messages });
      }
      await paste("subject", "Ann: Hello\nBob: Hi");
      await see("which of Ann, Bob is the assistant");
      expect(await field("subject").inputValue()).toBe("Ann: Hello\nBob: Hi");
      await expectFit();
    });

    it("offers the releases that exist, and keeps dates that are out of order", async () => {
      await publish(ruleRubric({ key: "released" }));
      await publish(ruleRubric({ key: "elsewhere" }));
      for (const release of ["2.8", "2.9", "2.10"])
        await judge("released", { output: release }, { metadata: { release, team: "a" } });
      await judge("elsewhere", { output: "x" }, { metadata: { release: "9" } });
      await page.goto("/rubrics/released/change");
      await page.getByText("Compare other periods").click();
      const offered = await field("previous").locator("option").allInnerTexts();
      expect(offered).toEqual(["2.10", "2.9", "2.8"]);
      await expectFit();
      await page.getByRole("button", { name: "Compare", exact: true }).click();
      await see("Before: release 2.9");
      await see("After: release 2.10");

      await page.getByText("Compare other periods").click();
      const dates = { previousFrom: "2026-03-01", previousUntil: "2026-03-07" };
      Object.assign(dates, { from: "2026-03-14", until: "2026-03-08" });
      for (const [name, value] of Object.entries(dates)) await field(name).fill(value);
      await click("Compare periods");
      await see("The later period ends before it begins.");
      for (const [name, value] of Object.entries(dates))
        expect(await field(name).inputValue()).toBe(value);
      await expectFit();
      await field("until").fill("2026-03-14");
      await click("Compare periods");
      await see("After: 14 Mar to 14 Mar");
    });

    describe("a review whose task was submitted meanwhile", () => {
      beforeAll(() => publish(modelRubric({ key: "twice" })));
      const taskOn = (output) => api("POST", "/v1/tasks", { rubric: "twice", subject: { output } });
      const submitAs = (id, reviewer) =>
        api("POST", `/v1/tasks/${id}/submit`, {
          reviewer,
          answers: ["accuracy", "tone"].map((key) => ({ key, level: "Good" })),
        });
      const answer = async () => {
        await page.locator(".criterion input:focus").waitFor();
        await page.keyboard.type("12");
        await click("Submit");
      };
      const standing = async ({ subjectDigest }) => {
        const query = `subjectDigest=${subjectDigest}&status=Submitted`;
        const { items } = await api("GET", `/v1/evaluations?${query}`);
        return items.map(({ rater, criteria }) => [rater, ...criteria.map(({ level }) => level)]);
      };

      it("is carried into a correction", async () => {
        const task = await taskOn("Mine twice.");
        await page.goto(`/review/${task.id}`);
        await submitAs(task.id, "admin");
        await answer();
        await see("you have already submitted this review");
        await expectFit();
        await click("Save these as a correction");
        await see("Corrected.");
        expect(await standing(task)).toEqual([["admin", "Poor", "Fair"]]);
      });

      it("is kept as a second opinion, where the first was someone else's", async () => {
        const task = await taskOn("Theirs first.");
        await page.goto(`/review/${task.id}`);
        await submitAs(task.id, "Ann");
        await answer();
        await see("Ann has already submitted this task");
        await click("Save these as a second opinion");
        await see("Beside the other verdicts");
        await expectFit();
        expect(await standing(task)).toEqual([
          ["admin", "Poor", "Fair"],
          ["Ann", "Good", "Good"],
        ]);
      });
    });

    it("fits the Versions tab on a phone, with each row's buttons on one line", async () => {
      const rubric = ruleRubric({ key: "versioned" });
      for (const passThreshold of [0.5, 0.6]) await publish({ ...rubric, passThreshold });
      await api("POST", "/v1/rubrics/versioned@1.0.0/retire", {});
      await api("POST", "/v1/rubrics", { ...rubric, passThreshold: 0.7 });
      await page.goto("/rubrics/versioned/versions");
      await expectFit();
      await page.setViewportSize(PHONE);
      const buttons = page.getByRole("row", { name: /Discard/ }).locator("button, .button");
      const tops = await buttons.evaluateAll((all) =>
        all.map((one) => one.getBoundingClientRect().top),
      );
      expect(tops).toEqual([tops[0], tops[0]]);
    });
  });
}
