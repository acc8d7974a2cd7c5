import type { Model } from "../../api/models.ts";
import type { Context } from "../../engine/context.ts";
import { modelView, requireModel } from "../../engine/models.ts";

export async function getModel(ctx: Context, id: string): Promise<Model> {
  return modelView(ctx, await requireModel(ctx, id));
}
