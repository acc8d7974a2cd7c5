import assert from "node:assert/strict";
import { globSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { single } from "../support/contestants.ts";
import { fillHistory } from "../support/long-history.ts";
import { atMost, figure, spread, table } from "../support/report.ts";
import { onStage, type Stage } from "../support/stage.ts";
import { interleaved, ratio, timed } from "../support/timing.ts";
import { freshSubjects } from "../support/workload.ts";

const DAYS = 365;
/** A twentieth of the year. */
const LIVE_DAYS = 18;
const SMALL = 10_000;
const LARGE = Number(process.env.EVALUATIONS ?? 10_000_000);
const FILLED_AT_ONCE = 250_000;

async function call(stage: Stage, method: string, path: string, body?: object) {
  const reply = await stage.server.api(method, path, body);
  assert(reply.status < 300, `${path}: ${JSON.stringify(reply.body)}`);
  return reply.body;
}

const judgeOne = (stage: Stage): Promise<unknown> => single(stage, {})(freshSubjects(1));

function bytesUnder(stage: Stage, pattern: string): number {
  const files = globSync(join(stage.server.data, "storage", pattern));
  return files.reduce((sum, file) => sum + statSync(file).size, 0);
}

/** Fills and archives by turns, as a busy installation would. Gives what D1 would have held. */
async function fillAndArchive(stage: Stage): Promise<number> {
  await judgeOne(stage);
  await call(stage, "PUT", "/v1/retention", { archiveAfterDays: LIVE_DAYS });
  let [wouldHold, movingMs] = [0, 0];
  for (let start = 0; start < LARGE; start += FILLED_AT_ONCE) {
    const part = [start, Math.min(LARGE, start + FILLED_AT_ONCE)];
    const before = await call(stage, "GET", "/v1/storage");
    await stage.restart(() => fillHistory(stage.server.data, LARGE, DAYS, part));
    wouldHold += (await call(stage, "GET", "/v1/storage")).databaseBytes - before.databaseBytes;
    movingMs += await timed(async () => {
      const { id } = await call(stage, "POST", "/v1/retention/run", {});
      while ((await call(stage, "GET", `/v1/erasures/${id}`)).status !== "Done") await sleep(1000);
    });
    console.error(`${figure(part[1])} filled, and ${figure(movingMs / 1000)} s spent moving.`);
  }
  const { archived } = await call(stage, "GET", "/v1/storage");
  console.log(
    `${figure(archived / (movingMs / 1000))} evaluations were totalled and moved a second.\n`,
  );
  return wouldHold;
}

async function measure(small: Stage, large: Stage): Promise<void> {
  await judgeOne(small);
  await small.restart(() => fillHistory(small.server.data, SMALL, DAYS));
  const wouldHold = await fillAndArchive(large);
  const { databaseBytes, live, archived } = await call(large, "GET", "/v1/storage");
  table(
    ["Live", "Archived", "D1, MB", "D1 with no archive, MB", "R2, MB", "Index, MB"],
    [
      [
        live,
        archived,
        ...[
          databaseBytes,
          wouldHold,
          bytesUnder(large, "r2/**/blobs/*"),
          bytesUnder(large, "do/*ArchiveIndex/*.sqlite"),
        ].map((bytes) => bytes / 1e6),
      ],
    ],
  );

  const sizes = new Map([
    [small, SMALL],
    [large, LARGE],
  ]);
  let turn = 0;
  /** Another subject each time, from a share of the way through the year. */
  const subjectAt = (stage: Stage, share: number): string =>
    `subject-${Math.floor((share * Number(sizes.get(stage))) / 2) + ((turn++ * 7) % 40)}`;
  const opening = (share: number) => async (stage: Stage) => {
    const { items } = await call(
      stage,
      "GET",
      `/v1/evaluations?subjectId=${subjectAt(stage, share)}`,
    );
    return `/v1/evaluations/${items[0].id}`;
  };
  const day = (ago: number): string =>
    new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
  const stats = "/v1/rubrics/bench/stats";
  const reads: Record<string, (stage: Stage) => string | Promise<string>> = {
    "a recent page": () => "/v1/evaluations?rubric=bench",
    "a year's statistics": () => `${stats}?from=${day(DAYS)}`,
    "a recent verdict": opening(0.98),
    "an old verdict": opening(0.3),
    "an old page": () => `/v1/evaluations?rubric=bench&to=${day(200)}`,
    "an old subject's verdicts": (stage) => `/v1/evaluations?subjectId=${subjectAt(stage, 0.3)}`,
    "a subject that has none": () => "/v1/evaluations?subjectId=nobody",
    "statistics by day": () => `${stats}?groupBy=day`,
    "a filtered figure on an old half day": () => {
      const one = day(100 + turn++);
      return `${stats}?groupBy=metadata.release&from=${one}&to=${one}T12:00:00Z`;
    },
  };
  const times: Record<string, Record<"small" | "large", number[]>> = {};
  for (const [name, pathFor] of Object.entries(reads)) {
    times[name] = await interleaved(
      { small, large },
      name.includes("filtered") ? 5 : 31,
      async (stage) => {
        await judgeOne(stage);
        const path = await pathFor(stage);
        return timed(() => call(stage, "GET", path));
      },
    );
  }
  table(
    ["", `ms at ${figure(SMALL)}, all live`, `ms at ${figure(LARGE)}`],
    Object.entries(times).map(([name, one]) => [name, spread(one.small), spread(one.large)]),
  );
  atMost("D1's share of what it would hold", databaseBytes / wouldHold, 0.1);
  for (const name of ["a recent page", "a year's statistics"]) {
    atMost(`${name}, times`, ratio(times[name].large, times[name].small), 2);
  }
  const opened = ratio(times["an old verdict"].large, times["a recent verdict"].large);
  atMost("an archived verdict against a live one, times", opened, 5);
}

/** `EVALUATIONS` in the environment sets the size. */
export function archive(): Promise<void> {
  return onStage((small) => onStage((large) => measure(small, large)));
}
