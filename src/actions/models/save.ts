import type { Model } from "../../api/models.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { modelView } from "../../engine/models.ts";
import type { ModelProfile } from "../../models/profile.ts";
import { audited } from "../../store/audit.ts";
import { models } from "../../store/tables/library.ts";

/** Adds the profile, or replaces the whole of the one that has its id. */
export async function saveModel(ctx: Context, profile: ModelProfile): Promise<Model> {
  const row = { id: profile.id, profile, updatedAt: now() };
  await ctx.transact([
    ctx.db.insert(models).values(row).onConflictDoUpdate({ target: models.id, set: row }),
    audited(ctx, "model.save", profile.id, profile),
  ]);
  ctx.changed();
  return modelView(ctx, row);
}
