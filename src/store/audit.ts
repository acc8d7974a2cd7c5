import { type SQL, sql } from "drizzle-orm";
import type { Caller } from "../core/caller.ts";
import { newId, now } from "../core/ids.ts";

/**
 * The statement that records who did what, as "noun.verb". Put it in the change's own `transact`;
 * with `onlyIfChanged`, straight after it. Details hold no secret and no subject text.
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
