import { eq } from "drizzle-orm";
import type { Suite } from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { allSuites, lineageOf, testsIn } from "../../store/suites.ts";
import { suites } from "../../store/tables/suites.ts";

/** Only an empty suite. Its runs stay. */
export async function deleteSuite(ctx: Context, name: string): Promise<Suite> {
  const all = await allSuites(ctx);
  const [suite] = lineageOf(all, name);
  const inner = [...all.values()].find(({ parent }) => parent === name);
  const held = inner ?? (await testsIn(ctx, [name], 1))[0];
  if (held) {
    throw new AssayError(409, {
      code: "suite_not_empty",
      message: `Suite "${name}" still holds the ${inner ? "suite" : "test"} "${held.name}".`,
      hint: "Delete or move what is in it first.",
    });
  }
  await ctx.transact([
    ctx.db.delete(suites).where(eq(suites.name, name)),
    audited(ctx, "suite.delete", name, {}, { onlyIfChanged: true }),
  ]);
  return suite;
}
