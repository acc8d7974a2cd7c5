import type { Batch } from "../../api/batches.ts";
import type { BatchInput } from "../../client/batches.ts";
import type { Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { follow } from "./follow.ts";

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
