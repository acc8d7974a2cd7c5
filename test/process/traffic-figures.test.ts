import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { runCli } from "../support/cli.ts";
import { SECRET, signed } from "../support/platforms.ts";
import { BAD, GOOD, holds, mix, moment, ruled, simulation, yesNo } from "../support/populations.ts";
import { verdict } from "../support/scripted-control.ts";
import { startJudgingServer } from "../support/server.ts";

let server;
beforeAll(async () => {
  server = await startJudgingServer();
});
afterAll(() => server.stop());

const week = (name, bad, size = 200) => mix(name, [size - bad, GOOD], [bad, BAD]);
const since = (from) => ({ from, previousFrom: "2020-01-01" });

describe("looking at the traffic", () => {
  it("changes none of its figures: a hard suite, labels on failures, last week again", async () => {
    const sim = await simulation(server, "steady");
    const [before, after] = [week("steady-1", 20), week("steady-2", 20)];
    const failures = before.filter(({ truth }) => !truth.good);
    await sim.judge(before);
    const from = await moment();
    await sim.judge(after);
    await sim.judge(week("suite", 30, 50), { purpose: "Test" });
    await sim.label(failures);
    await sim.judge(failures);
    await sim.judge(failures, { metadata: { second: "look" } });

    const stats = await sim.get("stats", { from });
    expect(stats).toMatchObject({ count: 200, passRate: 0.9, repeats: 40 });
    expect(stats.population.description).toContain("Tests and people's labels are left out");
    expect(await sim.get("drift", since(from))).toMatchObject({ alert: false, score: { drop: 0 } });
    expect(await sim.get("stats", { purpose: "Test" })).toMatchObject({
      count: 50,
      passRate: 0.4,
      population: { purposes: ["Test"] },
    });
    expect(await sim.get("stats", { evaluator: "Human" })).toMatchObject({
      count: 20,
      passRate: 0,
    });
    const { groups } = await sim.get("stats", { groupBy: "metadata.second" });
    expect(groups).toMatchObject([{ count: 400 }, { value: "look", count: 20, repeats: 0 }]);
  });

  it("hides no real drop behind an easy suite", async () => {
    const sim = await simulation(server, "hidden");
    await sim.judge(week("hidden-1", 20));
    const from = await moment();
    await sim.judge(week("hidden-2", 60));
    await sim.judge(week("easy", 0, 400), { purpose: "Test" });
    expect(await sim.get("drift", since(from))).toMatchObject({
      alert: true,
      score: { drop: 0.2 },
    });
  });
});

describe("one canned error to 120 of 300 customers", () => {
  const outage = (name) => mix(name, [162, GOOD], [18, BAD], [120, { ...BAD, content: "Sorry" }]);

  it.each([false, true])("is a drop, with reuse %s", async (reuse) => {
    const sim = await simulation(server, `canned-${reuse}`);
    await sim.judge(week(`canned-${reuse}-1`, 30, 300));
    const from = await moment();
    await sim.judge(outage(`canned-${reuse}-2`), { settings: { reuse } });
    expect(await sim.get("drift", since(from))).toMatchObject({
      alert: true,
      previous: { passRate: 0.9 },
      current: { count: 300, passRate: 0.54 },
    });
  });

  it("is the same in a file with no ids, however often it is judged", async () => {
    const sim = await simulation(server, "unnamed");
    const rows = outage("unnamed").map(({ id, content = id, judge }) => ({
      subject: { data: { content, ...judge } },
    }));
    await sim.send(rows);
    await sim.send(rows);
    expect(await sim.get("stats")).toMatchObject({ count: 300, passRate: 0.54, repeats: 300 });
    await sim.send(
      rows.map(({ subject: { data } }) => ({
        subject: { data: { ...data, content: data.content.replace("-", " again ") } },
      })),
    );
    expect(await sim.get("stats")).toMatchObject({ count: 599, repeats: 301 });
  });
});

