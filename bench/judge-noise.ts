// How much a judge's score for one subject moves between wordings of its prompt.
// Usage: node scripts/run.js bench/judge-noise.ts FILE.jsonl TOP
// The file has rows {"judge": {"VARIANT": grade}} on 0..TOP
import { readFileSync } from "node:fs";
import { combinations, sampleStandardDeviation } from "simple-statistics";

const [file, top] = process.argv.slice(2);
if (!file || !top) throw new Error("Name a JSON Lines file and the top of its scale.");
const rows: Record<string, number | null>[] = readFileSync(file, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line).judge);

console.table(
  combinations(Object.keys(rows[0] ?? {}), 2).map(([a = "", b = ""]) => {
    const differences = rows
      .map((row) => ((row[a] ?? Number.NaN) - (row[b] ?? Number.NaN)) / Number(top))
      .filter(Number.isFinite);
    // A difference carries the noise of two verdicts.
    const noise = sampleStandardDeviation(differences) / Math.SQRT2;
    return { variants: `${a}, ${b}`, n: differences.length, noise: noise.toFixed(3) };
  }),
);
