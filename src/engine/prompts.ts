import type { PromptPins } from "../api/evaluations.ts";
import { AssayError, JudgeFailure } from "../core/errors.ts";
import { didYouMean } from "../core/shapes.ts";
import type { Needs, PromptKind, Services } from "../evaluators/contract.ts";
import { findPrompt, loadPrompt, type PromptRow, promptNamesOf } from "../store/prompts.ts";
import type { Store } from "../store/store.ts";

const KINDS: PromptKind[] = ["frame", "judge", "criterion"];

/** The revision that `name` or `name@revision` stands for. */
export async function resolvePrompt(
  store: Store,
  kind: PromptKind,
  ref: string,
): Promise<PromptRow> {
  const [, name = ref, revision] = /^(.+)@(\d+)$/.exec(ref) ?? [];
  const found = await store.cached(`prompt ${kind} ${ref}`, () =>
    findPrompt(store, kind, name, revision === undefined ? undefined : Number(revision)),
  );
  if (found) return found;
  const others = (await promptNamesOf(store, kind)).filter((known) => known !== name);
  throw new AssayError(404, {
    code: "prompt_not_found",
    message: `There is no ${kind} prompt "${ref}".`,
    hint: didYouMean(name, others).trim() || "`assay prompt list` shows what there is.",
  });
}

export async function pinPrompts(
  store: Store,
  refs: Needs["prompts"] = {},
): Promise<{ pins: PromptPins; judgeModels: string[] }> {
  const pins: PromptPins = {};
  let judgeModels: string[] = [];
  for (const kind of KINDS) {
    const ref = refs[kind];
    if (ref === undefined) continue;
    const { name, revision, hash, models } = await resolvePrompt(store, kind, ref);
    pins[kind] = { name, revision, hash };
    if (kind === "judge") judgeModels = models;
  }
  return { pins, judgeModels };
}

export async function loadPrompts(store: Store, pins: PromptPins): Promise<Services["prompts"]> {
  const prompts: Services["prompts"] = {};
  for (const kind of KINDS) {
    const pin = pins[kind];
    if (!pin) continue;
    prompts[kind] = await loadPrompt(store, kind, pin);
    if (prompts[kind]) continue;
    throw new JudgeFailure(
      "prompt_unavailable",
      `An example of the ${kind} prompt ${pin.name}@${pin.revision} has been erased. Save a revision without it.`,
    );
  }
  return prompts;
}
