import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { AssayError, type ErrorDetails } from "../../core/errors.ts";
import { sleep } from "../../core/values.ts";
import { packageFile } from "../paths.ts";
import { type Lease, offerLeases, takeLease } from "./leases.ts";
import { startLocalServer } from "./server.ts";

const START_WAIT_MS = 120_000;
const POLL_MS = 25;

interface Starter {
  child: ChildProcess;
  /** Null while the child runs; then what it printed, which is an error or nothing. */
  output: string | null;
}

/** A lease on the folder's server, which is started if there is none. */
export async function leaseServer(folder: string): Promise<Lease> {
  let starter: Starter | undefined;
  for (const deadline = Date.now() + START_WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const lease = await takeLease(folder);
    if (lease) {
      // Another command's server won the folder, and ours is still waiting for it.
      if (starter?.child.pid !== lease.pid) starter?.child.kill();
      return lease;
    }
    if (starter?.output) throw startFailure(starter);
    if (starter?.output !== null) starter = spawnServer(folder);
  }
  starter?.child.kill();
  throw new Error(`No server on ${folder} became ready. Run "assay serve" to see why.`);
}

/** Serves until the last lease ends. Returns at once if the folder has a server already. */
export async function serveOnDemand(folder: string): Promise<void> {
  const log = (line: string): void => {
    try {
      appendFileSync(join(folder, "server.log"), `${line}\n`);
    } catch {
      // On a full disk the server has to stay up, so that it can report the cause.
    }
  };
  const server = await startLocalServer(folder, 0, log);
  if (!server) return;
  const address = { url: server.url, key: server.settings.ASSAY_ADMIN_KEY };
  await new Promise<void>((idle, fail) => offerLeases(folder, address, idle).catch(fail));
  await server.stop();
}

// Detached, because the server outlives this command when another command holds a lease.
function spawnServer(folder: string): Starter {
  const args = [packageFile("dist/cli.js"), "serve", "--on-demand", "--json", "--data", folder];
  const child = spawn(process.execPath, args, {
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
    windowsHide: true,
  });
  const starter: Starter = { child, output: null };
  Promise.all([child.stdout.toArray(), once(child, "exit")]).then(([chunks, [code]]) => {
    starter.output = code === 0 ? "" : chunks.join("") || "{}";
  });
  return starter;
}

function startFailure({ child, output }: Starter): Error {
  const { error }: { error?: ErrorDetails } = JSON.parse(output ?? "{}");
  if (!error) return new Error('The local server did not start. Run "assay serve" to see why.');
  return new AssayError(child.exitCode === 2 ? 400 : 500, error);
}
