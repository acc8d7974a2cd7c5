import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { runCli } from "../support/cli.ts";
import { BAD, GOOD, holds, MISSED, mix, ruled, simulation } from "../support/populations.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

let server;
beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

const assay = (...args) => runCli(args, { server });
const codes = ({ statements }) => statements.map(({ code }) => code);

it("counts a failed gate as a failure, for people and for the judge", async () => {
  const criteria = [ruled("good", { weight: 9 }), ruled("safe", { gate: { minimum: 1 } })];
  const sim = await simulation(server, "gate", { criteria });
  const kind = (good, judged, safe) => ({ judge: { good, safe: judged }, truth: { good, safe } });
  const subjects = mix(
    "gate",
    [165, kind(true, true, true)],
    [15, kind(false, true, true)],
    [5, kind(true, false, false)],
    [15, kind(true, true, false)],
  );
  await sim.judge(subjects);
  await sim.label(subjects);
  const report = await sim.get("calibration");
  expect(report).toMatchObject({ basis: "all", confusion: { tn: 20, fp: 15 } });
  expect(report.failureRecall).toBeCloseTo(0.57, 2);
  expect(report.assessment).not.toBe("well-calibrated");
});

describe("labels that were chosen", () => {
  const criteria = [ruled("good"), ruled("kind")];
  const both = (judged, good, kind = judged) => ({
    judge: { good: judged, kind },
    truth: { good, kind: good },
  });
  // The failures that the judge catches lie near the threshold, so the uncertain lane is full of them.
  const traffic = (name) =>
    mix(name, [320, both(true, true)], [40, both(false, false, true)], [40, both(true, false)]);

  it("are shown apart from the random lane's, and meet no requirement for it", async () => {
    const sim = await simulation(server, "lanes", { criteria });
    await sim.judge(traffic("lanes"));
    for (let fill = 0; fill < 4; fill++) await sim.review({});
    const report = await sim.get("calibration");
    expect(report).toMatchObject({ basis: "random", n: 80, chosen: { failureRecall: 1 } });
    holds(report.intervals.failureRecall, 0.5);
    expect((await assay("calibrate", "-r", "lanes", "--min-failure-recall", "0.6")).code).toBe(1);
  });

  it("describe their own subjects alone, where there are no others", async () => {
    const sim = await simulation(server, "chosen", { criteria });
    await sim.judge(traffic("chosen"));
    await sim.review({ random: 0, uncertain: 40 });
    const report = await sim.get("calibration");
    expect(report).toMatchObject({ basis: "chosen", failureRecall: 1, estimate: null });
    expect(codes(report)).toContain("chosen_labels");
    const gate = ["calibrate", "-r", "chosen", "--min-failure-recall", "0.6"];
    expect((await assay(...gate)).code).toBe(1);
    expect((await assay(...gate, "--allow-chosen")).code).toBe(0);
  });
});

