import { eq } from "drizzle-orm";
import type { Model } from "../../api/models.ts";
import type { Context } from "../../engine/context.ts";
import { modelView, requireModel } from "../../engine/models.ts";
import { audited } from "../../store/audit.ts";
import { models } from "../../store/tables/library.ts";

/** Work that was accepted with the profile keeps it, and is finished. */
export async function removeModel(ctx: Context, id: string): Promise<Model> {
  const row = await requireModel(ctx, id);
  await ctx.transact([
    ctx.db.delete(models).where(eq(models.id, id)),
    audited(ctx, "model.remove", id, {}, { onlyIfChanged: true }),
  ]);
  ctx.changed();
  return modelView(ctx, row);
}
