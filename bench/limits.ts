// What ten times the input costs below the limits, and what a refusal costs past them. Linux only.
import { gzipSync } from "node:zlib";
import { median } from "simple-statistics";
import { LIMITS } from "../src/core/limits.ts";
import buildFirst from "../test/support/build-first.ts";
import { leaf, rubricOf, ruleRubric, times } from "../test/support/rubrics.ts";
import { verdict } from "../test/support/scripted-control.ts";
import { startJudgingServer } from "../test/support/server.ts";
import { serverUsage } from "./support/usage.ts";

type Server = Awaited<ReturnType<typeof startJudgingServer>>;

const ROUNDS = 3;
const lineAt = (at: number): string => `This is line ${at} of a long report.`;
const report = (lines: number): object => ({ output: times(lines, lineAt).join("\n") });

async function post(server: Server, path: string, body: object): Promise<{ id: string }> {
  const reply = await server.api("POST", path, body);
  if (reply.status >= 300) throw new Error(JSON.stringify(reply.body.error));
  return reply.body;
}

function judge(server: Server, criteria: number, lines: number): Promise<unknown> {
  const leaves = times(criteria, (at) => leaf(`c${at}`));
  const quotes = (at: number): string[] => times(3, (next) => lineAt(lines - 1 - at * 3 - next));
  const answers = leaves.map(({ key }, at) => [key, { answer: 1, quotes: quotes(at) }]);
  server.model.script("judge", [verdict(Object.fromEntries(answers))]);
  return post(server, "/v1/evaluations", { rubric: rubricOf(leaves), subject: report(lines) });
}

const RULES = ruleRubric();

/** Each does its work at a scale of 1 or 10. */
const GROWING: Record<string, (server: Server, scale: number) => Promise<unknown>> = {
  "subject, 0.4 to 4 MB": (server, scale) => judge(server, 2, 10_500 * scale),
  "criteria, 50 to 500": (server, scale) => judge(server, 50 * scale, 1500),
  "both, with 3 quotes a criterion": (server, scale) => judge(server, 50 * scale, 10_500 * scale),
  "pattern rules, 50 to 500": (server, scale) => {
    const [first] = RULES.criteria;
    const criteria = times(50 * scale, (at) => ({
      ...{ ...first, key: `c${at}` },
      rule: { ...first.rule, operator: "matches", values: [`line ${at}\\b.+report`] },
    }));
    return post(server, "/v1/evaluations", { rubric: { ...RULES, criteria }, subject: report(50) });
  },
  "batch items, 100 to 1,000": async (server, scale) => {
    const items = times(100 * scale, (at) => ({ subject: { output: lineAt(at) } }));
    const { id } = await post(server, "/v1/batches", { rubric: RULES, items });
    while ((await server.api("GET", `/v1/batches/${id}?waitMs=10000`)).body.status !== "Done");
  },
};

const huge = (): Buffer => Buffer.alloc(4 * LIMITS.requestBytes, " ");
const inChunks = (): ReadableStream =>
  ReadableStream.from(Array(1024).fill(Buffer.alloc(65_536, " ")));

const GZIP = { "Content-Encoding": "gzip", "Content-Type": "application/json" };
const REFUSED: Record<string, [string, () => BodyInit, object?]> = {
  "a 64 MiB body": ["/v1/batches", huge],
  "the same, chunked": ["/v1/batches", inChunks],
  "gzip that expands to 512 MiB": ["/v1/traces", () => gzipSync(Buffer.alloc(2 ** 29)), GZIP],
  "JSON 8,000,000 deep": ["/v1/evaluations", () => "[".repeat(8e6) + "]".repeat(8e6)],
  "1,000,000 bad grades": [
    "/v1/calibrate",
    () => `{"samples":[],"unlabelled":[${"7,".repeat(1e6 - 1)}7]}`,
  ],
  "500,000 unknown fields": ["/v1/evaluations", () => `{${times(5e5, (at) => `"f${at}":0`)}}`],
};

async function withServer<T>(work: (server: Server) => Promise<T>): Promise<T> {
  const server = await startJudgingServer({ env: { ASSAY_LOG: "errors" } });
  return post(server, "/v1/evaluations", { rubric: RULES, subject: report(1) })
    .then(() => work(server))
    .finally(server.stop);
}

async function growth(server: Server, work: (typeof GROWING)[string]): Promise<object> {
  const cpuMs = async (scale: number): Promise<number> => {
    const before = serverUsage(server).workerd.cpuMs;
    // The small case is repeated, since the clock ticks in 10 ms.
    for (let done = 0; done < 10; done += scale) await work(server, scale);
    return ((serverUsage(server).workerd.cpuMs - before) * scale) / 10;
  };
  const rounds: number[][] = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await cpuMs(1), await cpuMs(10)]);
  const [small, large] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  return { "CPU ms": small, "at ten times": large, ratio: Number((large / small).toFixed(1)) };
}

async function refusal(
  server: Server,
  [path, make, extra]: (typeof REFUSED)[string],
): Promise<object> {
  const headers = { Authorization: `Bearer ${server.key}`, ...extra };
  const request = { method: "POST", headers, body: make(), duplex: "half" };
  const before = serverUsage(server).workerd;
  const { status } = await fetch(server.url + path, request).catch(() => ({ status: "hung up" }));
  const after = serverUsage(server).workerd;
  const grown = Math.round(after.peakMiB - before.peakMiB);
  return { status, "CPU ms": after.cpuMs - before.cpuMs, "peak memory, MiB more": grown };
}

const cleanUp = await buildFirst();
for (const [cases, measure] of [
  [REFUSED, refusal],
  [GROWING, growth],
]) {
  const rows = {};
  for (const [name, one] of Object.entries(cases)) {
    rows[name] = await withServer((server) => measure(server, one));
  }
  console.table(rows);
}
cleanUp();
