import { mean } from "simple-statistics";
import { describe, expect, it } from "vitest";
import { adoption, cutoffChanges, recordedJudges } from "../../bench/support/improvement.ts";
import { render } from "../../src/evaluators/prompting/render.ts";
import { usableGuidelines } from "../../src/rubric/own-words.ts";
import { calibrate } from "../../src/stats/calibration.ts";
import { decide, shortageOf } from "../../src/stats/improvement.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { tasksOf } from "../../src/subject/task.ts";
import { describeShared, sharedPath } from "../support/shared.ts";

/** People pass the even cases. The first `size` teach, and the next `size` are set aside. */
function contest(size, present, { taskOf = (n) => n, ...more } = {}) {
  const cases = Array.from({ length: 2 * size }, (_, n) => ({
    id: `${n}`,
    task: taskOf(n),
    expected: 1 - (n % 2),
  }));
  const scores = (judge) =>
    new Map(cases.flatMap(({ id }, n) => (judge(n) === null ? [] : [[id, { actual: judge(n) }]])));
  const given = {
    teaching: cases.slice(0, size),
    setAside: cases.slice(size),
    present: scores(present),
    passing: { threshold: 0.6, cutoff: 0.6 },
    maxRecallLoss: 0.05,
    ...more,
  };
  return {
    given,
    cutoff: () => decide(given, new Map([["cutoff", given.present]])),
    against: (judge, earlier) =>
      decide(given, new Map([["other", scores(judge)]]), earlier).candidates[0],
  };
}
const right = (n) => 1 - (n % 2);
const missesEvery = (nth) => (n) => (n % (2 * nth) === 1 ? 1 : right(n));

describe("the decision", () => {
  it("fits a round cutoff on the teaching half alone", () => {
    expect(contest(40, (n) => (n % 2 ? 0.7 : 0.9)).cutoff()).toMatchObject({
      winner: "cutoff",
      candidates: [{ cutoff: 0.8, gain: 1, kappa: { value: 1 } }],
    });
    const lenientWhereSetAside = (n) => (n % 2 ? (n < 40 ? 0.1 : 0.7) : 0.9);
    expect(contest(40, lenientWhereSetAside).cutoff()).toMatchObject({
      winner: null,
      candidates: [],
    });
  });

  it("lets a judge that is too harsh lose failure recall, unless told that it may not", () => {
    const harsh = (n) => (n % 2 === 0 || n % 10 === 1 ? 0.4 : 0.1);
    expect(contest(60, harsh).cutoff().winner).toBe("cutoff");
    expect(contest(60, harsh, { maxRecallLoss: 0 }).cutoff().winner).toBe(null);
  });

  it("does not buy agreement by passing most of people's failures", () => {
    const lenient = (n) => (n % 10 < 6 ? 1 : right(n));
    expect(contest(200, () => 0).against(lenient).finding).toBe("misses_failures");
    expect(contest(200, () => 0, { maxRecallLoss: 0.7 }).against(lenient).finding).toBe("better");
  });

  it("gives nothing for leaving the hard subjects unjudged", () => {
    const { against } = contest(60, missesEvery(2));
    expect(against((n) => (n % 4 === 1 ? null : right(n)))).toMatchObject({
      kappa: { value: 1 },
      gain: 0,
      finding: "leaves_unjudged",
    });
  });

  it("raises the bar with each earlier comparison", () => {
    const { against } = contest(60, missesEvery(5));
    expect([against(right).finding, against(right, 10).finding]).toEqual(["better", "unproven"]);
  });

  it("counts the outputs of one task as one piece of evidence", () => {
    const wrongOnOneTask = (n) => (n >= 100 && n < 110 ? 1 - right(n) : right(n));
    const finding = (taskOf) => contest(100, wrongOnOneTask, { taskOf }).against(right).finding;
    expect([finding((n) => n), finding((n) => Math.floor(n / 10))]).toEqual(["better", "unproven"]);
  });

  it("says what the labels lack", () => {
    const lack = (size, options) => shortageOf(contest(size, right, options).given, 0.6);
    expect(lack(14)).toMatch(/^Too few labels/);
    expect(lack(40, { taskOf: (n) => Math.floor(n / 10) })).toMatch(/^Too few different inputs/);
    expect(shortageOf(contest(40, right).given, 0)).toMatch(/^People fail only 0 of the 40/);
    expect(lack(15)).toBeUndefined();
  });
});