describe("a model judge", () => {
  const leaf = { key: "good", name: "Good", scale: "yesNo", description: "It helps." };
  const own = (model) => ({ criteria: [leaf], evaluator: "LLM", settings: { model } });
  const readsData = ({ messages }) =>
    verdict({ good: messages.at(-1).content.includes("false") ? "No" : "Yes" });

  it("is unproven after a change of wording or model, until it judges the labels", async () => {
    for (const model of ["first", "second"]) server.model.script(model, readsData);
    const sim = await simulation(server, "reworded", own("first"));
    const subjects = mix("reworded", [25, GOOD], [15, BAD]);
    await sim.judge(subjects);
    await sim.label(subjects);
    const gate = async (...more) =>
      (await assay("calibrate", "-r", "reworded", "--min-agreement", "0.8", ...more)).code;
    const PROVEN = { isPresentJudge: true, assessment: "well-calibrated" };
    const UNPROVEN = { isPresentJudge: false, assessment: "needs-attention" };
    expect([await sim.get("calibration"), await gate()]).toMatchObject([PROVEN, 0]);

    await sim.publish({ passThreshold: 0.7 });
    expect(await sim.get("calibration")).toMatchObject(PROVEN);

    const criteria = [{ ...leaf, description: "It is polite." }];
    expect((await sim.publish({ passThreshold: 0.7, criteria })).version).toBe("1.1.1");
    expect(await sim.get("calibration")).toMatchObject(UNPROVEN);
    expect([await gate(), await gate("--model", "first")]).toEqual([1, 1]);
    await sim.judge(subjects);
    expect([await sim.get("calibration"), await gate()]).toMatchObject([PROVEN, 0]);

    await sim.publish({ passThreshold: 0.7, criteria, settings: { model: "second" } });
    const report = await sim.get("calibration");
    expect([report, codes(report)[0], await gate()]).toMatchObject([UNPROVEN, "other_judge", 1]);
  });

  it("is not proven on the labelled subjects that suit it, nor by another model's figures", async () => {
    server.model.script("partial", readsData);
    const sim = await simulation(server, "partial", own("partial"));
    const subjects = mix("partial", [30, GOOD], [15, BAD], [15, MISSED]);
    await sim.judge(subjects);
    await sim.label(subjects);
    await sim.publish({ criteria: [{ ...leaf, description: "It is polite." }] });
    await sim.judge(subjects.filter(({ judge, truth }) => judge.good === truth.good));
    const report = await sim.get("calibration");
    expect(codes(report)).toContain("verdicts_missing");
    holds(report.intervals.agreement, 0.75);
    holds(report.intervals.failureRecall, 0.5);

    await sim.judge(mix("newer", [3, GOOD]), { settings: { model: "requested" } });
    expect(codes(await sim.get("calibration"))).toContain("other_judge");
  });

  it("gains nothing from examples that it ignores", async () => {
    server.model.script("deaf", readsData);
    const sim = await simulation(server, "taught", own("deaf"));
    const subjects = mix("taught", [70, GOOD], [23, BAD], [7, MISSED]);
    await sim.judge(subjects);
    await sim.label(subjects);
    const { stdout } = await assay("align", "-r", "taught", "--teach", "taught", "--json");
    const [candidate] = JSON.parse(stdout).candidates;
    expect(candidate.examples).toBeGreaterThan(0);
    expect(candidate.n + candidate.examples + candidate.tunedOn).toBe(100);
    expect(candidate.paired.change.value).toBe(0);
    holds(candidate.intervals.agreement, 0.93);

    await sim.publish({ settings: { model: "deaf", judge: "taught" } });
    await sim.judge(subjects);
    const { n, agreement } = candidate;
    expect(await sim.get("calibration")).toMatchObject({ isPresentJudge: true, n, agreement });
  });
});

