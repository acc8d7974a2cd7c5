import type { RubricPin } from "../api/evaluations.ts";
import type { RefOrRubric, RubricCheck } from "../api/rubrics.ts";
import { invalid, type Problem } from "../core/errors.ts";
import { hashOf } from "../core/hash.ts";
import { stableId } from "../core/ids.ts";
import { didYouMean } from "../core/shapes.ts";
import { isRecord } from "../core/values.ts";
import { findEvaluator, listEvaluators, namesOf } from "../evaluators/registry.ts";
import { checkRubric, parseRubric, parseValidRubric } from "../rubric/parse.ts";
import type { Rubric } from "../rubric/schema.ts";
import { validateRubric } from "../rubric/validate.ts";
import { insertInlineRubric, pinOf, versionBody } from "../store/rubrics.ts";
import type { Store } from "../store/store.ts";
import { refuseWhileImporting } from "../store/transfer/imports.ts";
import { chooseVersion, findRubric } from "./refs.ts";

/** A version that is fit to judge against. */
export interface Version {
  pin: RubricPin;
  body: Rubric;
}

const INLINE = "inline:";
const HASH_SHOWN = 32;

/** Reads a ref, or checks a whole rubric. It stores nothing: `keepVersion` does that. */
export async function resolveVersion(store: Store, choice: RefOrRubric): Promise<Version> {
  await refuseWhileImporting(store);
  if (typeof choice !== "string") {
    const body = parseValidRubric(choice);
    const key = INLINE + (await hashOf(body)).slice(0, HASH_SHOWN);
    const pin = { id: stableId(key), key, versionId: stableId(`${key}@`), version: null };
    return { pin, body };
  }
  const named = await findRubric(store, choice);
  const version = await chooseVersion(store, named);
  const body = await versionBody(store, version.id);
  if (version.major === null) requireValid(body, `The draft of "${named.rubric.key}"`);
  return { pin: pinOf(named.rubric, version), body };
}

/** As `resolveVersion`, for what can work on an unfinished draft. */
export async function readRubric(store: Store, choice: RefOrRubric): Promise<Rubric> {
  if (typeof choice !== "string") return parseRubric(choice);
  const version = await chooseVersion(store, await findRubric(store, choice));
  return versionBody(store, version.id);
}

export function requireValid(rubric: Rubric, what: string): void {
  const problems = [...validateRubric(rubric).problems, ...evaluatorProblems(rubric)];
  if (problems.length > 0) throw invalid("invalid_rubric", what, problems);
}

/** Every problem of a rubric as written, including those that only this installation can see. */
export function checkRubricAndEvaluator(input: unknown): RubricCheck {
  const { problems: found, warnings } = checkRubric(input);
  const problems = [...found, ...(isRecord(input) ? evaluatorProblems(input) : [])];
  return { valid: problems.length === 0, problems, warnings };
}

function evaluatorProblems({ evaluator: name }: { evaluator?: unknown }): Problem[] {
  if (typeof name !== "string" || findEvaluator(name)) return [];
  const near = didYouMean(name, listEvaluators().flatMap(namesOf));
  return [{ path: "evaluator", message: `There is no such evaluator.${near}` }];
}

/** Stores an inline rubric, unpublished, so that its verdicts can be explained. */
export async function keepVersion(store: Store, { pin, body }: Version): Promise<void> {
  if (!pin.key.startsWith(INLINE)) return;
  await store.cached(`kept ${pin.key}`, async () => {
    await insertInlineRubric(store, pin, body);
    return true;
  });
}
