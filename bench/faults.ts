// Mixed traffic while the model and storage fail and the server is killed. It exits 1 on a broken promise.
import { parseArgs } from "node:util";
import buildFirst from "../test/support/build-first.ts";
import { runUnderFaults } from "../test/support/faults/run.ts";

const { values } = parseArgs({
  options: { seed: { type: "string", default: "1" }, kills: { type: "string", default: "20" } },
});
const settings = { seed: Number(values.seed), kills: Number(values.kills) };
const cleanUp = await buildFirst();
const report = await runUnderFaults(settings).finally(cleanUp);
console.log(JSON.stringify({ ...settings, ...report }, null, 2));
process.exitCode = report.broken.length > 0 ? 1 : 0;
