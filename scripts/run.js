// The entry of every npm script: `run.js assay ARGS`, `run.js FILE.ts ARGS` or `run.js TOOL ARGS`.
import { join } from "node:path";
import { root } from "../bin/checkout.js";
import { handOver, launch } from "../bin/launcher.js";

await launch(async () => {
  const [task] = process.argv.splice(2, 1);
  if (task === "assay") {
    // npm has moved to the checkout. Its .assay and .dev.vars apply, but paths mean what was typed.
    process.env.ASSAY_HOME ??= root;
    process.chdir(process.env.INIT_CWD ?? ".");
    await import("../dist/cli.js");
  } else {
    const file = task.endsWith(".ts") ? task : join("node_modules", ".bin", task);
    handOver(process.execPath, [join(root, file), ...process.argv.slice(2)]);
  }
});
