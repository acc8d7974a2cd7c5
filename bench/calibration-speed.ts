// The CPU time of a whole calibration report as the samples grow.
// Usage: node scripts/run.js bench/calibration-speed.ts
import { calibrate } from "../src/stats/calibration.ts";
import { seededRandom } from "../src/stats/random.ts";
import { syntheticSamples } from "./support/simulation.ts";

const random = seededRandom("speed");

console.table(
  [10_000, 100_000, 200_000].map((count) => {
    const samples = syntheticSamples(count, random);
    const unlabelled = samples.map(({ actual }) => actual);
    const start = process.cpuUsage();
    calibrate({ samples, unlabelled });
    const { user, system } = process.cpuUsage(start);
    return { samples: count, "CPU seconds": ((user + system) / 1e6).toFixed(2) };
  }),
);
