import type { Source } from "../../api/sources.ts";
import type { Context } from "../../engine/context.ts";
import { sourceView } from "../../engine/traffic/sources.ts";
import { requireSource } from "../../store/sources.ts";

export async function getSource(ctx: Context, name: string): Promise<Source> {
  return sourceView(ctx, await requireSource(ctx, name));
}
