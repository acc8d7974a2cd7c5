import type { Page, PageQuery } from "../../api/common.ts";
import type { RefOrRubric } from "../../api/rubrics.ts";
import type { Suite, SuiteRequest } from "../../api/tests.ts";
import { AssayError, invalid } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric, refByKey } from "../../engine/refs.ts";
import { keepVersion, resolveVersion } from "../../engine/versions.ts";
import { requireAgent } from "../../store/agents.ts";
import type { Store } from "../../store/store.ts";
import {
  allSuites,
  dropSuite,
  lineageOf,
  putSuite,
  suitePage,
  testsIn,
} from "../../store/suites.ts";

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
  return putSuite(ctx, { name, parent, updatedAt: now(), definition });
}

export async function getSuite(ctx: Context, name: string): Promise<Suite> {
  return lineageOf(await allSuites(ctx), name)[0];
}

export function listSuites(ctx: Context, query: PageQuery): Promise<Page<Suite>> {
  return suitePage(ctx, query);
}

/** Refuses a suite that is not empty. The suite's runs stay. */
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
  await dropSuite(ctx, name);
  return suite;
}

/**
 * The ref to store for a rubric. One that is given whole is stored, under a key made of its
 * content.
 */
export async function refToKeep(store: Store, choice?: RefOrRubric): Promise<string | undefined> {
  if (choice === undefined) return undefined;
  if (typeof choice === "string") return refByKey(await findRubric(store, choice));
  const version = await resolveVersion(store, choice);
  await keepVersion(store, version);
  return version.pin.key;
}

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The suite", [{ path, message }]);
}
