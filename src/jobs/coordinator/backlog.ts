import { stableId, timeOfId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { ERASED_FIRST, type Item } from "../../engine/job.ts";
import {
  deleteItemPages,
  getItemPage,
  newItemPageKey,
  putItemPage,
} from "../../store/item-pages.ts";
import type { JobTable } from "./job-table.ts";

// A stored format: add to it, and never change what is here. A page's row is made before its object
// and deleted after it. One that is not `live` is being written, or is to be deleted.
const TABLES = `
  CREATE TABLE IF NOT EXISTS item_pages (
    key TEXT PRIMARY KEY,
    batch TEXT NOT NULL,
    first_id TEXT NOT NULL,
    live INTEGER NOT NULL,
    items INTEGER NOT NULL,
    subject_hashes TEXT NOT NULL,
    payload_hashes TEXT NOT NULL,
    retry_hashes TEXT NOT NULL
  );
  CREATE INDEX IF NOT EXISTS item_pages_in_order ON item_pages (live, batch, first_id);`;

const PAGE_CHARACTERS = 1_000_000;
/** No page is loaded into a queue that holds more, which is all that it may judge at once. */
const MOST_LOADED_CHARACTERS = 8_000_000;
const DELETED_AT_ONCE = 1000;

/** An item with its evaluation's id and its place in the batch. Part of a stored format. */
export interface AcceptedItem extends Item {
  id: string;
  index: number;
}

export interface ItemPage {
  key: string;
  batch: string;
  acceptedAt: string;
  live: boolean;
  /** Those that it refers to, of the names that were searched for. */
  names: string[];
}

/** Lets a page be found by what its items refer to, at 13 bytes for each reference. */
function shortHash(name: string): string {
  return stableId(name).slice(-12);
}

/** The subjects not yet erased, the payloads yet to be read, and the evaluations being retried. */
function hashColumns(items: Item[]): string[] {
  const column = (nameOf: (item: Item) => string | null | undefined | false): string =>
    [...new Set(items.map(nameOf))].flatMap((name) => (name ? shortHash(name) : [])).join(" ");
  return [
    column(({ header, refusal }) => refusal?.code !== ERASED_FIRST.code && header.subjectId),
    column(({ header, content, refusal }) => !content && !refusal && header.subjectDigest),
    column(({ replaces }) => replaces),
  ];
}

function inPages(items: AcceptedItem[]): AcceptedItem[][] {
  const pages: AcceptedItem[][] = [];
  let room = 0;
  for (const item of items) {
    if (room <= 0) {
      pages.push([]);
      room = PAGE_CHARACTERS;
    }
    pages.at(-1)?.push(item);
    room -= JSON.stringify(item).length;
  }
  return pages;
}

/**
 * The items of batches that are not yet jobs. A batch may be far larger than a Durable Object's
 * storage, so its items wait in R2 and become jobs a page at a time.
 */
export class Backlog {
  readonly #storage: DurableObjectStorage;
  readonly #jobs: JobTable;
  readonly #open: () => Context;
  readonly #arm: () => void;
  readonly #writing = new Set<string>();

  /** `arm` sets the watchdog, which deletes the pages that a crash leaves behind. */
  constructor(storage: DurableObjectStorage, jobs: JobTable, open: () => Context, arm: () => void) {
    this.#storage = storage;
    this.#jobs = jobs;
    this.#open = open;
    this.#arm = arm;
    storage.sql.exec(TABLES);
  }

  /**
   * Takes all of the items if `commit`, which runs in the same transaction, says that they are
   * still wanted. A few items with nothing much ahead of them become jobs at once.
   */
  async add(batch: string, items: AcceptedItem[], commit: () => boolean): Promise<boolean> {
    const pages = inPages(items);
    if (pages.length > 1 || this.#next(batch) || this.#jobs.holdsOver(batch, PAGE_CHARACTERS)) {
      return this.#write(batch, pages, commit);
    }
    this.#arm();
    return this.#storage.transactionSync(() => {
      if (!commit()) return false;
      this.#makeJobs(batch, items);
      return true;
    });
  }

  async #write(batch: string, pages: AcceptedItem[][], commit: () => boolean): Promise<boolean> {
    const { sql } = this.#storage;
    const byKey = new Map(pages.map((items) => [newItemPageKey(), items]));
    this.#arm();
    try {
      for (const [key, items] of byKey) {
        this.#writing.add(key);
        const row = [key, batch, items[0]?.id, items.length, ...hashColumns(items)];
        sql.exec("INSERT INTO item_pages VALUES (?, ?, ?, 0, ?, ?, ?, ?)", ...row);
      }
      for (const [key, items] of byKey) await putItemPage(this.#open(), key, items);
      return this.#storage.transactionSync(() => {
        if (!commit()) return false;
        for (const key of byKey.keys())
          sql.exec("UPDATE item_pages SET live = 1 WHERE key = ?", key);
        return true;
      });
    } finally {
      for (const key of byKey.keys()) this.#writing.delete(key);
    }
  }

  #makeJobs(batch: string, items: AcceptedItem[]): void {
    for (const item of items)
      this.#jobs.add(batch, item, item.replaces && `retry ${item.replaces}`);
  }

  #next(batch: string): string | undefined {
    const query =
      "SELECT key FROM item_pages WHERE live = 1 AND batch = ? ORDER BY first_id LIMIT 1";
    return this.#storage.sql.exec<{ key: string }>(query, batch).toArray()[0]?.key;
  }

  /** Marks a page for deletion. False if a load, an erasure or a cancellation got there first. */
  #retire(key: string): boolean {
    const update = "UPDATE item_pages SET live = 0 WHERE key = ? AND live RETURNING 1";
    return this.#storage.sql.exec(update, key).toArray().length > 0;
  }

  /** Turns the batch's next page into jobs. Undefined if there is none, or no room for it. */
  loadNext(batch: string): Promise<void> | undefined {
    const key = this.#next(batch);
    if (!key || this.#jobs.holdsOver(batch, MOST_LOADED_CHARACTERS)) return undefined;
    return this.#read(key).then((items) =>
      this.#storage.transactionSync(() => {
        if (this.#retire(key)) this.#makeJobs(batch, items);
      }),
    );
  }

  async #read(key: string): Promise<AcceptedItem[]> {
    const items = await getItemPage<AcceptedItem>(this.#open(), key);
    const isLive = "SELECT 1 FROM item_pages WHERE key = ? AND live";
    if (items || this.#storage.sql.exec(isLive, key).toArray().length === 0) return items ?? [];
    throw new Error("A page of a batch's items is missing from R2.");
  }

  /** Replaces a live page by one of changed items. */
  async rewrite(
    { key, batch }: ItemPage,
    change: (item: AcceptedItem) => AcceptedItem,
  ): Promise<void> {
    const items = await this.#read(key);
    if (items.length > 0) await this.#write(batch, [items.map(change)], () => this.#retire(key));
  }

  drop(batch: string): void {
    this.#storage.sql.exec("UPDATE item_pages SET live = 0 WHERE live = 1 AND batch = ?", batch);
  }

  /** The pages that hold any of these subjects, by id, or need any of these payloads. */
  referringTo(kind: "subject" | "payload", names: string[]): ItemPage[] {
    const rows = this.#storage.sql.exec<
      Record<"key" | "batch" | "id" | "hashes", string> & { live: number }
    >(`SELECT key, batch, first_id AS id, live, ${kind}_hashes AS hashes FROM item_pages`);
    const pages: ItemPage[] = [];
    let wanted: Map<string, string> | undefined;
    for (const { key, batch, id, live, hashes } of rows) {
      wanted ??= new Map(names.map((name) => [shortHash(name), name]));
      const found = hashes.split(" ").flatMap((hash) => wanted?.get(hash) ?? []);
      if (found.length === 0) continue;
      pages.push({ key, batch, acceptedAt: timeOfId(id), live: live === 1, names: found });
    }
    return pages;
  }

  /** Tells whether a retry of an evaluation was a job, or waiting to be one, at this moment. */
  retriesUnderWay(batch: string): (evaluationId: string) => boolean {
    const keys = this.#jobs.keysIn(batch);
    const query = "SELECT retry_hashes AS hashes FROM item_pages WHERE live = 1 AND batch = ?";
    const rows = this.#storage.sql.exec<{ hashes: string }>(query, batch).toArray();
    const hashes = new Set(rows.flatMap((row) => row.hashes.split(" ")));
    return (id) => keys.has(`retry ${id}`) || hashes.has(shortHash(id));
  }

  batches(): string[] {
    const query = "SELECT DISTINCT batch FROM item_pages WHERE live = 1";
    return [...this.#storage.sql.exec<{ batch: string }>(query)].map(({ batch }) => batch);
  }

  countIn(batch: string): number {
    const query = "SELECT total(items) AS items FROM item_pages WHERE live = 1 AND batch = ?";
    return this.#storage.sql.exec<{ items: number }>(query, batch).one().items;
  }

  /** The keys of some pages that are not live, whether being written or to be deleted. */
  unsettled(): string[] {
    const query = "SELECT key FROM item_pages WHERE live = 0 LIMIT ?";
    return [...this.#storage.sql.exec<{ key: string }>(query, DELETED_AT_ONCE)].map(
      ({ key }) => key,
    );
  }

  async deleteRetired(): Promise<void> {
    const keys = this.unsettled().filter((key) => !this.#writing.has(key));
    if (keys.length === 0) return;
    await deleteItemPages(this.#open(), keys);
    for (const key of keys) this.#storage.sql.exec("DELETE FROM item_pages WHERE key = ?", key);
  }
}
