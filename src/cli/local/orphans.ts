import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename } from "node:path";

/**
 * After `kill -9`, this process cannot stop its children. So a shell waits beside the child for our
 * end of its pipe to close. Windows ends a process's children by itself.
 */
export function endWithThisProcess(child: ChildProcess): void {
  if (process.platform === "win32" || !child.pid) return;
  const guard = spawn("/bin/sh", ["-c", `read _; kill -9 ${child.pid}`], {
    // Out of reach of a signal to our process group, which need not include the child.
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.once("exit", () => guard.kill("SIGKILL"));
}

/** An orphaned workerd would keep the port and the storage. Miniflare does not expose the child. */
export function preventWorkerdOrphans(): void {
  subscribe("child_process", (message) => {
    const child = (message as { process: ChildProcess }).process;
    child.once("spawn", () => {
      if (basename(child.spawnfile).startsWith("workerd")) endWithThisProcess(child);
    });
  });
}
