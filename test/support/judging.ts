// Runs an evaluator through a real model session, without the Worker around it.
import { hash } from "node:crypto";
import { afterAll } from "vitest";
import { JudgeFailure } from "../../src/core/errors.ts";
import { selectEvaluator } from "../../src/evaluators/registry.ts";
import { SHIPPED_PROMPTS } from "../../src/library/prompts.ts";
import { parseValidRubric } from "../../src/rubric/parse.ts";
import { score } from "../../src/rubric/score.ts";
import { freshNonce } from "../../src/subject/message.ts";
import { shapeInline } from "../../src/subject/shape.ts";
import { sessionOf } from "./models.ts";
import { RECIPE, recipeRubric } from "./recipe.ts";
import { startScriptedModel } from "./scripted-model.ts";

function promptsFor(names = {}, overrides = {}) {
  const prompts = Object.entries(names).map(([kind, name]) => {
    const shipped = SHIPPED_PROMPTS.find((prompt) => prompt.kind === kind && prompt.name === name);
    const prompt = { ...shipped, revision: 1, models: [], examples: [], ...overrides[kind] };
    return [kind, { ...prompt, hash: hash("sha256", JSON.stringify(prompt)) }];
  });
  return Object.fromEntries(prompts);
}

/** Starts a scripted model for the calling test file. */
export async function startJudging() {
  const server = await startScriptedModel();
  afterAll(() => server.close());

  /** Gives the scored result, or `{error}` for a JudgeFailure, with the request bodies as `sent`. */
  async function judge(replies, options = {}) {
    const { rubric = recipeRubric(), subject = RECIPE, subjectId = "egg", profiles } = options;
    const model = `model-${crypto.randomUUID()}`;
    server.script(model, replies);
    const version = options.version ?? parseValidRubric(rubric);
    const { evaluator, settings } = selectEvaluator(options, version);
    const needs = evaluator.needs(version, settings);
    const session = sessionOf({
      need: needs.model ?? "chat",
      settings,
      profiles: profiles?.(model) ?? [],
      secrets: { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: "key", ASSAY_MODEL: model },
    });
    const content = shapeInline(subject);
    const nonce = freshNonce(content);
    const services = { ...session.services, prompts: promptsFor(needs.prompts, options.prompts) };
    const input = { version, content, settings, nonce, services };

    const ended = await evaluator
      .evaluate({ ...input, subject: { type: "content", id: subjectId } })
      .catch((failure) => {
        if (!(failure instanceof JudgeFailure)) throw failure;
        return { error: failure.code };
      });
    const { warnings, exchanges } = session.report();
    return {
      ...(ended.answers && score(version, ended.answers)),
      ...ended,
      warnings: [...(ended.warnings ?? []), ...warnings],
      sent: server.requests(model).map(({ body }) => body),
      labels: exchanges.map(({ label }) => label),
      needs,
      nonce,
    };
  }

  return { judge, server };
}
