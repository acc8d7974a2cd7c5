import type { Suite } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { allSuites, lineageOf } from "../../store/suites.ts";

export async function getSuite(ctx: Context, name: string): Promise<Suite> {
  return lineageOf(await allSuites(ctx), name)[0];
}
