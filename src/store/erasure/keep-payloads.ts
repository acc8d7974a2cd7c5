import { type SQLWrapper, sql } from "drizzle-orm";
import { logError } from "../../core/log.ts";
import { sleep, waitAtMost } from "../../core/values.ts";
import type { Content } from "../../subject/content.ts";
import { db, transact } from "../connection.ts";
import { listed } from "../lists.ts";
import { type NamedPayload, putPayload } from "../payloads.ts";
import { withRetries } from "../retry.ts";
import type { Store } from "../store.ts";
import { discardPayloads } from "./statements.ts";

const POLL_MS = 250;
/** An eraser that takes longer has stopped, and will check for uses again before it goes on. */
const MOST_POLLS = 20;

const ERASER_AWAITED_MS = 3000;

type Mark = { digest: string; state: string };

export interface Writer extends Store {
  scheduler: { work(): Promise<unknown> };
  waitUntil(work: Promise<unknown>): void;
}

/**
 * Commits rows whose payloads were written a while ago. Erasing another subject with the same
 * content may have deleted one meanwhile, and that one is written again. A row that comes after
 * its own erasure reopens that, by trigger, and the eraser is woken. Statements may run twice.
 */
export async function transactKeepingPayloads(
  store: Writer,
  statements: SQLWrapper[],
  uses: { digest: string | null; content?: Content }[],
): Promise<void> {
  const held = new Map(
    uses.flatMap(({ digest, content }) => (digest && content ? [[digest, content]] : [])),
  );
  const readMarks = sql`SELECT digest, state FROM discarded_payloads
    WHERE digest IN ${listed([...held.keys()])} AND state <> 'Queued'`;
  const readNews = sql`${readMarks} UNION ALL SELECT id, 'Reopened' FROM erasures WHERE reopened`;
  const replies = await withRetries(() => transact(store, [...statements, readNews]));
  const news = (replies.at(-1)?.results ?? []) as Mark[];
  if (news.length === 0) return;
  const marks = news.filter(({ state }) => state !== "Reopened");
  let current = marks;
  for (
    let poll = 0;
    poll < MOST_POLLS && current.some(({ state }) => state === "Deleting");
    poll++
  ) {
    await sleep(POLL_MS);
    current = await withRetries(() => db(store).all<Mark>(readMarks));
  }
  for (const { digest } of marks) await putPayload(store, digest, held.get(digest) as Content);
  if (marks.length > 0) {
    // The row that needed it may itself have been erased while it was being written.
    const written = sql`SELECT * FROM ${listed(marks.map(({ digest }) => digest))}`;
    await withRetries(() => db(store).run(discardPayloads(written, true)));
  }
  const erasing = store.scheduler.work().catch((error) => logError("erasing_failed", error));
  store.waitUntil(erasing);
  await waitAtMost(ERASER_AWAITED_MS, erasing);
}

/** Queues for deletion a payload that `putNamedPayloads` wrote, and that no row will claim. */
export async function withdrawPayload(
  store: Store,
  { type, id, digest }: NamedPayload,
): Promise<void> {
  await transact(store, [
    sql`DELETE FROM unclaimed_payloads WHERE type = ${type} AND id = ${id}
      AND digest = ${digest} AND evaluation_id = ''`,
    discardPayloads(sql`SELECT ${digest}`, false),
  ]);
}
