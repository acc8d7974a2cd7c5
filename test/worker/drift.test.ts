import { describe, expect, it } from "vitest";
import { ago, publishedKey, record, twoScoreRubric } from "../support/history.ts";
import { api, ok, publish } from "../support/worker.ts";

/** Forty verdicts round 0.8, changed by `fields`. */
const week = (daysAgo, fields = (_index, _usual) => ({})) =>
  Array.from({ length: 40 }, (_, index) => {
    const usual = 0.7 + (index % 5) * 0.05;
    return { daysAgo, accuracy: usual, tone: usual, ...fields(index, usual) };
  });
const lower = (usual) => ({ accuracy: usual - 0.3, tone: usual - 0.3 });
const drift = (key, query = "") => ok("GET", `/v1/rubrics/${key}/drift?${query}`);

async function driftOf(verdicts, query?) {
  const key = await publishedKey();
  await record(key, verdicts);
  return drift(key, query);
}

describe("drift", () => {
  it("takes an outage for a rise in failures, and for no drop", async () => {
    const outage = week(1, (i) => (i % 2 ? { status: "Failed" } : { accuracy: 0, unjudged: true }));
    expect(await driftOf([...week(8), ...week(1), ...outage])).toMatchObject({
      alert: true,
      score: { alert: false, drop: 0 },
      failedShare: { alert: true, drop: -0.5 },
      cause: null,
      current: { count: 40, failed: 40 },
    });
  });

  it("is quiet on an unchanged week, a rise, and without a previous week", async () => {
    expect((await driftOf([...week(8), ...week(1)])).message).toBe("No drop beyond noise.");
    expect((await driftOf([...week(8, (_, usual) => lower(usual)), ...week(1)])).alert).toBe(false);
    expect(await driftOf(week(1))).toMatchObject({ alert: false, score: { drop: null } });
  });

  it("names the criterion and the slice that fell, with examples", async () => {
    const metadata = (i) => ({ language: i % 2 ? "de" : "en", request: crypto.randomUUID() });
    const report = await driftOf([
      ...week(8, (i) => ({ metadata: metadata(i) })),
      ...week(1, (i) => ({ metadata: metadata(i), ...(i % 2 && { tone: 0.1 }) })),
    ]);
    expect(report).toMatchObject({
      alert: true,
      focus: "tone",
      cause: "subjects",
      judgeChanges: [],
      criteria: [
        { key: "tone", drop: 0.35, alert: true },
        { key: "accuracy", alert: false },
      ],
      slices: [
        { key: "language", value: "de", drop: 0.7, alert: true },
        { value: "en", alert: false },
      ],
    });
    const example = await ok("GET", `/v1/evaluations/${report.examples[0].evaluationId}`);
    expect(example.metadata.language).toBe("de");
  });

  it("mentions a slice that fell while the whole held, without an alert", async () => {
    const metadata = (i) => ({ plan: i < 10 ? "free" : "paid" });
    const current = (i, usual) => (i < 10 ? lower(usual) : { accuracy: 0.9, tone: 0.9 });
    const { alert, message } = await driftOf(
      [
        ...week(8, (i) => ({ metadata: metadata(i) })),
        ...week(1, (i, usual) => ({ metadata: metadata(i), ...current(i, usual) })),
      ],
      "passRateThreshold=0.3",
    );
    expect([alert, message]).toEqual([false, expect.stringContaining('plan is "free"')]);
  });

  it("alerts on the pass rate where no mean falls past the threshold", async () => {
    const near = (daysAgo, failing) =>
      week(daysAgo, (i) => ({ accuracy: i < failing ? 0.55 : 0.62, tone: 0.6 }));
    const verdicts = [...near(8, 0), ...near(1, 20)];
    expect(await driftOf(verdicts)).toMatchObject({
      alert: true,
      score: { alert: false },
      passRate: { drop: 0.5 },
    });
    expect((await driftOf(verdicts, "threshold=0.05")).alert).toBe(false);
  });

  it("leaves a retried record in the week that it arrived", async () => {
    const outage = (daysAgo, fields) => week(daysAgo, (i) => ({ subject: `${i}`, ...fields }));
    const retried = outage(1, { accuracy: 0, tone: 0 });
    const report = await driftOf([
      ...week(8),
      ...outage(8, { status: "Failed" }),
      ...week(1),
      ...retried,
    ]);
    expect(report).toMatchObject({
      alert: false,
      previous: { count: 80, failed: 0, meanScore: 0.4 },
      current: { count: 40, repeats: 0, meanScore: 0.8 },
    });
  });

  it("takes no old record that a new major version judges for this week's", async () => {
    const rubric = twoScoreRubric();
    const { key } = await publish(rubric);
    const old = (daysAgo) => week(daysAgo, (i) => ({ subject: `${i}`, accuracy: 0, tone: 0 }));
    await record(key, old(20));
    await publish({ ...rubric, notApplicablePolicy: "CountAsZero" });
    await record(key, [...week(8), ...week(1), ...old(1)]);
    expect(await drift(key)).toMatchObject({ alert: false, current: { count: 40, repeats: 40 } });
  });

  it("counts the unchanged answers too, where the same ids are answered again", async () => {
    const answers = (daysAgo, bad) =>
      week(daysAgo, (i) => ({
        subject: `${i}`,
        content: `${i} ${i < bad}`,
        accuracy: Number(i >= bad),
        tone: 1,
      }));
    expect(await driftOf([...answers(8, 4), ...answers(1, 8)])).toMatchObject({
      alert: false,
      previous: { count: 40, passRate: 0.9 },
      current: { count: 40, passRate: 0.8 },
    });
  });

  it("will not call it steady when requests with no id may be many customers' failures", async () => {
    const canned = week(1, () => ({
      subjectId: "a".repeat(64),
      subjectDigest: "a".repeat(64),
      accuracy: 0,
      tone: 0,
    }));
    const report = await driftOf([...week(8), ...week(1), ...canned]);
    expect(report).toMatchObject({ undecided: true, current: { count: 41, unnamedRepeats: 39 } });
    expect(report.current.intervals.passRate.low).toBeLessThan(0.5);
  });

  it("blames the judge when the same subjects score lower", async () => {
    const report = await driftOf([
      ...week(8, (i) => ({ subject: `${i}` })),
      ...week(1, (_, usual) => ({ model: "second", ...lower(usual) })),
      ...week(1, (i, usual) => ({ subject: `${i}`, model: "second", ...lower(usual) })),
    ]);
    expect(report).toMatchObject({ cause: "judge", judgeChanges: ["model"] });
  });

  it("blames the subjects when an unchanged judge sees the drop too", async () => {
    const current = week(1, (i, usual) => ({ model: i % 2 ? "first" : "second", ...lower(usual) }));
    expect(await driftOf([...week(8), ...current])).toMatchObject({
      cause: "subjects",
      judgeChanges: ["model"],
    });
  });

  it("does not guess when version, prompt and subjects all changed", async () => {
    const rubric = twoScoreRubric();
    const { key } = await publish(rubric);
    await record(key, week(8));
    await publish({ ...rubric, instructions: "Be strict." });
    const prompts = { judge: { name: "default", revision: 9, hash: "new" } };
    await record(
      key,
      week(1, (_, usual) => ({ prompts, ...lower(usual) })),
    );
    expect(await drift(key)).toMatchObject({
      cause: "unclear",
      judgeChanges: ["version", "prompts"],
    });
  });

  it("compares two releases, one agent, or periods that are given", async () => {
    const key = await publishedKey();
    await record(key, [
      ...week(30, () => ({ metadata: { release: 1 }, agentId: "bot" })),
      ...week(20, (_, usual) => ({ metadata: { release: 2 }, agentId: "bot", ...lower(usual) })),
      ...week(20, () => ({ agentId: "other" })),
    ]);
    expect((await drift(key, "key=release&previous=1&current=2")).score).toMatchObject({
      drop: 0.3,
      alert: true,
    });
    expect((await drift(key, "key=release&previous=1&current=2&threshold=0.4")).alert).toBe(false);
    const periods = `from=${ago(20)}&to=${ago(10)}`;
    expect((await drift(key, `${periods}&agentId=bot`)).score.drop).toBe(0.3);
    expect((await drift(key, periods)).score.drop).toBe(0.15);
  });

  it.each([
    "key=release&current=2",
    "days=7&from=2026-01-01",
    "from=2026-01-01&to=2026-01-08&previousTo=2026-01-03",
  ])("refuses %s", async (query) => {
    const { status } = await api("GET", `/v1/rubrics/${await publishedKey()}/drift?${query}`);
    expect(status).toBe(400);
  });
});
