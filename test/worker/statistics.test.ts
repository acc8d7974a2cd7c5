import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { meanFigure, shareFigure } from "../../src/stats/intervals.ts";
import { ago, publishedKey, record, twoScoreRubric } from "../support/history.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { api, keyWith, ok, publish } from "../support/worker.ts";

const times = (n, make) => Array.from({ length: n }, (_, index) => make(index));
const stats = (ref, query = "") => ok("GET", `/v1/rubrics/${ref}/stats?${query}`);

describe("a rubric's statistics", () => {
  it("are null until something is judged, and then follow real evaluations", async () => {
    const { key } = await publish(ruleRubric());
    expect(await stats(key)).toMatchObject({ count: 0, meanScore: null, passRate: null });
    for (const output of ["please do", "please stop", "no"]) {
      await ok("POST", "/v1/evaluations", { rubric: key, subject: { output } });
    }
    expect(await stats(key)).toMatchObject({
      count: 3,
      failed: 0,
      meanScore: 0.666667,
      passRate: 0.666667,
      intervals: { passRate: shareFigure(2, 3).interval },
      criteria: [{ key: "polite", n: 3, meanScore: 0.666667 }],
    });
  });

  it("let nothing into a mean but whole, standing verdicts", async () => {
    const key = await publishedKey();
    await record(key, [
      { accuracy: 1, tone: null, cost: 0.0000005 },
      { accuracy: 0.5, cost: null },
      { status: "Failed", cost: 0.25 },
      { accuracy: 0, unjudged: true },
      { status: "Pending" },
      ...["Superseded", "Withdrawn"].map((status) => ({ accuracy: 0, status })),
      ...["SelfCheck", "Experiment"].map((purpose) => ({ accuracy: 0, purpose })),
    ]);
    expect(await stats(key)).toMatchObject({
      count: 2,
      failed: 2,
      unjudged: 1,
      failedShare: 0.5,
      meanScore: 0.75,
      passRate: 0.5,
      cost: 0.2500005,
      criteria: [
        { key: "accuracy", n: 2, meanScore: 0.75 },
        { key: "tone", n: 1, meanScore: 0.5 },
      ],
    });
  });

  it.each([
    [[0, 0], 0],
    [[0, null], null],
    [[null], null],
  ])("call verdicts that cost %j free only when none is unpriced", async (costs, cost) => {
    const key = await publishedKey();
    await record(
      key,
      costs.map((cost) => ({ accuracy: 1, cost })),
    );
    expect(await stats(key)).toMatchObject({ cost });
  });

  it("gain no certainty from repeats", async () => {
    const key = await publishedKey();
    const scores = [0.2, 0.5, 0.6, 0.9];
    const round = (fields = {}) =>
      scores.map((accuracy) => ({ accuracy, subject: `${accuracy}`, ...fields }));
    await record(key, [...round(), ...round({ daysAgo: 3 }), ...round({ reusedFrom: "earlier" })]);
    expect(await stats(key)).toMatchObject({
      count: 4,
      repeats: 8,
      intervals: { meanScore: meanFigure(scores).interval },
    });
  });

  it("cover one major version, and a draft on its own", async () => {
    const first = twoScoreRubric();
    const { key } = await publish(first);
    await record(key, [{ accuracy: 1 }]);
    await publish({ ...first, passThreshold: 0.7 });
    await record(key, [{ accuracy: 0.5 }]);
    await ok("POST", "/v1/rubrics", { ...first, notApplicablePolicy: "CountAsZero" });
    await record(`${key}@draft`, [{ accuracy: 0.1 }]);
    expect(await stats(`${key}@draft`)).toMatchObject({ count: 1, meanScore: 0.1 });
    await ok("POST", `/v1/rubrics/${key}/publish`);
    expect(await stats(key)).toMatchObject({ count: 0, rubric: { major: 2 } });
    expect(await stats(`${key}@1.0.0`)).toMatchObject({ count: 2, meanScore: 0.75 });
  });

  it("group and filter by day, model, agent and any metadata key", async () => {
    const key = await publishedKey();
    const odd = `it's "a.b"`;
    await record(key, [
      { accuracy: 1, daysAgo: 2, metadata: { [odd]: 7, beta: true }, agentId: "bot" },
      { accuracy: 0.5, daysAgo: 1, metadata: { [odd]: "7" } },
      { accuracy: 0, daysAgo: 1, model: "second" },
    ]);
    const groups = async (by) =>
      (await stats(key, `groupBy=${by}`)).groups.map(({ value, meanScore }) => [value, meanScore]);
    const day = (days) => ago(days).slice(0, 10);
    expect(await groups("day")).toEqual([
      [day(2), 1],
      [day(1), 0.25],
    ]);
    expect(await groups("model")).toEqual([
      ["first", 0.75],
      ["second", 0],
    ]);
    expect(await groups("agent")).toEqual([
      [null, 0.25],
      ["bot", 1],
    ]);
    expect(await groups(`metadata.${odd}`)).toEqual([
      ["7", 0.75],
      [null, 0],
    ]);
    for (const [query, count] of Object.entries({
      [`from=${day(1)}`]: 2,
      [`to=${day(1)}`]: 1,
      [`metadata.${odd}=7`]: 2,
      [`metadata.${odd}=7&metadata.beta=true`]: 1,
      "model=second": 1,
      "agentId=bot": 1,
    })) {
      expect((await stats(key, query)).count, query).toBe(count);
    }
  });

  it("say when a key has more values than are shown", async () => {
    const key = await publishedKey();
    await record(
      key,
      times(LIMITS.statisticsGroups + 5, (user) => ({ accuracy: 1, metadata: { user } })),
    );
    const { groups, moreGroups } = await stats(key, "groupBy=metadata.user");
    expect([groups.length, moreGroups]).toEqual([LIMITS.statisticsGroups, true]);
  });

  it("refuse a bad grouping, a backward period and a key that may not read", async () => {
    const path = `/v1/rubrics/${await publishedKey()}/stats`;
    expect((await api("GET", `${path}?groupBy=release`)).body.error.message).toContain(
      "metadata.KEY",
    );
    expect((await api("GET", `${path}?from=2026-02-01&to=2026-01-01`)).status).toBe(400);
    const key = await keyWith("evaluate");
    expect((await api("GET", path, undefined, { key })).status).toBe(403);
  });
});

