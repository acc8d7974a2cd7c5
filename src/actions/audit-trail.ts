import type { Page } from "../api/common.ts";
import type { AuditEvent, AuditQuery } from "../api/service.ts";
import type { Context } from "../engine/context.ts";
import { auditPage } from "../store/audit.ts";

export function listAuditTrail(ctx: Context, query: AuditQuery): Promise<Page<AuditEvent>> {
  return auditPage(ctx, query);
}
