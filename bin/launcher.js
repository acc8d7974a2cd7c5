// Every entry point comes through here. It runs before anything is installed, and on a Node too
// old for the rest of the project, so bin/ is plain JavaScript with no dependencies.
import { spawn } from "node:child_process";
import module from "node:module";
import { constants } from "node:os";
import { delimiter, dirname } from "node:path";
import { isCheckout, needsInstall, staleTargets } from "./checkout.js";
import { findNode } from "./node.js";

const COULD_NOT_RUN = 3;

/** Calls `main` on a Node that is new enough, once a checkout is installed and built. */
export async function launch(main) {
  try {
    const node = findNode();
    if (node !== process.execPath) return handOver(node, process.argv.slice(1), { tied: true });
    endWithParent();
    module.enableCompileCache();
    if (isCheckout && (needsInstall() || staleTargets().length > 0)) {
      const { setUp } = await import("../scripts/set-up.ts");
      await setUp();
    }
  } catch (error) {
    console.error(`assay: ${error.message}`);
    process.exit(COULD_NOT_RUN);
  }
  await main();
}

/** Runs `node` in place of this process: it gets our signals, and we take its exit code. */
export function handOver(node, args, { tied = false } = {}) {
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  const child = spawn(node, args, {
    env: tied ? { ...env, ASSAY_RELAUNCHED: "1" } : env,
    stdio: ["inherit", "inherit", "inherit", ...(tied ? ["ipc"] : [])],
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
}

/** `kill -9` cannot be passed on, but it closes the channel to the Node that started this one. */
function endWithParent() {
  if (!process.env.ASSAY_RELAUNCHED) return;
  delete process.env.ASSAY_RELAUNCHED;
  process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
  process.channel?.unref();
}
