import type { Agent } from "../../api/agents.ts";
import type { Context } from "../../engine/context.ts";
import { requireAgent } from "../../store/agents.ts";

export function getAgent(ctx: Context, name: string): Promise<Agent> {
  return requireAgent(ctx, name);
}
