// When a channel is posted to, alerts aside. A lone verdict goes within seconds, and the more there are, the
// longer they are gathered into one summary. Times are in milliseconds.

/** Slack takes about one message a second from a webhook. */
export const BETWEEN_POSTS_MS = 1000;
/** A burst has ended when no verdict has come for this long. */
const QUIET_MS = 3000;
/** How long a burst is gathered in a channel that has been quiet. Each recent message doubles it. */
const FIRST_GATHERING_MS = 30_000;
/** A channel may be sent this many messages in a row, and earns one back each period. */
const ALLOWANCE = 10;
const PERIOD_MS = 300_000;

export interface Backlog {
  oldestAt: number;
  newestAt: number;
  /** A batch is still running, however long it takes over each item. */
  hasMoreToCome: boolean;
}

/** `restedAt` is when the channel will have its whole allowance again. */
export function isTimeToPost(backlog: Backlog, restedAt: number, now: number): boolean {
  const spent = Math.max(0, restedAt - now) / PERIOD_MS;
  if (spent > ALLOWANCE - 1) return false;
  const hasEnded = !backlog.hasMoreToCome && now - backlog.newestAt >= QUIET_MS;
  return hasEnded || now - backlog.oldestAt >= Math.min(PERIOD_MS, FIRST_GATHERING_MS * 2 ** spent);
}

export function restedAfterPost(restedAt: number, now: number): number {
  return Math.max(restedAt, now) + PERIOD_MS;
}