describe("what has no verdict", () => {
  it("is drift, widens the interval and is drawn for review, when a provider refuses it", async () => {
    const criteria = [{ key: "good", name: "Good", scale: "yesNo" }];
    const settings = { model: "prudish" };
    const sim = await simulation(server, "refused", { criteria, evaluator: "LLM", settings });
    server.model.script("prudish", ({ messages }) => {
      const shown = messages.at(-1).content;
      if (shown.includes("harmful")) return { content: null, message: { refusal: "No." } };
      return verdict({ good: shown.includes("false") ? "No" : "Yes" });
    });
    const harmful = { judge: { kind: "harmful" }, truth: { good: false } };
    await sim.judge(week("refused-1", 20, 100));
    const from = await moment();
    await sim.judge(mix("refused-2", [58, GOOD], [12, BAD], [30, harmful]));

    const drift = await sim.get("drift", since(from));
    expect(drift).toMatchObject({ alert: true, failedShare: { alert: true, drop: -0.3 } });
    expect(drift.message).toBe("The share that could not be judged rose from 0.0% to 30.0%.");
    holds(drift.current.intervals.passRate, 0.58);

    const drawn = await sim.review({ random: 80, uncertain: 0 });
    expect(drawn.filter(({ judge }) => judge.kind === "harmful").length).toBeGreaterThan(5);
    const { passRate } = (await sim.get("calibration")).estimate;
    holds(passRate, 0.69);
    expect(passRate.high).toBeLessThan(0.8);
  });

  const leaf = ruled("good");
  const readsOutput = [{ ...leaf, rule: { ...leaf.rule, path: "output", values: ["true"] } }];
  const lateFall = [...week("morning", 2, 40), ...week("evening", 28, 60)];

  it("widens the interval when a source's daily cap keeps the first arrivals", async () => {
    const sim = await simulation(server, "capped", { criteria: readsOutput });
    await sim.send(
      week("yesterday", 2, 40).map(({ id, judge }) => ({
        subject: { input: id, output: `${judge.good}` },
      })),
    );
    const from = await moment();
    const config = {
      name: "capped",
      kind: "standard",
      secret: SECRET,
      rubric: "capped",
      dailyCap: 40,
    };
    const { path } = await sim.ok("POST", "/v1/sources", config);
    for (const { id, judge } of lateFall) {
      const body = JSON.stringify({
        type: "reply",
        data: { id, input: id, output: `${judge.good}` },
      });
      await fetch(server.url + path, { method: "POST", body, headers: signed(id, body) });
    }
    const settled = async () => {
      const stats = await sim.get("stats", { from });
      expect(stats).toMatchObject({ count: 40, capped: 60, missingShare: 0.6 });
      return stats;
    };
    holds((await vi.waitFor(settled, { timeout: 60_000 })).intervals.passRate, 0.7);
    await sim.ok("POST", "/v1/reviews/import", {
      rubric: "capped",
      random: true,
      labels: lateFall.slice(0, 20).map(({ id, truth }) => ({
        subjectId: id,
        reviewer: "sheet",
        answers: [{ key: "good", level: yesNo(truth.good) }],
      })),
    });
    const { estimate } = await sim.get("calibration");
    expect(estimate.subjects).toBe(140);
    holds(estimate.passRate, 108 / 140);
    const args = ["drift", "capped", "--from", from, "--previous-from", "2020-01-01"];
    const { code, stdout } = await runCli(args, { server });
    expect([code, stdout]).toEqual([3, expect.stringContaining("There is no telling")]);
  });

  it("does the same for an agent's link, and counts a run that is sent twice once", async () => {
    const sim = await simulation(server, "linked", { criteria: readsOutput });
    const links = [
      { purpose: "ProductionSampling", rubric: "linked", sampleRate: 1, dailyCap: 40 },
    ];
    await sim.ok("POST", "/v1/agents", { name: "linked", links });
    for (const { id, judge } of [...lateFall, lateFall.at(-1)]) {
      await sim.ok("POST", "/v1/agents/linked/runs", { id, input: id, message: `${judge.good}` });
    }
    const settled = async () => {
      const stats = await sim.get("stats", { groupBy: "agent" });
      expect(stats.groups).toMatchObject([{ count: 40, capped: 60, passRate: 0.95 }]);
      return stats;
    };
    holds((await vi.waitFor(settled, { timeout: 60_000 })).intervals.passRate, 0.7);
  });
});
