import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { median } from "simple-statistics";
import { single } from "../support/contestants.ts";
import { databaseFile, fillHistory } from "../support/long-history.ts";
import { atMost, figure, spread, table } from "../support/report.ts";
import { onStage, type Stage } from "../support/stage.ts";
import { interleaved, ratio, timed } from "../support/timing.ts";
import { freshSubjects } from "../support/workload.ts";

const DAYS = 365;
const [SMALL, LARGE] = [10_000, 1_000_000];

/** These have no target, and some take seconds. */
const REPORTS = {
  "statistics by day": "/v1/rubrics/bench/stats?groupBy=day",
  "statistics by model": "/v1/rubrics/bench/stats?groupBy=model",
  "statistics by a metadata key, all time": "/v1/rubrics/bench/stats?groupBy=metadata.release",
  "drift, two weeks": "/v1/rubrics/bench/drift",
  "drift, two releases of 50": "/v1/rubrics/bench/drift?key=release&previous=48&current=49",
  agreement: "/v1/rubrics/bench/agreement",
  "calibration, with no labels": "/v1/rubrics/bench/calibration",
  diagnostics: "/v1/rubrics/bench/diagnostics",
};

type Row = [name: string, small: number[], large: number[]];

/** Reads by name, each after a new verdict, so that none is spared its catching up. */
type Reader = (name: string) => Promise<number>;

async function fill(stage: Stage, count: number): Promise<Reader> {
  const { url, data } = stage.server;
  const judgeOne = (): Promise<unknown> => single(stage, {})(freshSubjects(1));
  await judgeOne();
  await stage.restart(() => fillHistory(data, count, DAYS));
  const body = new URLSearchParams({ key: stage.key });
  const signedIn = await fetch(`${url}/sign-in`, {
    method: "POST",
    headers: { Origin: url },
    body,
    redirect: "manual",
  });
  const [session] = signedIn.headers.getSetCookie();
  const headers = { Authorization: `Bearer ${stage.key}`, Cookie: session.split(";")[0] };
  const read = async (path: string): Promise<string> => {
    const response = await fetch(url + path, { headers, redirect: "manual" });
    assert.equal(response.status, 200, path);
    return response.text();
  };
  const subjectId = `subject-${count / 4}`;
  const [{ id }] = JSON.parse(await read(`/v1/evaluations?subjectId=${subjectId}`)).items;
  const paths: Record<string, string> = {
    "history page": `/v1/evaluations?rubric=bench&cursor=${id}`,
    "one evaluation": `/v1/evaluations/${id}`,
    consensus: `/v1/consensus?rubric=bench&subjectId=${subjectId}`,
    "rubric statistics": "/v1/rubrics/bench/stats",
    "overview page": "/",
    ...REPORTS,
  };
  const bytesEach = statSync(databaseFile(data)).size / count;
  const firstMs = await timed(() => read(paths["rubric statistics"]));
  console.log(
    `${figure(count)} evaluations: ${figure(bytesEach)} bytes each, totalled by the first read in ${figure(firstMs)} ms.\n`,
  );
  return async (name) => {
    await judgeOne();
    return timed(() => read(paths[name]));
  };
}

export function history(): Promise<void> {
  return onStage((first) =>
    onStage(async (second) => {
      const readers = { small: await fill(first, SMALL), large: await fill(second, LARGE) };
      const take = async (names: string[], rounds = 31): Promise<Row[]> => {
        const rows: Row[] = [];
        for (const name of names) {
          const { small, large } = await interleaved(readers, rounds, (read) => read(name));
          rows.push([name, small, large]);
        }
        return rows;
      };
      const lookUps = await take(["history page", "one evaluation", "consensus"]);
      const totals = await take(["rubric statistics", "overview page"]);
      const reports = await take(Object.keys(REPORTS), 5);
      table(
        ["", `ms at ${figure(SMALL)}`, `ms at ${figure(LARGE)}`],
        [...lookUps, ...totals, ...reports].map(([name, small, large]) => [
          name,
          spread(small),
          spread(large),
        ]),
      );
      for (const [name, small, large] of lookUps) atMost(`${name}, times`, ratio(large, small), 2);
      for (const [name, , large] of totals) atMost(`${name}, ms`, median(large), 300);
    }),
  );
}
