import type { Page, PageQuery } from "../../api/common.ts";
import type { Model } from "../../api/models.ts";
import type { Context } from "../../engine/context.ts";
import { readSecret } from "../../models/endpoint.ts";
import type { ModelProfile } from "../../models/profile.ts";
import { dropModel, type ModelRow, modelPage, putModel, requireModel } from "../../store/models.ts";
import { mapPage } from "../../store/paging.ts";

/** Adds the profile, or replaces the whole of the one that has its id. */
export async function saveModel(ctx: Context, profile: ModelProfile): Promise<Model> {
  return modelView(ctx, await putModel(ctx, profile));
}

export async function getModel(ctx: Context, id: string): Promise<Model> {
  return modelView(ctx, await requireModel(ctx, id));
}

export async function listModels(ctx: Context, query: PageQuery): Promise<Page<Model>> {
  return mapPage(await modelPage(ctx, query), (row) => modelView(ctx, row));
}

/** Work that was already accepted keeps its copy of the profile, and is finished with that. */
export async function removeModel(ctx: Context, id: string): Promise<Model> {
  const row = await requireModel(ctx, id);
  await dropModel(ctx, id);
  return modelView(ctx, row);
}

async function modelView(ctx: Context, { profile, updatedAt }: ModelRow): Promise<Model> {
  const { id, secretName, dailySpendCap } = profile;
  return {
    ...profile,
    secretSet: secretName ? readSecret(ctx.secrets, secretName) !== undefined : null,
    spentToday: dailySpendCap === undefined ? null : await ctx.limiters.spentToday(id),
    updatedAt,
  };
}
