import { eq } from "drizzle-orm";
import type { Model } from "../api/models.ts";
import { notFound } from "../core/errors.ts";
import { readSecret } from "../models/endpoint.ts";
import { models } from "../store/tables/library.ts";
import type { Context } from "./context.ts";

type ModelRow = typeof models.$inferSelect;

export async function requireModel(ctx: Context, id: string): Promise<ModelRow> {
  const row = await ctx.db.select().from(models).where(eq(models.id, id)).get();
  if (!row) throw notFound("model", id.slice(0, 200), "`assay models list` shows the profiles.");
  return row;
}

export async function modelView(ctx: Context, { profile, updatedAt }: ModelRow): Promise<Model> {
  const { id, secretName, dailySpendCap } = profile;
  return {
    ...profile,
    secretSet: secretName ? readSecret(ctx.secrets, secretName) !== undefined : null,
    spentToday: dailySpendCap === undefined ? null : await ctx.gates.spentToday(id),
    updatedAt,
  };
}
