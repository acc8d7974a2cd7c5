// How often the corrected estimate's interval holds the truth.
// Usage: node scripts/run.js bench/estimate-coverage.ts [FILE.csv with columns expected and actual]
import { readFileSync } from "node:fs";
import Papa from "papaparse";
import { mean, shuffle } from "simple-statistics";
import type { LabelledScore } from "../src/stats/confusion.ts";
import { correctedEstimate, oneStratum } from "../src/stats/estimate.ts";
import type { Interval } from "../src/stats/intervals.ts";
import { reaches } from "../src/stats/numbers.ts";
import { seededRandom } from "../src/stats/random.ts";
import { percentTrue, syntheticSamples, times } from "./support/simulation.ts";

const SPLITS = 1000;
const LABELS = 100;
const THRESHOLD = 0.6;

const [file] = process.argv.slice(2);
const random = seededRandom("coverage");
const options = { header: true, dynamicTyping: true, skipEmptyLines: true };
const rows = file
  ? Papa.parse<LabelledScore>(readFileSync(file, "utf8"), options).data
  : syntheticSamples(2000, random);
if (rows.length <= LABELS) throw new Error(`The file needs more than ${LABELS} rows.`);

const estimates = times(SPLITS, () => {
  const split = shuffle(rows, random);
  const unlabelled = split.slice(LABELS).map(({ actual }) => actual);
  return correctedEstimate(oneStratum(split.slice(0, LABELS), unlabelled), THRESHOLD) ?? [];
}).flat();

function summary(intervals: Interval[], truth: number): Record<string, string> {
  return {
    coverage: percentTrue(intervals.map(({ low, high }) => low <= truth && truth <= high)),
    width: mean(intervals.map(({ low, high }) => high - low)).toFixed(3),
  };
}

console.log(`${rows.length} rows, ${SPLITS} splits, ${LABELS} labels`);
for (const [name, results, truth] of [
  ["mean", estimates, mean(rows.map(({ expected }) => expected))],
  [
    "pass rate",
    estimates.map(({ passRate }) => passRate),
    mean(rows.map(({ expected }) => Number(reaches(expected, THRESHOLD)))),
  ],
] as const) {
  const labelsOnly = results.map((result) => result.labelsOnly);
  const judgeOnly = results.map((result) => result.judgeOnly);
  console.table({
    [`${name}, corrected`]: summary(results, truth),
    [`${name}, labels alone`]: summary(labelsOnly, truth),
    [`${name}, judge alone`]: summary(judgeOnly, truth),
  });
}
