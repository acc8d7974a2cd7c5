import { env } from "cloudflare:workers";
import { afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { CHORES } from "../../src/jobs/chores.ts";
import { answers, review, ruleRubric } from "../support/reviewing.ts";
import { placesHolding } from "../support/storage.ts";
import { api, context, eventually, ok, publish, scripted } from "../support/worker.ts";

const rubric = "aging";
beforeAll(() => publish(ruleRubric(rubric)));
const stats = () => ok("GET", `/v1/rubrics/${rubric}/stats`);
const judge = (n, text, right) =>
  ok("POST", "/v1/evaluations", {
    rubric,
    subjectId: `${rubric}-${n}`,
    subject: { data: { text, right, kind: right } },
  });
const start = Date.now();
const daysLater = (days) => vi.setSystemTime(start + days * 86_400_000);
afterEach(() => vi.useRealTimers());

describe("retention", () => {
  it("is off until it is set, and refuses ages that make no sense", async () => {
    expect(await ok("GET", "/v1/retention")).toEqual({
      eraseAfterDays: null,
      removeAfterDays: null,
      archiveAfterDays: null,
      safeMetadataKeys: [],
    });
    expect((await api("POST", "/v1/retention/run")).body.error.code).toBe("retention_off");
    for (const ages of [{ eraseAfterDays: 0 }, { eraseAfterDays: 9, removeAfterDays: 8 }]) {
      expect((await api("PUT", "/v1/retention", ages)).status).toBe(400);
    }
    expect((await api("POST", "/v1/retention/run", { dryRun: true })).status).toBe(400);
  });

  it("erases old content, removes older evaluations, and keeps labels, tests and examples", async () => {
    const settings = { model: (await scripted({})).name };
    await judge(0, "aged-removed", false);
    await judge(1, "aged-labelled", true);
    const label = await review(rubric, 1, "Kim", answers(true));
    await ok("PUT", "/v1/subjects/ticket/old", { text: "aged-record" });
    await ok("POST", "/v1/comparisons", {
      rubric: "builtin:answer-quality",
      a: "aged-pair",
      b: "b",
      settings,
    });
    await ok("POST", "/v1/tests", { name: "kept", rubric, input: "lasting-test", output: "x" });
    const run = await ok("POST", "/v1/runs", { test: "kept" });
    const report = await eventually(`/v1/runs/${run.id}`, { status: "Done" });
    const example = await ok("PUT", "/v1/subjects/ticket/example", { text: "lasting-example" });
    const examples = [{ subjectDigest: example.digest, answers: answers(true) }];
    await ok("POST", "/v1/prompts", { kind: "judge", name: "taught", from: "default", examples });
    daysLater(60);
    const middle = await judge(2, "aged-erased", true);
    daysLater(100);
    await judge(3, "lasting-recent", true);
    const calibration = await ok("GET", `/v1/rubrics/${rubric}/calibration`);
    const before = await stats();

    const ages = { eraseAfterDays: 30, removeAfterDays: 90 };
    const counts = { erased: 5, removed: 1, records: 2, comparisons: 1 };
    expect(await ok("POST", "/v1/retention/preview", ages)).toEqual({ ...counts, kept: 3 });
    expect(await placesHolding("aged-removed")).not.toEqual([]);

    await ok("PUT", "/v1/retention", ages);
    await CHORES.retainByAge(context(), "");
    const [{ id }] = (await ok("GET", "/v1/erasures")).items;
    await vi.waitFor(
      async () => expect(await context().scheduler.work()).toBeGreaterThan(Date.now()),
      20_000,
    );
    expect(await ok("GET", `/v1/erasures/${id}`)).toMatchObject({ status: "Done", ...counts });

    expect(await placesHolding("aged-")).toEqual([]);
    for (const kept of ["test", "example", "recent"]) {
      expect((await placesHolding(`lasting-${kept}`)).join()).toContain("payloads/");
    }
    for (const { id } of [label, middle]) {
      expect(await ok("GET", `/v1/evaluations/${id}`)).toMatchObject({
        score: 1,
        erasedAt: expect.any(String),
      });
    }
    expect(await ok("GET", `/v1/runs/${run.id}`)).toEqual(report);
    expect((await ok("GET", `/v1/rubrics/${rubric}/calibration`)).n).toBe(calibration.n);
    const after = await stats();
    // The verdict that was kept for its label is no sample of its period.
    expect([before.count, after.count]).toEqual([4, 2]);
    expect(after.population.description).toContain("no fair sample");
    const tagged = await ok("GET", `/v1/rubrics/${rubric}/stats?groupBy=metadata.plan`);
    expect(tagged).toMatchObject({ count: 1, population: { keptFrom: expect.any(String) } });
    await env.DB.exec("DELETE FROM stats_days; UPDATE stats_progress SET seq = 0");
    expect(await stats()).toEqual(after);
    expect(await ok("POST", "/v1/retention/run")).toMatchObject({ erased: 0, removed: 0 });
  });
});
