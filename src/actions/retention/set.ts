import type { Retention } from "../../api/erasures.ts";
import { invalid } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { retention } from "../../store/tables/erasures.ts";

export async function setRetention(ctx: Context, settings: Retention): Promise<Retention> {
  const { eraseAfterDays, removeAfterDays } = settings;
  if (eraseAfterDays !== null && removeAfterDays !== null && removeAfterDays < eraseAfterDays) {
    const message = `Content is kept for ${eraseAfterDays} days, so an evaluation cannot go sooner.`;
    throw invalid("invalid_request", "The retention", [{ path: "removeAfterDays", message }]);
  }
  await ctx.transact([
    ctx.db
      .insert(retention)
      .values({ id: 1, ...settings })
      .onConflictDoUpdate({ target: retention.id, set: settings }),
    audited(ctx, "retention.set", "retention", settings),
  ]);
  await ctx.traffic.scheduleChores();
  return settings;
}
