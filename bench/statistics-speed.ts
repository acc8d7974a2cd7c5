// How long the statistics routes take over a long history of one rubric, on a real local server.
// Usage: npm run -s assay -- --version && node scripts/run.js bench/statistics-speed.ts [COUNT]
import { rmSync } from "node:fs";
import { median } from "simple-statistics";
import { startServer } from "../test/support/server.ts";
import { fillHistory } from "./support/long-history.ts";
import { times } from "./support/simulation.ts";

const DAYS = 365;
const RUNS = 9;
/** A route that is slower than this in all is not repeated further. */
const PATIENCE_MS = 5000;
const PATHS = [
  "/v1/rubrics/bench/stats",
  "/v1/rubrics/bench/stats?groupBy=day",
  "/v1/rubrics/bench/stats?groupBy=model",
  "/v1/overview",
  "/v1/consensus?rubric=bench&subjectId=subject-7",
  "/v1/rubrics/bench/drift",
  "/v1/rubrics/bench/drift?key=release&previous=48&current=49",
  "/v1/rubrics/bench/agreement",
  "/v1/rubrics/bench/diagnostics",
  "/v1/rubrics/bench/stats?groupBy=metadata.release",
];

const count = Number(process.argv[2] ?? 1_000_000);
const rule = { path: "output", operator: "exists", levelWhenTrue: 1, levelWhenFalse: 0 };
const rubric = {
  name: "bench",
  evaluator: "Deterministic",
  passThreshold: 0.6,
  scales: { unit: { type: "numeric", min: 0, max: 1 } },
  criteria: times(5, (index) => ({ key: `criterion-${index}`, name: "Rule", scale: "unit", rule })),
};

let server = await startServer();

async function timed(method: string, path: string, body?: unknown): Promise<number> {
  const start = performance.now();
  const reply = await server.api(method, path, body);
  if (reply.status >= 300) throw new Error(`${path}: ${JSON.stringify(reply.body)}`);
  return Math.round(performance.now() - start);
}

function evaluate(): Promise<number> {
  return timed("POST", "/v1/evaluations", { rubric: "bench", subject: { output: "A reply." } });
}

try {
  await timed("POST", "/v1/rubrics", rubric);
  await timed("POST", "/v1/rubrics/bench/publish");
  await evaluate();
  await server.stop();
  fillHistory(server.data, count, DAYS);
  server = await startServer({ data: server.data });
  console.log(`${count} evaluations over ${DAYS} days, ${rubric.criteria.length} criteria`);
  console.log(`First read, which totals them all: ${await timed("GET", PATHS[0] ?? "")} ms`);
  for (const path of PATHS) {
    const runs: number[] = [];
    const deadline = performance.now() + PATIENCE_MS;
    while (runs.length < RUNS && performance.now() < deadline) {
      // A new verdict before each read, so that none is spared its catching up.
      await evaluate();
      runs.push(await timed("GET", path));
    }
    console.log(`${median(runs)} ms (${Math.min(...runs)} to ${Math.max(...runs)})\t${path}`);
  }
} finally {
  await server.stop();
  rmSync(server.data, { recursive: true });
}
