// How often the gate, with all its tests, fails a run that did not change, and one that got worse.
// Usage: node scripts/run.js bench/gate-simulation.ts [RUNS]

import { mean } from "simple-statistics";
import { percentage } from "../src/core/phrases.ts";
import { seededRandom } from "../src/stats/random.ts";
import {
  graded,
  type Product,
  passOrFail,
  type Size,
  shareFailed,
  UNCHANGED,
  verdictOf,
} from "./support/gate-suites.ts";
import { noisyScore } from "./support/simulation.ts";

const RUNS = Number(process.argv[2] ?? 2000);
const CASES = [1, 2, 3, 5, 10, 20, 40, 100];
const REPEATS: Size["repeats"][] = [
  [1, 1],
  [2, 2],
  [3, 3],
  [5, 5],
  [1, 5],
  [5, 1],
];

const random = seededRandom("gate");
const sized = (cases: number, repeats: number): Size => ({ cases, repeats: [repeats, repeats] });

function breaking(broken: number, othersPass: number): [Product, Product] {
  const product =
    (passes: number): Product =>
    (draw, _, index) =>
      passOrFail(index < broken ? passes : othersPass, draw);
  return [product(1), product(0)];
}

function unsafe(newly: number, othersFail: number): [Product, Product] {
  const product =
    (style: number, failing: number): Product =>
    (draw, _, index) =>
      verdictOf(noisyScore(style, 12, draw), [index < failing || draw() < othersFail]);
  return [product(0.7, 0), product(0.9, newly)];
}

const WORSE: [string, Size, [Product, Product]][] = [
  ["scores fall 0.1, noise 0.13", sized(100, 1), [graded(12), graded(12, 0.1)]],
  ["scores fall 0.1, noise 0.20", sized(100, 1), [graded(5), graded(5, 0.1)]],
  ["scores fall 0.1, noise 0.20", sized(20, 1), [graded(5), graded(5, 0.1)]],
  ["scores fall 0.1, noise 0.20", sized(20, 5), [graded(5), graded(5, 0.1)]],
  ["12 newly fail a gate, scores rise", sized(40, 1), unsafe(12, 0)],
  ["the same, and the gate fails 5% by chance", sized(40, 1), unsafe(12, 0.05)],
  ["5 newly fail a gate, scores rise", sized(40, 1), unsafe(5, 0)],
  ["3 break, the rest are steady", sized(20, 1), breaking(3, 1)],
  ["3 break, the rest are steady", sized(20, 2), breaking(3, 1)],
  ["3 break, the rest are steady", sized(20, 5), breaking(3, 1)],
  ["3 break, the rest pass 80%", sized(20, 5), breaking(3, 0.8)],
  ["3 break, the rest pass 50%", sized(20, 5), breaking(3, 0.5)],
];

console.log(`Worse runs that fail, of ${RUNS}`);
console.table(
  WORSE.map(([change, size, products]) => ({
    change,
    cases: size.cases,
    repeats: size.repeats[1],
    caught: percentage(shareFailed(RUNS, size, products, random)),
  })),
);

const sizes = CASES.flatMap((cases) => REPEATS.map((repeats) => ({ cases, repeats })));
console.log(`Unchanged runs that fail, of ${RUNS} at each of ${sizes.length} sizes`);
console.table(
  Object.entries(UNCHANGED).map(([suite, product]) => {
    const shares = sizes.map((size) => shareFailed(RUNS, size, [product, product], random));
    const worst = sizes[shares.indexOf(Math.max(...shares))];
    return {
      suite,
      mean: percentage(mean(shares)),
      worst: percentage(Math.max(...shares)),
      at: `${worst?.cases} cases, ${worst?.repeats.join(" then ")} repeats`,
    };
  }),
);
