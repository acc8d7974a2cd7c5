import type { Batch } from "../../api/batches.ts";
import type { BatchInput } from "../../client/batches.ts";
import { ConnectionError } from "../../client/errors.ts";
import type { Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { dollars } from "../judging/verdict.ts";
import { type Progress, progressBar } from "../terminal/progress.ts";
import { pauseWatcher, progressDetail } from "./pauses.ts";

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