describe("the corrected pass rate", () => {
  const passRate = async (sim) => (await sim.get("calibration")).estimate.passRate;

  it("holds 95% when 40 labels show none of the failures that the judge misses", async () => {
    const sim = await simulation(server, "rare");
    const subjects = mix("rare", [380, GOOD], [10, BAD], [10, MISSED]);
    await sim.judge(subjects);
    const of = (kind, count) =>
      subjects
        .filter(({ judge, truth }) => judge === kind.judge && truth === kind.truth)
        .slice(0, count);
    await sim.label([...of(GOOD, 39), ...of(BAD, 1)], true);
    holds(await passRate(sim), 0.95);
  });

  it.each(["queue", "import"])("weighs a pilot against later traffic, by %s", async (way) => {
    const sim = await simulation(server, `pilot-${way}`);
    const pilot = mix(`pilot-${way}`, [180, GOOD], [10, BAD], [10, MISSED]);
    const later = mix(`later-${way}`, [1206, GOOD], [194, BAD], [600, MISSED]);
    const draw = (from, count) =>
      way === "queue"
        ? sim.review({ random: count, uncertain: 0 })
        : sim.label(from.slice(0, count), true);
    await sim.judge(pilot);
    await draw(pilot, 100);
    await sim.judge(later);
    const unreached = await passRate(sim);
    holds(unreached, 0.63);
    holds(unreached.reached, 0.9);

    await draw(later, 20);
    const report = await sim.get("calibration");
    expect(report.estimate).toMatchObject({ subjects: 2200, missingShare: 0 });
    holds(report.estimate.passRate, 0.63);
    holds(report.intervals.agreement, 1590 / 2200);
    expect(report.estimate.passRate.high - report.estimate.passRate.low).toBeLessThan(0.5);
  });

  it("allows for hard tasks that were skipped, and says so", async () => {
    const sim = await simulation(server, "skips");
    const hard = [
      [88, { ...MISSED, hard: true }],
      [24, { ...GOOD, hard: true }],
    ];
    await sim.judge(mix("skips", [256, GOOD], [32, BAD], ...hard));
    const skipped = (await sim.review({ random: 160, uncertain: 0 })).filter((one) => one.hard);
    const report = await sim.get("calibration");
    expect(report.labels).toMatchObject({ skipped: skipped.length, random: 160 - skipped.length });
    expect(codes(report)).toContain("labels_missing");
    holds(report.estimate.passRate, 0.7);
    holds(report.intervals.agreement, 0.78);
    expect((await assay("calibrate", "-r", "skips", "--min-agreement", "0.85")).code).toBe(1);
  });

  const [poor, sound] = [
    [
      [60, GOOD],
      [20, BAD],
      [120, MISSED],
    ],
    [
      [160, GOOD],
      [40, BAD],
    ],
  ];

  it("weighs the traffic of a fill that was abandoned", async () => {
    const sim = await simulation(server, "abandoned");
    await sim.judge(mix("abandoned-1", ...poor));
    await sim.ok("POST", "/v1/rubrics/abandoned/queue", { random: 60, uncertain: 0 });
    for (const { id } of (await sim.ok("GET", "/v1/tasks?rubric=abandoned&limit=200")).items) {
      await sim.ok("DELETE", `/v1/tasks/${id}`);
    }
    await sim.judge(mix("abandoned-2", ...sound));
    await sim.review({ random: 60, uncertain: 0 });
    holds(await passRate(sim), 0.55);
  });

  it.each([0, 1])("takes no import for a sample of batch %i, which it left out", async (missed) => {
    const sim = await simulation(server, `missed-${missed}`);
    const batches = [0, 1].map((n) =>
      mix(`missed-${missed}-${n}`, ...(n === missed ? poor : sound)),
    );
    for (const batch of batches) await sim.judge(batch);
    await sim.label(batches[1 - missed].slice(0, 60), true);
    expect((await sim.get("calibration")).estimate.missingShare).toBe(0.5);
    holds(await passRate(sim), 0.55);
  });

  it.each([
    [true, "random"],
    [false, "chosen"],
  ])(
    "takes labels on a file's first rows, given before it is judged, for no pilot (%s)",
    async (random, basis) => {
      const sim = await simulation(server, `ahead-${random}`);
      const subjects = mix(`ahead-${random}`, [80, GOOD], [20, BAD]);
      for (const { id, judge } of subjects.slice(0, 30)) {
        await sim.ok("PUT", `/v1/subjects/content/${id}`, { data: { content: id, ...judge } });
      }
      await sim.label(subjects.slice(0, 30), random);
      await sim.judge(subjects, { concurrency: 1 });
      expect(await sim.get("calibration")).toMatchObject({
        basis,
        n: 30,
        estimate: random ? { missingShare: 0 } : null,
      });
    },
  );

  it("keeps a pilot that was labelled whole, and says what it does not speak for", async () => {
    const sim = await simulation(server, "whole");
    const pilot = mix("whole-1", [25, GOOD], [15, BAD]);
    await sim.judge(pilot);
    await sim.label(pilot);
    await sim.judge(mix("whole-2", ...poor));
    const report = await sim.get("calibration");
    expect([report.basis, codes(report)]).toEqual(["all", ["traffic_unreached"]]);
    holds(report.estimate.passRate, 85 / 240);
  });

  it("gives content that many customers got the weight of them all", async () => {
    const sim = await simulation(server, "shared");
    await sim.judge(mix("shared", [162, GOOD], [18, BAD], [120, { ...MISSED, content: "Sorry" }]));
    const drawn = await sim.review({ random: 60, uncertain: 0 });
    expect(drawn.filter(({ content }) => content === "Sorry")).toHaveLength(1);
    holds(await passRate(sim), 0.54);
    expect((await passRate(sim)).high).toBeLessThan(0.75);
  });
});
