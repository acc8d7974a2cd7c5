// How often each 95% interval holds the truth, at its worst over a grid of simulated traffic.
// Usage: node scripts/run.js bench/interval-coverage.ts [MEASURE... | uneven]

import { median } from "simple-statistics";
import { percentage } from "../src/core/phrases.ts";
import { AGREEMENT, coverage, ESTIMATES, type Measure, PLAIN } from "./support/coverage.ts";
import {
  type Design,
  JUDGES,
  population,
  SCALES,
  simpleDesign,
  UNEVEN,
} from "./support/populations.ts";

const PASS_RATES = [0.5, 0.7, 0.8, 0.9, 0.95, 0.99];
const LABELS = [20, 40, 100, 400];
const UNLABELLED = [30, 500];

/** The worst of hundreds of noisy figures is mostly noise, so a low one is measured afresh. */
const ROUNDS = [
  { runs: 200, enough: 0.97 },
  { runs: 1000, enough: 0.95 },
  { runs: 5000, enough: 0.935 },
  { runs: 20_000, enough: 0 },
];

const keysOf = <T extends object>(object: T): (keyof T & string)[] =>
  Object.keys(object) as (keyof T & string)[];

function settled(measure: Measure, design: Design, seed: string): number {
  let share = 0;
  for (const { runs, enough } of ROUNDS) {
    share = coverage(measure, design, runs, `${seed} ${runs}`).share;
    if (share >= enough) break;
  }
  return share;
}

/** Every cell of the grid that can make a difference to the measure. */
function* cells({ reads }: Measure, labels: number): Generator<[string, Design]> {
  const scales = reads.includes("scores") ? keysOf(SCALES) : (["pass or fail"] as const);
  const judges = reads.includes("judge") ? keysOf(JUDGES) : (["useless"] as const);
  for (const rate of PASS_RATES) {
    for (const scale of scales) {
      for (const judge of judges) {
        for (const unlabelled of reads.includes("unlabelled") ? UNLABELLED : [1]) {
          const name = [rate, labels, scale, judge, unlabelled].join(", ");
          yield [name, simpleDesign(population(rate, scale, judge), labels, unlabelled)];
        }
      }
    }
  }
}

function gridRow(name: string, measure: Measure): string {
  const columns = LABELS.map((labels) =>
    Array.from(cells(measure, labels), ([cell, design]) => {
      const share = settled(measure, design, cell);
      if (share < 0.93) console.log(`Short: ${name} covers ${percentage(share)} at ${cell}`);
      return share;
    }),
  );
  const worst = columns.map((shares) => percentage(Math.min(...shares)));
  return [name, columns.flat().length, ...worst, percentage(median(columns.flat()))].join(" | ");
}

function unevenRow(name: string, design: Design): string {
  const worst = (measures: Record<string, Measure>): string =>
    percentage(
      Math.min(...Object.values(measures).map((one) => coverage(one, design, 2000, name).share)),
    );
  return [name, worst(ESTIMATES), design.isComplete ? worst(AGREEMENT) : ""].join(" | ");
}

const asked = process.argv.slice(2);
const isAsked = (name: string): boolean => asked.length === 0 || asked.includes(name);

console.log(`Interval | Cells | Worst at ${LABELS.join(" | ")} labels | Median`);
for (const [name, measure] of Object.entries({ ...ESTIMATES, ...PLAIN, ...AGREEMENT })) {
  if (isAsked(name)) console.log(gridRow(name, measure));
}
if (isAsked("uneven")) {
  console.log("\nDraw | Worst estimate | Worst measure of the judge");
  for (const [name, design] of Object.entries(UNEVEN)) console.log(unevenRow(name, design));
}
