import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { findCohort } from "../../src/engine/cohorts.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { summarise } from "../../src/stats/summary.ts";
import { POOLS, pooledSums } from "../../src/stats/sums.ts";
import { catchUpStatistics } from "../../src/store/statistics/rollup.ts";
import { readTallies } from "../../src/store/statistics/tallies.ts";
import { ago, publishedKey, record, store } from "../support/history.ts";
import { context } from "../support/worker.ts";

const random = seededRandom("rollup");
const pick = (...choices) => choices[Math.floor(random() * choices.length)];
const traffic = (count) =>
  Array.from({ length: count }, () => ({
    accuracy: Math.round(random() * 100) / 100,
    tone: pick(0, 0.5, 1, null),
    subject: `${Math.floor(random() * 150)}`,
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
    ),
  }));

const run = (sql, ...values) =>
  env.DB.prepare(sql)
    .bind(...values)
    .run();

async function expectTotalsToMatchScan(key) {
  for (const period of [{}, { from: ago(4), to: ago(1) }, { from: ago(4.5), to: ago(0.25) }]) {
    const { cohort } = await findCohort(context(), key, period);
    const ask = (cohort) => [
      { cohort, criteria: true },
      ...["day", "model", "judge"].map((groupBy) => ({ cohort, groupBy })),
    ];
    // Every verdict has this agent, and a filter on it forces a scan.
    const scanned = await readTallies(context(), ask({ ...cohort, agentId: "bot" }), 0);
    expect(await readTallies(context(), ask(cohort), 0)).toEqual(scanned);
    expect(scanned[0].get(null).get("criterion:tone").n).toBeGreaterThan(20);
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
  await run(
    "UPDATE evaluations SET erased_at = 'now', notes = NULL WHERE created_at < ?",
    ago(3.5),
  );
  await run("DELETE FROM evaluations WHERE created_at < ?", ago(3.5));
  await Promise.all([catchUpStatistics(context()), catchUpStatistics(context())]);
  await expectTotalsToMatchScan(key);
});

it("gives the same figures pooled as subject by subject, and intervals of about the same width", async () => {
  const key = await publishedKey();
  const rows = await record(key, traffic(600));
  const { cohort } = await findCohort(context(), key);
  const read = async (exactRows) =>
    (await readTallies(context(), [{ cohort }], exactRows))[0].get(null);
  const { intervals: exact, ...figures } = summarise(await read(1000));
  const pooled = await read(0);
  expect(summarise(pooled)).toMatchObject(figures);
  const width = ({ meanScore: { low, high } }) => high - low;
  expect(width(summarise(pooled).intervals) / width(exact)).toBeCloseTo(1, 0);

  const pools = Array.from({ length: POOLS }, () => ({ size: 0, total: 0 }));
  for (const row of rows) {
    if (row.status !== "Submitted" || row.unjudged || row.reusedFrom || row.purpose === "SelfCheck")
      continue;
    const pool = pools[Number.parseInt(row.subjectDigest.slice(-2), 16) % POOLS];
    pool.size += 1;
    pool.total += row.score;
  }
  for (const [name, value] of Object.entries(pooledSums(pools))) {
    expect(pooled.get("score").sums[name], name).toBeCloseTo(value, 6);
  }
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