it("gives an overview of the rubrics in use, a page at a time", async () => {
  const [busy, idle] = [
    await publishedKey({ key: "a-busy" }),
    await publishedKey({ key: "a-idle" }),
  ];
  await record(idle, [{ accuracy: 1, daysAgo: 40 }]);
  await record(await publishedKey({ key: "a-next" }), [{ status: "Failed" }]);
  await record(
    busy,
    times(20, (i) => (i % 2 ? { accuracy: 0.9, daysAgo: 8 } : { accuracy: 0.3 })),
  );
  const { items, nextCursor } = await ok("GET", "/v1/overview?limit=1");
  expect(items).toMatchObject([
    { count: 20, days: [{ meanScore: 0.9 }, { meanScore: 0.3 }], drift: { alert: true } },
  ]);
  expect((await ok("GET", `/v1/overview?limit=1&cursor=${nextCursor}`)).items).toMatchObject([
    { rubric: { key: "a-next" }, failedShare: 1, meanScore: null, drift: { alert: false } },
  ]);
});

describe("consensus", () => {
  const consensus = (key, query = "") =>
    ok("GET", `/v1/consensus?rubric=${key}&subjectId=s&${query}`);

  it("counts each rater's latest verdict, within one context", async () => {
    const key = await publishedKey();
    const verdicts = [
      { accuracy: 0, rater: "first" },
      { accuracy: 0.2, rater: "first" },
      { status: "Failed", rater: "first" },
      { accuracy: 0.3, rater: "second" },
      { accuracy: 1, rater: "person", evaluator: "Human" },
      { accuracy: 0, rater: "third", purpose: "SelfCheck" },
      { accuracy: 0.9, rater: "third", contextId: "test" },
    ];
    await record(
      key,
      verdicts.map((verdict) => ({ ...verdict, subject: "s" })),
    );
    expect(await consensus(key)).toMatchObject({
      score: 0.5,
      count: 3,
      failed: 1,
      humanMean: 1,
      aiMean: 0.25,
    });
    expect(await consensus(key, "method=median")).toMatchObject({ score: 0.3, method: "median" });
    expect(await consensus(key, "contextId=test")).toMatchObject({ score: 0.9, count: 1 });
    expect(await consensus(key, "subjectType=other")).toMatchObject({ score: null, count: 0 });
  });

  it("does not mix verdicts on a record with those on its replacement", async () => {
    const key = await publishedKey();
    const [old] = await record(key, [
      { accuracy: 0, subject: "s", content: "old" },
      { accuracy: 1, subject: "s", content: "new", rater: "second" },
    ]);
    expect(await consensus(key)).toMatchObject({ score: 1, count: 1 });
    expect((await consensus(key, `subjectDigest=${old.subjectDigest}`)).score).toBe(0);
  });
});

it("measures agreement between raters, overall and by criterion, and diagnoses criteria", async () => {
  const key = await publishedKey();
  const rate = (rater, evaluator, accuracy) =>
    times(24, (i) => ({ subject: `${i}`, rater, evaluator, accuracy: accuracy(i), tone: 1 }));
  await record(key, [
    ...rate("a", "Human", (i) => i % 2),
    ...rate("b", "Human", (i) => i % 2),
    ...rate("model", "LLM", (i) => 1 - (i % 2)),
    { status: "Failed" },
  ]);
  const agreement = (query) => ok("GET", `/v1/rubrics/${key}/agreement?${query}`);
  expect(await agreement("raters=human")).toMatchObject({ n: 24, raters: 2, kappa: { value: 1 } });
  const all = await agreement("");
  expect(all).toMatchObject({ raters: 3, failed: 1, kappa: { value: null } });
  expect(all.criteria.map(({ alphaInterval }) => Math.sign(alphaInterval.value))).toEqual([-1, 1]);
  expect(await ok("GET", `/v1/rubrics/${key}/diagnostics`)).toMatchObject({
    n: 24,
    failed: 1,
    criteria: [{ flags: [] }, { key: "tone", flags: ["RangeCollapse"] }],
  });
});

it("calibrates posted samples, and refuses a score off 0 to 1 with a hint", async () => {
  const samples = [
    { expected: 1, actual: 0.9 },
    { expected: 0, actual: 0.7 },
  ];
  expect(
    await ok("POST", "/v1/calibrate", { threshold: 0.6, samples, unlabelled: [0.8] }),
  ).toMatchObject({
    n: 2,
    bias: 0.3,
    agreement: 0.5,
    estimate: { unlabelled: 1 },
  });
  const { status, body } = await api("POST", "/v1/calibrate", {
    samples: [{ expected: 4, actual: 1 }],
  });
  expect([status, body.error.problems[0].path]).toEqual([400, "samples[0].expected"]);
  expect(body.error.hint).toContain("scale");
});
