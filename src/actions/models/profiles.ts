import { eq, gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Model } from "../../api/models.ts";
import { notFound } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { readSecret } from "../../models/endpoint.ts";
import type { ModelProfile } from "../../models/profile.ts";
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { models } from "../../store/tables/library.ts";

/** Adds the profile, or replaces the whole of the one that has its id. */
export async function saveModel(ctx: Context, profile: ModelProfile): Promise<Model> {
  const row = { id: profile.id, profile, updatedAt: now() };
  await transact(ctx, [
    db(ctx).insert(models).values(row).onConflictDoUpdate({ target: models.id, set: row }),
    audited(ctx, "model.save", profile.id, profile),
  ]);
  ctx.changed();
  return modelView(ctx, row);
}

export async function getModel(ctx: Context, id: string): Promise<Model> {
  return modelView(ctx, await requireModel(ctx, id));
}

export async function listModels(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Model>> {
  const rows = await db(ctx)
    .select()
    .from(models)
    .where(gt(models.id, nameIn("models", cursor)))
    .orderBy(models.id)
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ id }) => nameCursor("models", id),
    (row) => modelView(ctx, row),
  );
  return { ...page, items: await Promise.all(page.items) };
}

/** Work that was accepted with the profile keeps it, and is finished. */
export async function removeModel(ctx: Context, id: string): Promise<Model> {
  const row = await requireModel(ctx, id);
  await transact(ctx, [
    db(ctx).delete(models).where(eq(models.id, id)),
    audited(ctx, "model.remove", id, {}, { onlyIfChanged: true }),
  ]);
  ctx.changed();
  return modelView(ctx, row);
}

type ModelRow = typeof models.$inferSelect;

export async function requireModel(ctx: Context, id: string): Promise<ModelRow> {
  const row = await db(ctx).select().from(models).where(eq(models.id, id)).get();
  if (!row) throw notFound("model", id.slice(0, 200), "`assay models list` shows the profiles.");
  return row;
}

export async function modelView(ctx: Context, { profile, updatedAt }: ModelRow): Promise<Model> {
  const { id, secretName, dailySpendCap } = profile;
  return {
    ...profile,
    secretSet: secretName ? readSecret(ctx.secrets, secretName) !== undefined : null,
    spentToday: dailySpendCap === undefined ? null : await ctx.limiters.spentToday(id),
    updatedAt,
  };
}