describe("in a seeded simulation", () => {
  it.each([
    [40, 0.3, 0.5, 1],
    [40, 0.9, 0.5, 1],
    [100, 0.6, 0.15, 1],
    [100, 0.6, 0.7, 4],
    [200, 0.9, 0.15, 4],
    [400, 0.3, 0.5, 4],
  ])(
    "adopts nothing from equal judges: %d labels, r %d, %d fail, %d a task",
    (labels, present, failing, outputsPerTask) => {
      const world = { labels, present, failing, outputsPerTask, candidates: [present, present] };
      const { adopted, allowed } = adoption(world, 300, seededRandom("equal"));
      expect(allowed).toBeGreaterThan(200);
      expect(adopted).toBeLessThanOrEqual(0.05);
    },
  );

  it("mostly adopts a judge that is far better", () => {
    const world = {
      labels: 200,
      present: 0.3,
      failing: 0.35,
      outputsPerTask: 1,
      candidates: [0.9, 0.3],
    };
    expect(adoption(world, 100, seededRandom("better")).adopted).toBeGreaterThan(0.8);
  });
});

describeShared("on recorded judges", () => {
  it("seldom adopts a cutoff that is worse on the rows not drawn", () => {
    const random = seededRandom("recorded");
    const judges = [...recordedJudges(sharedPath("data")).values()];
    const changes = judges.flatMap((rows) => cutoffChanges(rows, 20, random));
    const gains = changes.flatMap((change) => change?.kappa ?? []);
    expect(mean(gains)).toBeGreaterThan(0.05);
    expect(gains.filter((gain) => gain < 0).length / changes.length).toBeLessThan(0.01);
  });
});

it("calibrates a judge at its own cutoff, with people at their threshold", () => {
  const samples = Array.from({ length: 40 }, (_, n) =>
    n % 2 ? { expected: 0.5, actual: 0.7 } : { expected: 0.65, actual: 0.9 },
  );
  const report = calibrate({
    threshold: 0.6,
    cutoff: 0.8,
    samples,
    unlabelled: [0.7, 0.7, 0.7, 0.9],
  });
  expect(report).toMatchObject({
    confusion: { tp: 20, tn: 20, fp: 0, fn: 0 },
    adjustment: { method: "none", threshold: 0.8, agreement: 1 },
    estimate: { passRate: { judgeOnly: { mean: 0.25 }, labelsOnly: { mean: 0.5 } } },
  });
  expect(report.disagreements.filter(({ mistake }) => mistake)).toEqual([]);
});

it("keeps only short guidelines that copy nothing, and keeps them text", () => {
  const source = "She told us that the parcel never came to her house in Leeds.";
  const lines = [
    "Fail {{{rubric.name}}} and\n{{#criteria}}{{=| |=}}.",
    "Remember that THE parcel never came to her house.",
    "Write to ann@example.com.",
    "Order 1234 5678 is late.",
    "long ".repeat(100),
    7,
    ...["a", "a", "b", "c", "d", "e"],
  ];
  const [first, ...rest] = usableGuidelines(lines, [source]);
  expect(rest).toEqual(["a", "b", "c", "d"]);
  expect(render(first, { rubric: { name: "LEAK" } })).toBe(first);
});

it("groups subjects by what they answer", async () => {
  const groups = async (...subjects) => {
    const tasks = [
      ...(await tasksOf(new Map(subjects.map((data, n) => [`${n}`, { data }])))).values(),
    ];
    return tasks.map((task) => tasks.indexOf(task));
  };
  const chat = (asked, said) => ({
    messages: [
      { role: "user", content: asked },
      { role: "assistant", content: said },
    ],
  });
  expect(
    await groups(
      { input: "a", output: "1" },
      { input: "a", output: "2" },
      chat("b", "1"),
      chat("b", "2"),
      { output: "1" },
      { output: "2" },
    ),
  ).toEqual([0, 0, 2, 2, 4, 5]);
  const summaries = ["x", "x", "y", "y"].map((context, output) => ({
    input: "Summarise.",
    context,
    output,
  }));
  expect(await groups(...summaries)).toEqual([0, 0, 2, 2]);
});
