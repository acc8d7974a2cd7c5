import { env } from "cloudflare:workers";
import { mean, sum } from "simple-statistics";
import { expect, it } from "vitest";
import { findPopulation } from "../../src/actions/statistics/cohorts.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { summarise } from "../../src/stats/summary.ts";
import { catchUpStatistics } from "../../src/store/history/statistics/rollup.ts";
import { readTallies } from "../../src/store/history/statistics/tallies.ts";
import { ago, publishedKey, record, store } from "../support/history.ts";
import { context } from "../support/worker.ts";

const random = seededRandom("rollup");
const pick = (...choices) => choices[Math.floor(random() * choices.length)];
const traffic = (count) =>
  Array.from({ length: count }, () => ({
    accuracy: Math.round(random() * 100) / 100,
    tone: pick(0, 0.5, 1, null),
    subject: `${Math.floor(random() * 250)}`,
    daysAgo: random() * 6,
    model: pick("first", "second", null),
    cost: pick(0.0012, null),
    agentId: "bot",
    ...pick(
      {},
      {},
      {},
      {},
      { status: "Failed" },
      { status: "Pending" },
      { unjudged: true },
      { reusedFrom: "earlier" },
      { purpose: "SelfCheck" },
      { purpose: "Test" },
      { major: 7 },
    ),
  }));

const run = (sql, ...values) =>
  env.DB.prepare(sql)
    .bind(...values)
    .run();

/** Sums of squares are not whole numbers, so they differ in their last digits by the order added. */
function rounded(tallies) {
  const sums = (of) => Object.values(of).map((value) => Number(value.toFixed(6)) + 0);
  const measures = (tally) => new Map([...tally].map(([measure, of]) => [measure, sums(of)]));
  return tallies.map((groups) => new Map([...groups].map(([part, one]) => [part, measures(one)])));
}

async function expectTotalsToMatchScan(key) {
  for (const period of [{}, { from: ago(4), to: ago(1) }, { from: ago(4.5), to: ago(0.25) }]) {
    const { population } = await findPopulation(context(), key, period);
    const requests = [
      { population, criteria: true },
      { population: { ...population, once: "ever" }, criteria: true },
      ...["day", "model", "judge"].map((groupBy) => ({ population, groupBy })),
    ];
    const scanned = await readTallies(context(), requests, 1e6);
    expect(rounded(await readTallies(context(), requests, 0))).toEqual(rounded(scanned));
    expect(scanned[0].get(null).get("criterion:tone").n).toBeGreaterThan(10);
    expect(scanned[0].get(null).get("repeats").n).toBeGreaterThan(10);
  }
}

it("keeps daily totals equal to a scan as verdicts arrive, finish, lapse and are deleted", async () => {
  const [key, other] = [await publishedKey(), await publishedKey()];
  const rows = await record(key, traffic(400));
  await record(other, traffic(100));
  await expectTotalsToMatchScan(key);

  const verdict = rows.find(({ status }) => status === "Submitted");
  const pending = rows.filter(({ status }) => status === "Pending");
  const { status, score, passed, outcome, results } = verdict;
  await store(pending.map((row) => ({ ...row, status, score, passed, outcome, results })));
  await run(
    "UPDATE evaluations SET status = 'Superseded' WHERE status <> 'Pending' AND seq % 7 = 0",
  );
  await run(
    "UPDATE evaluations SET status = 'Withdrawn' WHERE status <> 'Pending' AND seq % 14 < 2",
  );
  await record(key, traffic(100));
  await expectTotalsToMatchScan(key);

  await record(key, traffic(100));
  await run(
    "UPDATE evaluations SET status = 'Withdrawn' WHERE status <> 'Pending' AND seq % 5 = 0",
  );
  // As retention does, this leaves the first verdict on a record that has a later one.
  const expired = `created_at < ?1 AND subject_id NOT IN
    (SELECT subject_id FROM evaluations WHERE created_at >= ?1)`;
  await run(`UPDATE evaluations SET erased_at = 'now', notes = NULL WHERE ${expired}`, ago(3.5));
  await run(`DELETE FROM evaluations WHERE ${expired}`, ago(3.5));
  await Promise.all([catchUpStatistics(context()), catchUpStatistics(context())]);
  await expectTotalsToMatchScan(key);
});

it("counts each record's first verdict, or while it has none, its first failure", async () => {
  const key = await publishedKey();
  const rows = await record(key, traffic(600));
  const ended = rows.filter(
    (row) => row.purpose === "Evaluation" && row.major === 1 && row.status !== "Pending",
  );
  const records = [...Map.groupBy(ended, ({ subjectId }) => subjectId).values()];
  const isJudged = (row) => row.score !== null && !row.unjudged;
  const firsts = records.flatMap((all) => all.find(isJudged) ?? []);
  const { population } = await findPopulation(context(), key);
  const [tallies] = await readTallies(context(), [{ population }], 0);
  expect(summarise(tallies.get(null))).toMatchObject({
    count: firsts.length,
    failed: records.length - firsts.length,
    repeats: sum(
      records.map((all) => (all.some(isJudged) ? all.length - 1 - all.findIndex(isJudged) : 0)),
    ),
    meanScore: expect.closeTo(mean(firsts.map(({ score }) => score)), 5),
  });
});

it("costs a commit nothing, and a reader nothing more once it has caught up", async () => {
  const key = await publishedKey();
  const changes = async () => (await env.DB.prepare("SELECT total_changes() AS n").first()).n;
  await catchUpStatistics(context());
  const before = await changes();
  const [row] = await record(key, [{ status: "Pending" }]);
  await store([{ ...row, status: "Failed" }]);
  expect((await changes()) - before).toBe(2);
  await catchUpStatistics(context());
  const caughtUp = await changes();
  await catchUpStatistics(context());
  expect(await changes()).toBe(caughtUp);
});
