import type { Page, PageQuery } from "../../api/common.ts";
import type { PromptQuery, PromptRequest, PromptRevision } from "../../api/prompts.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { resolvePrompt } from "../../engine/prompts.ts";
import type { PromptKind } from "../../evaluators/contract.ts";
import { checkTemplate } from "../../evaluators/templates.ts";
import {
  findPrompt,
  insertPrompt,
  type PromptRow,
  promptHash,
  promptPage,
  revisionPage,
} from "../../store/prompts.ts";
import { keepExamples } from "./examples.ts";

export interface SavedPrompt {
  prompt: PromptRow;
  /** False when the latest revision says the same already. */
  created: boolean;
}

/** Adds the next revision of a prompt. Fields left out carry over from the one before. */
export async function savePrompt(ctx: Context, request: PromptRequest): Promise<SavedPrompt> {
  const { kind, name, from } = request;
  const problems = problemsIn(request);
  if (problems.length > 0) throw invalid("invalid_prompt", "The prompt", problems);
  const source = from === undefined ? undefined : await resolvePrompt(ctx, kind, from);
  const given = request.examples && (await keepExamples(ctx, request.examples));

  // Tried again when another request takes the same revision number first.
  for (;;) {
    const latest = await findPrompt(ctx, kind, name);
    const base = source ?? latest;
    const template = request.template ?? base?.template;
    if (template === undefined) {
      const message = `"${name}" is new, so it needs a template, or another prompt to start from.`;
      throw invalid("invalid_prompt", "The prompt", [{ path: "template", message }]);
    }
    const models = request.models ?? base?.models ?? [];
    const body = { template, models, examples: given ?? base?.examples ?? [] };
    const hash = await promptHash(body);
    if (latest?.hash === hash) return { prompt: latest, created: false };

    const revision = (latest?.revision ?? 0) + 1;
    const prompt = { kind, name, revision, hash, shipped: false, createdAt: now(), ...body };
    if (await insertPrompt(ctx, prompt)) return { prompt, created: true };
  }
}

/** `ref` is a name, or name@revision. */
export function getPrompt(
  ctx: Context,
  kind: PromptRevision["kind"],
  ref: string,
): Promise<PromptRevision> {
  return resolvePrompt(ctx, kind, ref);
}

export function listPrompts(ctx: Context, query: PromptQuery): Promise<Page<PromptRevision>> {
  return promptPage(ctx, query);
}

/** Newest first. */
export async function listRevisions(
  ctx: Context,
  kind: PromptKind,
  ref: string,
  query: PageQuery,
): Promise<Page<PromptRevision>> {
  const { name } = await resolvePrompt(ctx, kind, ref);
  return revisionPage(ctx, kind, name, query);
}

function problemsIn(request: PromptRequest): Problem[] {
  const { kind, template } = request;
  const misplaced = (["models", "examples"] as const)
    .filter((field) => kind !== "judge" && request[field]?.length)
    .map((path) => ({ path, message: `Only a judge prompt has ${path}.` }));
  return [...(template === undefined ? [] : checkTemplate(kind, template)), ...misplaced];
}
