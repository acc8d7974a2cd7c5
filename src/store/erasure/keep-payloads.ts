import { type SQLWrapper, sql } from "drizzle-orm";
import { sleep } from "../../core/values.ts";
import type { Content } from "../../subject/content.ts";
import { listed } from "../lists.ts";
import { putPayload } from "../payloads.ts";
import { withRetries } from "../retry.ts";
import type { Store } from "../store.ts";

const POLL_MS = 250;
/** An eraser that takes longer has stopped, and will check for uses again before it goes on. */
const MOST_POLLS = 20;

type Mark = { digest: string; state: string };

/**
 * Commits rows whose payloads were written a while ago. Erasing another subject with the same
 * content may have deleted one meanwhile, and that one is written again. Statements may run twice.
 */
export async function transactKeepingPayloads(
  store: Store,
  statements: SQLWrapper[],
  uses: { digest: string | null; content?: Content }[],
): Promise<void> {
  const held = new Map(
    uses.flatMap(({ digest, content }) => (digest && content ? [[digest, content]] : [])),
  );
  const readMarks = sql`SELECT digest, state FROM discarded_payloads
    WHERE digest IN ${listed([...held.keys()])} AND state <> 'Queued'`;
  const replies = await withRetries(() => store.transact([...statements, readMarks]));
  const marks = (replies.at(-1)?.results ?? []) as Mark[];
  let current = marks;
  for (
    let poll = 0;
    poll < MOST_POLLS && current.some(({ state }) => state === "Deleting");
    poll++
  ) {
    await sleep(POLL_MS);
    current = await withRetries(() => store.db.all<Mark>(readMarks));
  }
  for (const { digest } of marks) await putPayload(store, digest, held.get(digest) as Content);
}
