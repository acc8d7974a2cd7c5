import type { Health } from "../../api/service.ts";
import type { Context } from "../../engine/context.ts";
import { OK, probeParts } from "../../engine/health.ts";

/** Anyone may ask, so it says which part fails and never how. */
export async function checkHealth(ctx: Context): Promise<Health> {
  const checks = await probeParts(ctx);
  const status = Object.values(checks).every((result) => result === OK) ? "ok" : "failing";
  return { status, checks };
}
