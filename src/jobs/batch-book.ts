import { newId } from "../core/ids.ts";
import type { Context } from "../engine/context.ts";
import type { ErasedGroup, Item, Job } from "../engine/job.ts";
import type { BatchOrder, BatchRow } from "../store/batches.ts";
import { writeBatch } from "../store/batches.ts";
import { failedItems } from "../store/history/batches.ts";
import type { Ledger } from "./ledger.ts";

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

interface StoredItem extends Item {
  id: string;
  index: number;
}

/** A coordinator's batches. Each change is made here first, then copied to D1 until that works. */
export class BatchBook {
  readonly #storage: DurableObjectStorage;
  readonly #ledger: Ledger;
  /** The last order read, since a batch's items come one after another. */
  #recent: BatchOrder | undefined;

  constructor(storage: DurableObjectStorage, ledger: Ledger) {
    this.#storage = storage;
    this.#ledger = ledger;
    storage.sql.exec(TABLES);
  }

  /** Takes the items from `received` on. The order may be a repeat, or out of date. */
  addItems(given: BatchOrder, offset: number, items: Item[]): BatchOrder {
    return this.#storage.transactionSync(() => {
      const order = this.#current(given);
      if (order.id !== given.id || order.cancelled || offset > order.received) return order;
      let { received } = order;
      for (const item of items.slice(received - offset, order.total - offset)) {
        this.#ledger.add(order.id, {
          ...item,
          id: newId(),
          index: received++,
        } satisfies StoredItem);
      }
      return this.#save({ ...order, received });
    });
  }

  cancel(given: BatchOrder): BatchOrder {
    this.#ledger.dropUnstarted(given.id);
    return this.#save({ ...this.#current(given), cancelled: true });
  }

  /** The eraser makes the same change in D1. */
  forget({ id, metadata, idempotencyKey }: ErasedGroup): void {
    const order = this.#find(id, null);
    if (!order) return;
    const left = { ...order, idempotencyKey, shared: { ...order.shared, metadata } };
    const update = "UPDATE batches SET key = ?, body = ? WHERE id = ?";
    this.#storage.sql.exec(update, idempotencyKey, JSON.stringify(left), id);
    this.#recent = undefined;
  }

  /** Queues each failed item once, however often it is asked. `arm` goes with every change. */
  async retry(ctx: Context, given: BatchOrder, arm: () => void): Promise<BatchOrder> {
    this.#save({ ...this.#current(given), plan: given.plan });
    arm();
    // Taken first: a retry that ends while D1 is being read would still be listed as failed.
    const underWay = this.#ledger.keysIn(given.id);
    for (let after = -1; ; ) {
      const failed = await failedItems(ctx, given.id, after, RETRIES_READ_AT_ONCE);
      const order = this.#current(given);
      if (failed.length === 0 || order.cancelled) return order;
      let { retriesAsked } = order;
      for (const { id: replaces, batchIndex, ...occasion } of failed) {
        after = batchIndex ?? after;
        const key = `retry ${replaces}`;
        if (underWay.has(key)) continue;
        const item: StoredItem = { id: newId(), index: after, occasion, replaces };
        this.#ledger.add(order.id, item, key);
        retriesAsked++;
      }
      this.#save({ ...order, retriesAsked });
      arm();
    }
  }

  /** Copies the order to D1, and gives the batch as it now stands there. */
  async send(ctx: Context, order: BatchOrder): Promise<BatchRow> {
    const row = await writeBatch(ctx, order);
    const sent = "UPDATE batches SET unsent = 0 WHERE id = ? AND body = ?";
    this.#storage.sql.exec(sent, order.id, JSON.stringify(order));
    return row;
  }

  unsent(): BatchOrder[] {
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

  jobOf(batchId: string, body: string): Job {
    const { id, index, occasion, ...item }: StoredItem = JSON.parse(body);
    if (this.#recent?.id !== batchId) this.#recent = this.#find(batchId, null);
    if (!this.#recent) throw new Error("A job belongs to a batch that is not in the book.");
    const { plan, shared, createdBy } = this.#recent;
    const metadata = { ...shared.metadata, ...occasion.metadata };
    const place = { id, batchId, batchIndex: index, createdBy };
    return { ...item, plan, occasion: { ...shared, ...occasion, ...place, metadata } };
  }

  /** An imported batch is known to D1 alone. */
  #current(given: BatchOrder): BatchOrder {
    return this.#find(given.id, given.idempotencyKey) ?? given;
  }

  #find(id: string, key: string | null): BatchOrder | undefined {
    const query = "SELECT body FROM batches WHERE id = ? OR key = ?";
    const [row] = this.#storage.sql.exec<{ body: string }>(query, id, key).toArray();
    return row && JSON.parse(row.body);
  }

  #save(order: BatchOrder): BatchOrder {
    const save = "INSERT OR REPLACE INTO batches VALUES (?, ?, 1, ?)";
    this.#storage.sql.exec(save, order.id, order.idempotencyKey, JSON.stringify(order));
    this.#recent = undefined;
    return order;
  }
}
