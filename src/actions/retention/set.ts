import type { Retention, RetentionRequest } from "../../api/erasures.ts";
import { invalid } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { openErasure, readRetention } from "../../store/erasure/erasures.ts";
import { retention } from "../../store/tables/erasures.ts";

/** A key that is taken off the safe list also goes from what has been erased already. */
export async function setRetention(ctx: Context, request: RetentionRequest): Promise<Retention> {
  const { eraseAfterDays, removeAfterDays } = request;
  if (eraseAfterDays !== null && removeAfterDays !== null && removeAfterDays < eraseAfterDays) {
    const message = `Content is kept for ${eraseAfterDays} days, so an evaluation cannot go sooner.`;
    throw invalid("invalid_request", "The retention", [{ path: "removeAfterDays", message }]);
  }
  const before = (await readRetention(ctx)).safeMetadataKeys;
  const safeMetadataKeys = [...new Set(request.safeMetadataKeys ?? before)];
  const settings = { eraseAfterDays, removeAfterDays, safeMetadataKeys };
  const dropsKey = before.some((key) => !safeMetadataKeys.includes(key));
  await ctx.transact([
    ctx.db
      .insert(retention)
      .values({ id: 1, ...settings })
      .onConflictDoUpdate({ target: retention.id, set: settings }),
    audited(ctx, "retention.set", "retention", settings),
    ...(dropsKey ? [openErasure(newId(), { kind: "leftovers" })] : []),
  ]);
  await ctx.traffic.scheduleChores();
  if (dropsKey) await ctx.eraser.work();
  return settings;
}
