// `npm run bench` takes every measure, and `npm run bench -- NAME…` those that are named.
import { cpus, totalmem } from "node:os";
import { cpu } from "./measures/cpu.ts";
import { history } from "./measures/history.ts";
import { largeBatch } from "./measures/large-batch.ts";
import { addedTime, fanOut } from "./measures/latency.ts";
import { promptSize } from "./measures/prompt-size.ts";
import { bundle, validate } from "./measures/start-up.ts";
import { steadyLoad } from "./measures/steady-load.ts";
import { instantModel, slowModel } from "./measures/workload.ts";

const MEASURES: Record<string, () => Promise<void>> = {
  "slow-model": slowModel,
  "instant-model": instantModel,
  "added-time": addedTime,
  "fan-out": fanOut,
  "prompt-size": promptSize,
  history,
  cpu,
  bundle,
  validate,
  "large-batch": largeBatch,
  "steady-load": steadyLoad,
};

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(MEASURES, name));
if (unknown) {
  console.error(
    `There is no measure "${unknown}". There are: ${Object.keys(MEASURES).join(", ")}.`,
  );
  process.exit(2);
}

// An ordinary exit, so that the servers are stopped too.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${machine}, Node ${process.versions.node}. The model is scripted, and judges nothing.`,
);
for (const name of named.length > 0 ? named : Object.keys(MEASURES)) {
  console.log(`\n## ${name}\n`);
  await MEASURES[name]();
}
