import type { Jobs } from "../../engine/job.ts";
import type { BatchSpec } from "../../store/batches.ts";
import type { Coordinator } from "./coordinator.ts";
import { keyOf } from "./job-table.ts";

/** Batches and idempotency keys are found again by hash, so this cannot change while any is in use. */
const SHARDS = 8;

type Shard = Pick<Coordinator, keyof Jobs>;

/** Bulk travels as UTF-8 JSON, since objects could double in size and pass the limit of a call. */
const asBytes = (value: unknown): Uint8Array => new TextEncoder().encode(JSON.stringify(value));

function shardNumber(name: string): number {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + (character.codePointAt(0) ?? 0)) % 1_000_003;
  return hash % SHARDS;
}

/** Every use of an idempotency key reaches the same coordinator, which lets only the first through. */
export function shardedJobs(coordinators: DurableObjectNamespace<Coordinator>): Jobs {
  const shard = ({ id, idempotencyKey }: { id: string; idempotencyKey?: string | null }): Shard =>
    coordinators.getByName(`shard-${shardNumber(idempotencyKey ?? id)}`);
  const all = (): Shard[] =>
    Array.from({ length: SHARDS }, (_, at) => coordinators.getByName(`shard-${at}`));
  return {
    async forget(request) {
      const replies = await Promise.all(all().map((one) => one.forget(request)));
      return {
        digests: replies.flatMap(({ digests }) => digests),
        running: replies.some(({ running }) => running),
      };
    },
    async forgetBatches(batches) {
      await Promise.all(all().map((one) => one.forgetBatches(batches)));
    },
    awaitedPayloads: async (digests) =>
      (await Promise.all(all().map((one) => one.awaitedPayloads(digests)))).flat(),
    submit: (job, wait) => shard(job.header).submit(job, wait),
    compare: (job, pair) => shard(job.comparison).compare(job, asBytes(pair)),
    addItems: (batch, offset, items) =>
      shard(batch).addItems(specOf(batch), offset, asBytes(items)),
    watch: (batch, waitMs) => shard(batch).watch(batch.id, waitMs),
    standBy: (job, forMs) => shard(job.header).standBy(job, forMs),
    standDown: ({ id }) => shard({ id }).standDown(id),
    pauseOf: (job) => shard(job).pauseOf(keyOf(job)),
    // A coordinator that is restarting has no paused queue yet.
    pausedQueues: async () =>
      (await Promise.all(all().map((one) => one.pausedQueues().catch(() => [])))).flat(),
    ping: () => shard({ id: "" }).ping(),
    cancel: (batch) => shard(batch).cancel(specOf(batch)),
    retry: (batch) => shard(batch).retry(specOf(batch)),
  };
}

/** Callers pass whole rows. The counts are dropped, since only D1 keeps them. */
function specOf(batch: BatchSpec): BatchSpec {
  const { id, total, received, retriesAsked, cancelled, concurrency, shared, plan } = batch;
  const { idempotencyKey, requestHash, createdBy, createdAt } = batch;
  const origin = { idempotencyKey, requestHash, createdBy, createdAt };
  return { id, total, received, retriesAsked, cancelled, concurrency, shared, plan, ...origin };
}
