import { newId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import type { Item, Job } from "../../engine/job.ts";
import { type BatchRow, type BatchSpec, writeBatch } from "../../store/batches.ts";
import type { ErasedGroup } from "../../store/erasure/holders.ts";
import { failedItems } from "../../store/history/list.ts";
import type { AcceptedItem, Backlog } from "./backlog.ts";
import { fromBody, type JobTable } from "./job-table.ts";

// A stored format: add to it, and never change what is here.
const TABLES = `
  CREATE TABLE IF NOT EXISTS batches (
    id TEXT PRIMARY KEY,
    key TEXT UNIQUE,
    unsent INTEGER NOT NULL,
    body TEXT NOT NULL
  );
  CREATE INDEX IF NOT EXISTS batches_unsent ON batches (id) WHERE unsent;`;

const RETRIES_READ_AT_ONCE = 2000;

/** A coordinator's batches. Each change is made here first, then copied to D1 until that works. */
export class BatchTable {
  readonly #storage: DurableObjectStorage;
  readonly #jobs: JobTable;
  readonly #backlog: Backlog;
  /** The last spec read, since a batch's items come one after another. */
  #recent: BatchSpec | undefined;

  constructor(storage: DurableObjectStorage, jobs: JobTable, backlog: Backlog) {
    this.#backlog = backlog;
    this.#storage = storage;
    this.#jobs = jobs;
    storage.sql.exec(TABLES);
  }

  /** Takes the items from `received` on. The spec may be a repeat, or out of date. */
  async addItems(given: BatchSpec, offset: number, items: Item[]): Promise<BatchSpec> {
    const { id, cancelled, received, total } = this.#current(given);
    if (id !== given.id || cancelled || offset > received) return this.#current(given);
    const accepted = items
      .slice(received - offset, total - offset)
      .map((item, at) => ({ ...item, id: newId(), index: received + at }));
    const added = await this.#backlog.add(id, accepted, () => {
      // A repeat of the request, or a cancellation, may have come while R2 was being written.
      const spec = this.#current(given);
      if (spec.id !== id || spec.cancelled || spec.received !== received) return false;
      this.#save({ ...spec, received: received + accepted.length });
      return true;
    });
    return added ? this.#current(given) : this.addItems(given, offset, items);
  }

  cancel(given: BatchSpec): BatchSpec {
    this.#jobs.dropUnstarted(given.id);
    this.#backlog.drop(given.id);
    return this.#save({ ...this.#current(given), cancelled: true });
  }

  /** Erasure makes the same change in D1. */
  forget({ id, metadata, idempotencyKey }: ErasedGroup): void {
    const spec = this.#find(id, null);
    if (!spec) return;
    const left = { ...spec, idempotencyKey, shared: { ...spec.shared, metadata } };
    const update = "UPDATE batches SET key = ?, body = ? WHERE id = ?";
    this.#storage.sql.exec(update, idempotencyKey, JSON.stringify(left), id);
    this.#recent = undefined;
  }

  /** Queues each failed item once, however often it is asked. Calls must not overlap. */
  async retry(ctx: Context, given: BatchSpec): Promise<BatchSpec> {
    this.#save({ ...this.#current(given), plan: given.plan });
    // Read first, since a retry that ends while D1 is being read would still be listed as failed.
    const isUnderWay = this.#backlog.retriesUnderWay(given.id);
    for (let after = -1; !this.#current(given).cancelled; ) {
      const failed = await failedItems(ctx, given.id, after, RETRIES_READ_AT_ONCE);
      if (failed.length === 0) break;
      const retries: AcceptedItem[] = [];
      for (const { id: replaces, batchIndex, ...header } of failed) {
        after = batchIndex ?? after;
        if (!isUnderWay(replaces)) retries.push({ id: newId(), index: after, header, replaces });
      }
      await this.#backlog.add(given.id, retries, () => {
        const spec = this.#current(given);
        if (spec.cancelled) return false;
        this.#save({ ...spec, retriesAsked: spec.retriesAsked + retries.length });
        return true;
      });
    }
    return this.#current(given);
  }

  /** Copies the spec to D1, and gives the batch as it now stands there. */
  async send(ctx: Context, spec: BatchSpec): Promise<BatchRow> {
    const row = await writeBatch(ctx, spec);
    const sent = "UPDATE batches SET unsent = 0 WHERE id = ? AND body = ?";
    this.#storage.sql.exec(sent, spec.id, JSON.stringify(spec));
    return row;
  }

  unsent(): BatchSpec[] {
    const rows = this.#storage.sql.exec<{ body: string }>("SELECT body FROM batches WHERE unsent");
    return [...rows].map(({ body }) => JSON.parse(body));
  }

  /** Zero until D1 knows of the batch and its items, since D1 counts them as they are committed. */
  concurrencyOf(id: string): number {
    const query = "SELECT iif(unsent, 0, body ->> 'concurrency') AS room FROM batches WHERE id = ?";
    return this.#storage.sql.exec<{ room: number }>(query, id).toArray()[0]?.room ?? 0;
  }

  isCancelled(id: string): boolean {
    return this.#find(id, null)?.cancelled ?? false;
  }

  /** What the batch's items have in common. Undefined while its first items are being written. */
  sharedOf(id: string): BatchSpec["shared"] | undefined {
    return this.#find(id, null)?.shared;
  }

  jobOf(batchId: string, body: string): Job {
    const { id, index, header, ...item } = fromBody<AcceptedItem>(body);
    if (this.#recent?.id !== batchId) this.#recent = this.#find(batchId, null);
    if (!this.#recent) throw new Error("A job belongs to a batch that is not stored.");
    const { plan, shared, createdBy } = this.#recent;
    const metadata = { ...shared.metadata, ...header.metadata };
    const place = { id, batchId, batchIndex: index, createdBy };
    return { ...item, plan, header: { ...shared, ...header, ...place, metadata } };
  }

  /** Falls back on the given spec for a new batch, and for an imported one that only D1 knows. */
  #current(given: BatchSpec): BatchSpec {
    return this.#find(given.id, given.idempotencyKey) ?? given;
  }

  #find(id: string, key: string | null): BatchSpec | undefined {
    const query = "SELECT body FROM batches WHERE id = ? OR key = ?";
    const [row] = this.#storage.sql.exec<{ body: string }>(query, id, key).toArray();
    return row && JSON.parse(row.body);
  }

  #save(spec: BatchSpec): BatchSpec {
    const save = "INSERT OR REPLACE INTO batches VALUES (?, ?, 1, ?)";
    this.#storage.sql.exec(save, spec.id, spec.idempotencyKey, JSON.stringify(spec));
    this.#recent = undefined;
    return spec;
  }
}
