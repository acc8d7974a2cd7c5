import type { PromptRequest } from "../../api/prompts.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { keepExamples } from "../../engine/prompt-examples.ts";
import { resolvePrompt } from "../../engine/prompts.ts";
import { checkTemplate } from "../../evaluators/templates.ts";
import { audited } from "../../store/audit.ts";
import { findPrompt, type PromptRow, promptHash } from "../../store/prompts.ts";
import { prompts } from "../../store/tables/library.ts";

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
    if (await insert(ctx, prompt)) return { prompt, created: true };
  }
}

/** False when another request took the revision's number first. */
async function insert(ctx: Context, prompt: PromptRow): Promise<boolean> {
  const { kind, name, revision, hash } = prompt;
  try {
    await ctx.transact([
      ctx.db.insert(prompts).values(prompt),
      audited(ctx, "prompt.save", `${kind}/${name}@${revision}`, { hash }),
    ]);
  } catch (error) {
    if (await findPrompt(ctx, kind, name, revision)) return false;
    throw error;
  }
  ctx.changed();
  return true;
}

function problemsIn(request: PromptRequest): Problem[] {
  const { kind, template } = request;
  const misplaced = (["models", "examples"] as const)
    .filter((field) => kind !== "judge" && request[field]?.length)
    .map((path) => ({ path, message: `Only a judge prompt has ${path}.` }));
  return [...(template === undefined ? [] : checkTemplate(kind, template)), ...misplaced];
}
