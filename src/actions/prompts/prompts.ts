import type { Page, PageQuery } from "../../api/common.ts";
import type {
  Preview,
  PreviewRequest,
  PromptQuery,
  PromptRequest,
  PromptRevision,
} from "../../api/prompts.ts";
import { AssayError, invalid, JudgeFailure, type Problem } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { resolvePrompt } from "../../engine/prompts.ts";
import { rehearse } from "../../engine/rehearse.ts";
import { contentOfSubject, resolveSubject } from "../../engine/subjects.ts";
import type { PromptKind } from "../../evaluators/contract.ts";
import { checkTemplate } from "../../evaluators/templates.ts";
import type { ChatRequest } from "../../models/calls.ts";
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

function problemsIn(request: PromptRequest): Problem[] {
  const { kind, template } = request;
  const misplaced = (["models", "examples"] as const)
    .filter((field) => kind !== "judge" && request[field]?.length)
    .map((path) => ({ path, message: `Only a judge prompt has ${path}.` }));
  return [...(template === undefined ? [] : checkTemplate(kind, template)), ...misplaced];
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

const PLACEHOLDER = { input: "…", output: "…" };

/** What a chat model would be sent. No model is called or needed, and nothing is stored. */
export async function previewPrompt(ctx: Context, request: PreviewRequest): Promise<Preview> {
  const planned = await planEvaluation(ctx, request, { routed: false });
  const named = request.subject != null || request.subjectId !== undefined;
  const subject = await resolveSubject(ctx, named ? request : { ...request, subject: PLACEHOLDER });
  const content = await contentOfSubject(ctx, subject);
  const requests = await rehearse(ctx, planned, { ...subject, content }).catch((error) => {
    if (!(error instanceof JudgeFailure)) throw error;
    throw new AssayError(400, { code: error.code, message: error.message });
  });
  const calls = distinctCalls(requests);
  const { rubric, evaluator, prompts } = planned.plan;
  return { rubric, evaluator: evaluator.name, prompts, messages: calls[0]?.messages ?? [], calls };
}

function distinctCalls(requests: ChatRequest[]): Preview["calls"] {
  let characters = 0;
  // Samples and panel members are given the very same array.
  return Array.from(Map.groupBy(requests, ({ messages }) => messages).values(), (alike) => {
    const { model: _model, tightReplySchema: _tight, ...request } = alike[0] as ChatRequest;
    characters += JSON.stringify(request).length;
    if (characters > LIMITS.requestBytes) {
      throw new AssayError(413, {
        code: "preview_too_large",
        message: `The calls come to more than the limit of ${LIMITS.requestBytes} characters.`,
        hint: "Preview with a shorter subject, or with none.",
      });
    }
    return { ...request, times: alike.length } as Preview["calls"][number];
  });
}
