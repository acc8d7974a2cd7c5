// Runs an evaluator through a real model session, without the Worker around it.
import { afterAll } from "vitest";
import { JudgeFailure } from "../../src/core/errors.ts";
import { selectEvaluator } from "../../src/evaluators/select.ts";
import { SHIPPED_PROMPTS } from "../../src/library/prompts.ts";
import { parseValidRubric } from "../../src/rubric/parse.ts";
import { score } from "../../src/rubric/score.ts";
import { freshNonce } from "../../src/subject/message.ts";
import { shapeInline } from "../../src/subject/shape.ts";
import { sessionOf } from "./models.ts";
import { startScriptedModel } from "./scripted-model.ts";

export const levels = (...labels) => ({
  type: "levels",
  levels: labels.map((label, index) => ({ label, value: index / (labels.length - 1) })),
});

/** Two criteria of equal weight; `facts` and `style` add fields to them. */
export const recipeRubric = ({ facts = {}, style = {}, more = [], ...fields } = {}) => ({
  name: "Recipe",
  scales: { truth: levels("Wrong", "Mixed", "Right"), ten: { type: "numeric", min: 0, max: 10 } },
  criteria: [
    { key: "facts", name: "Facts", scale: "truth", ...facts },
    { key: "style", name: "Style", scale: "ten", ...style },
    ...more,
  ],
  ...fields,
});

export const RECIPE = { input: "How long for a soft egg?", output: "Boil it for six minutes." };

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

function promptsFor(names = {}, overrides = {}) {
  const prompts = Object.entries(names).map(([kind, name]) => {
    const shipped = SHIPPED_PROMPTS.find((prompt) => prompt.kind === kind && prompt.name === name);
    const prompt = { ...shipped, revision: 1, models: [], examples: [], ...overrides[kind] };
    return [kind, { ...prompt, hash: JSON.stringify(prompt) }];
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
      timeoutMs: settings.timeoutMs,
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
