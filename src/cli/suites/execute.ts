import { setMaxListeners } from "node:events";
import type { z } from "zod";
import type { Run, RunRequest } from "../../api/runs.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { poll } from "../../client/resource.ts";
import type { Cli } from "../action.ts";
import { pauseWatcher, progressDetail } from "../batches/follow.ts";
import { progressBar } from "../terminal/progress.ts";
import type { FileBaseline } from "./baseline-file.ts";
import { keepRunAlive, type Outputs, sendOutputs } from "./outputs.ts";
import { getCases, getRun } from "./runs.ts";

const SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

export interface Execution {
  request: z.input<typeof RunRequest>;
  /** Without it, the server judges the outputs that it has recorded. */
  outputs?: Outputs;
  baseline?: FileBaseline;
}

/** Starts a run, gives it its outputs and waits for its end. */
export async function execute(cli: Cli, client: AssayClient, execution: Execution): Promise<Run> {
  const { request, outputs, baseline } = execution;
  const body = { ...request, sendOutputs: outputs !== undefined, baseline: baseline?.verdicts };
  const run = await client.request<Run>("POST", "/v1/runs", {
    body,
    idempotencyKey: crypto.randomUUID(),
  });
  const bar = progressBar(run.total);
  const show = (now: Run): void => bar.update(now.submitted + now.failed, progressDetail(now));
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let allSent = false;
  const abandon = async (): Promise<void> => {
    stop.abort();
    await client.request("POST", route`/v1/runs/${run.id}/cancel`).catch(() => {});
  };
  const interrupt = async (signal: keyof typeof SIGNALS): Promise<void> => {
    bar.stop();
    cli.note(
      allSent
        ? `Interrupted; no verdict is lost. To go on: assay test show ${run.id}`
        : "Interrupted, and cancelled.",
    );
    if (!allSent) await abandon();
    process.exit(SIGNALS[signal]);
  };
  for (const signal of Object.keys(SIGNALS)) process.once(signal, interrupt);
  let complaint: string | undefined;
  try {
    const stopHeartbeat = run.received < run.total ? await keepRunAlive(client, run.id) : undefined;
    complaint = await feed(client, run, execution, stop.signal, show).finally(stopHeartbeat);
    allSent = true;
    return await awaitRun(cli, client, run.id, show);
  } catch (error) {
    if (!allSent) await abandon();
    throw error;
  } finally {
    for (const signal of Object.keys(SIGNALS)) process.off(signal, interrupt);
    bar.stop();
    if (complaint) cli.note(complaint);
  }
}

/** Sends a run its outputs. Returns what the target said at its first failure, which is not stored. */
async function feed(
  client: AssayClient,
  run: Run,
  { outputs, baseline }: Execution,
  stop: AbortSignal,
  show: (run: Run) => void,
): Promise<string | undefined> {
  if (!outputs && !baseline) return undefined;
  const cases = await getCases(client, run.id);
  const earlier = cases.flatMap(
    ({ name, rejudged }) => (rejudged > 0 && baseline?.subjects.get(name)) || [],
  );
  await sendOutputs(
    client,
    run.id,
    "baseline",
    earlier.map((subject) => ({ subject })),
    show,
  );
  if (!outputs) return undefined;
  const names = cases.flatMap(({ name }) => Array<string>(run.repeats).fill(name));
  const pending = names.map((name) => outputs(name, stop));
  const [produced] = await Promise.all([
    Promise.all(pending),
    sendOutputs(client, run.id, "current", pending, show),
  ]);
  const at = produced.findIndex(({ detail }) => detail?.trim());
  return at < 0
    ? undefined
    : `The target failed on "${names[at]}":\n${produced[at]?.detail?.trim()}`;
}

/** Does not wait for a run that is short of outputs, as those may never come. */
export function awaitRun(
  cli: Cli,
  client: AssayClient,
  id: string,
  show?: (run: Run) => void,
): Promise<Run> {
  const watch = pauseWatcher(cli, `To go on: assay test show ${id}.`);
  const look = async (): Promise<Run> => {
    const run = await getRun(client, id);
    show?.(run);
    watch(run);
    return run;
  };
  return poll(look, ({ status, received, total }) => status !== "Running" || received < total);
}
