import { sum } from "simple-statistics";
import { sleep } from "../../../src/core/values.ts";
import { seededRandom } from "../../../src/stats/random.ts";
import { SECRET } from "../platforms.ts";
import { modelRubric } from "../rubrics.ts";
import { startScriptedModel } from "../scripted-model.ts";
import { startServer } from "../server.ts";
import { brokenPromises, readEverything, repeatedCalls, unfinished } from "./audit.ts";
import { unreliableJudge } from "./model.ts";
import { buildFaultyServer } from "./server.ts";
import { mixedTraffic, RUBRIC, SOURCE } from "./traffic.ts";

const CLIENTS = 10;
const MODEL_FAULT_RATE = 0.2;
const STORAGE_FAULT_RATE = 0.1;
const PATIENCE_MS = 90_000;

/**
 * Sends mixed traffic to a server whose model and storage fail and which is killed, then lets it
 * finish unasked. The seed fixes the draws, but not the order in which concurrent work meets them.
 */
export async function runUnderFaults({ seed, kills }) {
  const [clock, forModel, forTraffic] = [0, 1, 2].map((offset) => seededRandom(seed * 3 + offset));
  let life = 0;
  const judge = unreliableJudge(forModel, MODEL_FAULT_RATE);
  const model = await startScriptedModel({ record: false });
  model.script("judge", judge.script);
  const env = { OPENAI_BASE_URL: model.url, ASSAY_MODEL: "judge", ASSAY_LOG: "errors" };
  const bin = await buildFaultyServer();
  // Each server has a model key of its own, since a dead one's calls may still be arriving.
  const start = (data?) =>
    startServer({ bin, env: { ...env, OPENAI_API_KEY: `life-${life}` }, data });
  let server = await start();
  const api = (...request) => server.api(...request);
  const control = async (name, body = {}) => (await api("POST", `/faults/${name}`, body)).body;
  const traffic = mixedTraffic(api, forTraffic);
  const lives = [];
  let sending = true;
  try {
    await api("POST", "/v1/rubrics", modelRubric({ key: RUBRIC, settings: { timeoutMs: 3000 } }));
    await api("POST", `/v1/rubrics/${RUBRIC}/publish`);
    await api("PUT", "/v1/retention", { archiveAfterDays: 0 });
    const source = { name: SOURCE, kind: "standard", secret: SECRET, rubric: RUBRIC };
    await api("POST", "/v1/sources", source);
    const clients = Array.from({ length: CLIENTS }, async () => {
      while (sending) await traffic.sendNext().then(() => sleep(100));
    });

    for (;;) {
      await control("set", { rate: STORAGE_FAULT_RATE, seed: seed * 1000 + life });
      await sleep(2000 + clock() * 4000);
      lives.push({ ...(await control("injected")), log: server.log });
      if (life === kills) break;
      await server.kill9();
      life++;
      server = await start(server.data);
    }
    // With no restart, which would free a stuck lane.
    sending = false;
    await control("set", { rate: 0, seed });
    const calmAt = Date.now();
    await Promise.all(clients);
    const isBusy = async () =>
      unfinished(await readEverything(control), traffic.subjects).length > 0;
    while ((await isBusy()) && Date.now() - calmAt < PATIENCE_MS) await sleep(500);
    const drainSeconds = (Date.now() - calmAt) / 1000;
    const stored = await readEverything(control);
    const { body: stats } = await api("GET", `/v1/rubrics/${RUBRIC}/stats`);
    return { ...reportOn({ ...stored, stats }, traffic, judge.calls, lives), drainSeconds };
  } finally {
    sending = false;
    await server.stop();
    await model.close();
  }
}

function reportOn(stored, { subjects, surprises }, calls, lives) {
  const countBy = (list, field) =>
    Object.fromEntries(
      [...Map.groupBy(list, (one) => one[field])].map(([name, own]) => [name, own.length]),
    );
  const made = [...calls.values()].flat();
  const total = (field) => sum(lives.map((one) => one[field]));
  const uncaught = lives.flatMap(({ log }) => log().match(/^.*Uncaught.*$/gm) ?? []);
  return {
    broken: [
      ...new Set([...surprises, ...uncaught]),
      ...unfinished(stored, subjects),
      ...brokenPromises(stored, subjects, calls),
    ],
    acknowledged: countBy(
      [...subjects.values()].filter((one) => one.acknowledged),
      "kind",
    ),
    stored: countBy(stored.rows, "status"),
    archived: stored.archived,
    modelCalls: {
      made: made.length,
      faulty: made.filter(({ faulty }) => faulty).length,
      repeatedAfterAKill: sum(
        [...Map.groupBy(stored.rows, (row) => row.subject_id)].map(([name, rows]) =>
          repeatedCalls(rows, calls.get(name) ?? []),
        ),
      ),
    },
    storageFaults: {
      before: total("before"),
      after: total("after"),
      tooManyWrites: total("tooManyWrites"),
    },
  };
}
