import type { Suite, SuiteRequest } from "../../api/tests.ts";
import { invalid } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { refToKeep } from "../../engine/runs/stored-rubric.ts";
import { requireAgent } from "../../store/agents.ts";
import { audited } from "../../store/audit.ts";
import { allSuites, lineageOf, suiteView } from "../../store/suites.ts";
import { suites } from "../../store/tables/suites.ts";

/** Makes the suite, or replaces the one of that name. Its tests stay in it. */
export async function saveSuite(ctx: Context, request: SuiteRequest): Promise<Suite> {
  const { parent = null, updatedAt: _updatedAt, ...given } = request;
  const { name, agent } = given;
  const ancestors = parent === null ? [] : lineageOf(await allSuites(ctx), parent);
  if (ancestors.some((ancestor) => ancestor.name === name)) {
    refuse("parent", `"${name}" would be inside itself.`);
  }
  if (agent !== undefined) await requireAgent(ctx, agent);
  const definition = { ...given, rubric: await refToKeep(ctx, given.rubric) };
  if (byteLength(JSON.stringify(definition)) > LIMITS.definitionBytes) {
    refuse("settings", `They are over the limit of ${LIMITS.definitionBytes} bytes.`);
  }
  const row = { name, parent, updatedAt: now(), definition };
  await ctx.transact([
    ctx.db.insert(suites).values(row).onConflictDoUpdate({ target: suites.name, set: row }),
    audited(ctx, "suite.save", name),
  ]);
  return suiteView(row);
}

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The suite", [{ path, message }]);
}
