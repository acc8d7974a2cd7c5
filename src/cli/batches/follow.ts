import type { Batch } from "../../api/batches.ts";
import type { Paused } from "../../api/models.ts";
import type { BatchInput } from "../../client/batches.ts";
import { ConnectionError } from "../../client/errors.ts";
import { AssayError } from "../../core/errors.ts";
import { PAUSE_REASONS } from "../../core/phrases.ts";
import type { Cli } from "../command.ts";
import { usageError } from "../errors.ts";
import { dollars } from "../judging/verdict.ts";
import { type Progress, progressBar } from "../terminal/progress.ts";

/** How long a command that nobody is watching waits, in seconds. A rate limit ends by itself. */
const UNATTENDED: Record<Paused["reason"], number> = { Down: 60, RateLimited: 180, KeyRefused: 15 };

/** How far a batch or a run is. */
interface WorkState {
  submitted: number;
  failed: number;
  paused?: Paused;
}

export const whyPaused = ({ model, reason }: Paused): string => `${model} ${PAUSE_REASONS[reason]}`;

function pausedDetail(paused: Paused): string {
  const seconds = Math.ceil((Date.parse(paused.nextAttemptAt) - Date.now()) / 1000);
  return `paused: ${whyPaused(paused)}${seconds > 1 ? `, next try in ${seconds} s` : ""}`;
}

/** What a progress bar says beside its count. */
export function progressDetail({ paused, failed }: WorkState, cost?: string): string {
  const details = [paused && pausedDetail(paused), failed > 0 && `${failed} could not be judged`];
  return [...details, cost].filter(Boolean).join(", ");
}

/** A refused key needs a restart, and a local server cannot restart while a command waits on it. */
function patienceMs({ maxPauseSeconds }: Cli, { reason }: Paused): number {
  const attended = process.stderr.isTTY && !process.env.CI && reason !== "KeyRefused";
  return (maxPauseSeconds ?? (attended ? Infinity : UNATTENDED[reason])) * 1000;
}

/**
 * Gives a function to call with each report of progress. It throws, for exit code 3, once the work
 * has stood still for as long as the command will wait, or when the next attempt is later than that.
 */
export function pauseWatcher(cli: Cli, howToGoOn: string): (state: WorkState) => void {
  let stood: { done: number; since: number } | undefined;
  return ({ submitted, failed, paused }) => {
    if (!paused) return;
    const done = submitted + failed;
    if (stood?.done !== done) stood = { done, since: Date.now() };
    const waitedMs = Math.max(Date.now(), Date.parse(paused.nextAttemptAt)) - stood.since;
    if (waitedMs < patienceMs(cli, paused)) return;
    throw new AssayError(503, {
      code: "model_paused",
      message: `Judging is paused, as ${whyPaused(paused)}: ${paused.message}`,
      hint: `Nothing is lost. ${howToGoOn} To wait longer, add --max-pause SECONDS.`,
    });
  };
}

const INTERRUPTED = 130;

/** Shows a batch's progress while `work` runs. Ctrl-C leaves the batch be, and says how to go on. */
export async function follow(
  cli: Cli,
  howToGoOn: string,
  work: (onProgress: (batch: Batch) => void) => Promise<Batch>,
): Promise<Batch> {
  let bar: Progress | undefined;
  let id: string | undefined;
  const interrupt = (): void => {
    bar?.stop();
    const cancel = id ? ` To stop it for good: assay batch cancel ${id}` : "";
    cli.note(`Interrupted; no verdict is lost. ${howToGoOn}${cancel}`);
    process.exit(INTERRUPTED);
  };
  const watch = pauseWatcher(cli, howToGoOn);
  process.on("SIGINT", interrupt);
  try {
    return await work((batch) => {
      const { total, submitted, failed, usage } = batch;
      id = batch.id;
      bar ??= progressBar(total, submitted + failed);
      const cost = usage.cost ? dollars(usage.cost) : undefined;
      bar.update(submitted + failed, progressDetail(batch, cost));
      // A batch can be picked up by its id only once it holds every item.
      if (batch.received === total) watch(batch);
    });
  } catch (error) {
    if (id && error instanceof ConnectionError) cli.note(`The batch is kept. ${howToGoOn}`);
    throw error;
  } finally {
    bar?.stop();
    process.off("SIGINT", interrupt);
  }
}

/** Judges a batch to its end, as an experiment: it is kept, and enters no statistic. */
export async function runExperiment(cli: Cli, input: BatchInput): Promise<Batch> {
  const { batches } = await cli.connect();
  const batch = await follow(cli, "The batch goes on where a server runs.", async (onProgress) => {
    const { id } = await batches.create({ ...input, purpose: "Experiment" }, { onProgress });
    return batches.wait(id, { onProgress });
  });
  if (batch.status === "Cancelled") throw usageError(`Batch ${batch.id} was cancelled.`);
  return batch;
}
