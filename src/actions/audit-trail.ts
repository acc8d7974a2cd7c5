import { and, desc, eq, gte } from "drizzle-orm";
import type { Page } from "../api/common.ts";
import type { AuditEvent, AuditQuery } from "../api/service.ts";
import { idAtTime } from "../core/ids.ts";
import type { Context } from "../engine/context.ts";
import { db } from "../store/connection.ts";
import { before, toPage } from "../store/paging.ts";
import { auditEvents } from "../store/tables/library.ts";

export async function listAuditTrail(ctx: Context, query: AuditQuery): Promise<Page<AuditEvent>> {
  const { limit, cursor, from } = query;
  const matches = (["action", "target", "actorId"] as const).map((field) =>
    query[field] ? eq(auditEvents[field], query[field]) : undefined,
  );
  const rows = await db(ctx)
    .select()
    .from(auditEvents)
    .where(
      and(
        ...matches,
        from ? gte(auditEvents.id, idAtTime(from)) : undefined,
        before(auditEvents.id, cursor),
      ),
    )
    .orderBy(desc(auditEvents.id))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    ({ id }) => id,
    (row) => row,
  );
}
