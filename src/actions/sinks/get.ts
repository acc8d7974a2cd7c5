import type { Sink } from "../../api/sinks.ts";
import type { Context } from "../../engine/context.ts";
import { sinkView } from "../../engine/traffic/sinks.ts";
import { requireSink } from "../../store/sinks.ts";

export async function getSink(ctx: Context, name: string): Promise<Sink> {
  return sinkView(ctx, await requireSink(ctx, name));
}
