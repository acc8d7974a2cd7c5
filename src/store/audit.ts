import { and, gte, type SQL, sql } from "drizzle-orm";
import type { Page } from "../api/common.ts";
import type { AuditEvent, AuditQuery } from "../api/service.ts";
import type { Caller } from "../core/caller.ts";
import { idAtTime, newId, now } from "../core/ids.ts";
import { transact } from "./connection.ts";
import { matching, pageNewestFirst } from "./paging.ts";
import type { Store, StoreWithCaller, Write } from "./store.ts";
import { auditEvents } from "./tables/library.ts";

/**
 * The statement that records who did what, as "noun.verb". Put it in the transaction of the change;
 * with `onlyIfChanged`, straight after the change. Details hold no secret and no subject text.
 */
export function audited(
  { caller }: { caller: Caller },
  action: string,
  target: string,
  details: Record<string, unknown> = {},
  { onlyIfChanged = false } = {},
): SQL {
  return sql`
    INSERT INTO audit_events (id, actor_id, actor_name, action, target, details, created_at)
    SELECT ${newId()}, ${caller.keyId}, ${caller.name}, ${action}, ${target},
      ${JSON.stringify(details)}, ${now()}
    ${onlyIfChanged ? sql`WHERE changes() > 0` : undefined}`;
}

/** Changes configuration, and records that if a row changed. Says whether one did. */
export async function writeAudited(
  store: StoreWithCaller,
  write: Write,
  action: string,
  target: string,
  details: Record<string, unknown> = {},
  alongside: Write[] = [],
): Promise<boolean> {
  const [written] = await transact(store, [
    write,
    audited(store, action, target, details, { onlyIfChanged: true }),
    ...alongside,
  ]);
  store.changed();
  return Boolean(written?.meta.changes);
}

/** Records a change that was made outside D1. */
export async function recordAudit(
  store: StoreWithCaller,
  action: string,
  target: string,
  details: Record<string, unknown> = {},
): Promise<void> {
  await transact(store, [audited(store, action, target, details)]);
}

export function auditPage(store: Store, query: AuditQuery): Promise<Page<AuditEvent>> {
  const fields = ["action", "target", "actorId"] as const;
  const where = and(
    ...fields.map((field) => matching(auditEvents[field], query[field])),
    query.from ? gte(auditEvents.id, idAtTime(query.from)) : undefined,
  );
  return pageNewestFirst(store, auditEvents, query, where);
}
