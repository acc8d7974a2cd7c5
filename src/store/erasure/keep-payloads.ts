import { type SQLWrapper, sql } from "drizzle-orm";
import { logError } from "../../core/log.ts";
import { sleep, waitAtMost } from "../../core/values.ts";
import type { Content } from "../../subject/content.ts";
import { db, listed, rowsIn, transact } from "../connection.ts";
import { roomCheckDue } from "../history/archive/room.ts";
import { discardPayloads } from "../history/erasure/statements.ts";
import { transactOnce } from "../history/evaluations.ts";
import { type NamedPayload, putPayload } from "../payloads.ts";
import { withRetries } from "../retry.ts";
import type { Store } from "../store.ts";

const POLL_MS = 250;
/** A deletion that takes longer has been cut off, and its next try checks for uses of the payload again. */
const MOST_POLLS = 20;

const TURN_AWAITED_MS = 3000;

type Mark = { digest: string; state: string };

export interface Writer extends Store {
  scheduler: { work(): Promise<unknown> };
  waitUntil(work: Promise<unknown>): void;
}

/**
 * Commits rows whose payloads were written a while ago. Erasing another subject with the same
 * content may have deleted one meanwhile, and that one is written again. A row that comes after
 * its own erasure reopens that, by trigger, and the scheduler is woken, as it is
 * now and then to see whether D1 is filling up. Statements may run twice.
 */
export async function transactKeepingPayloads(
  store: Writer,
  statements: SQLWrapper[],
  uses: { digest: string | null; content?: Content }[],
  evaluationIds: string[] = [],
): Promise<void> {
  const held = new Map(
    uses.flatMap(({ digest, content }) => (digest && content ? [[digest, content]] : [])),
  );
  const readMarks = sql`SELECT digest, state FROM discarded_payloads
    WHERE digest IN ${listed([...held.keys()])} AND state <> 'Queued'`;
  const readNews = sql`${readMarks} UNION ALL SELECT id, 'Reopened' FROM erasures WHERE reopened
    UNION ALL SELECT '', 'RoomCheck' FROM (${roomCheckDue()})`;
  const replies = await withRetries(() =>
    transactOnce(store, evaluationIds, [...statements, readNews]),
  );
  const all = rowsIn<Mark>(replies.at(-1));
  const news = all.filter(({ state }) => state !== "RoomCheck");
  if (news.length === 0) {
    if (all.length > 0) store.waitUntil(wakeScheduler(store));
    return;
  }
  const marks = news.filter(({ state }) => state !== "Reopened");
  let current = marks;
  const isDeleting = ({ state }: Mark): boolean => state === "Deleting";
  for (let poll = 0; poll < MOST_POLLS && current.some(isDeleting); poll++) {
    await sleep(POLL_MS);
    current = await withRetries(() => db(store).all<Mark>(readMarks));
  }
  for (const { digest } of marks) await putPayload(store, digest, held.get(digest) as Content);
  if (marks.length > 0) {
    // The row that needed it may itself have been erased while it was being written.
    const written = sql`SELECT * FROM ${listed(marks.map(({ digest }) => digest))}`;
    await withRetries(() => db(store).run(discardPayloads(written, true)));
  }
  await wakeScheduler(store);
}

/** Asks the scheduler for a turn, and waits long enough for a short one to end. */
export async function wakeScheduler(store: Writer): Promise<void> {
  const turn = store.scheduler.work().catch((error) => logError("upkeep_failed", error));
  store.waitUntil(turn);
  await waitAtMost(TURN_AWAITED_MS, turn);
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
