import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import "../../examples/custom-evaluator/register.ts";
import overlapRubric from "../../examples/custom-evaluator/rubric.yaml";
import ticket from "../../examples/custom-evaluator/ticket.json";
import { registerEvaluator } from "../../src/evaluators/registry.ts";
import { subjectMessage } from "../../src/subject/message.ts";
import { codesOf, RECIPE, recipeRubric } from "../support/recipe.ts";
import { verdict } from "../support/scripted-control.ts";
import { api, ok, scripted } from "../support/worker.ts";

const GOOD = verdict({ facts: { answer: "Mixed", quotes: ["six minutes"] }, style: 9 });

async function evaluate(replies, { settings, ...fields } = {}) {
  const model = await scripted(...replies);
  const request = { rubric: recipeRubric(), subject: RECIPE, ...fields };
  const reply = await api("POST", "/v1/evaluations", {
    ...request,
    settings: { model: model.name, ...settings },
  });
  return { ...reply, model };
}

describe("each evaluator, through the API", () => {
  it("LLM stores answers with their quotes and the prompts that it used", async () => {
    const { body } = await evaluate([GOOD]);
    expect(await ok("GET", `/v1/evaluations/${body.id}`)).toMatchObject({
      score: 0.7,
      criteria: [{ level: "Mixed", quotes: ["six minutes"] }, { value: 9 }],
      prompts: { frame: { revision: 1 }, judge: { name: "default" }, criterion: { revision: 1 } },
    });
  });

  it("LLM stores every sample of every criterion, and says when one was lost", async () => {
    const replies = [{ status: 401, body: {} }, GOOD];
    const { body } = await evaluate(replies, { settings: { mode: "PerCriterion", samples: 3 } });
    expect(body).toMatchObject({ score: 0.7, usage: { calls: 6 } });
    expect(body.criteria.flatMap(({ samples }) => samples)).toHaveLength(5);
    expect(codesOf(body)).toEqual(["samples_lost"]);
  });

  it("Decision keeps the probabilities, and warns of the numeric leaf", async () => {
    const facts = { probabilities: { Wrong: 0.1, Mixed: 0.2, Right: 0.7 } };
    const { body } = await evaluate([verdict({ facts })], { evaluator: "decision" });
    expect(body.criteria[0]).toMatchObject({ level: "Right", confidence: 0.7, ...facts });
    expect(codesOf(body)).toEqual(["criteria_unanswered"]);
    expect(body.warnings[0].message).toContain("level scales");
  });

  it("Agent records each turn", async () => {
    const replies = [{ toolCalls: [{ name: "get_rubric" }] }, GOOD];
    const { body } = await evaluate(replies, { evaluator: "AI" });
    expect(body).toMatchObject({ score: 0.7, evaluator: { name: "Agent" } });
    const { items } = await ok("GET", `/v1/evaluations/${body.id}/calls`);
    expect(items.map(({ label }) => label)).toEqual(["agent/turn-1", "agent/turn-2"]);
  });
});

describe("the custom-evaluator example", () => {
  const rubric = parse(overlapRubric);

  it("is listed with the built-in evaluators and providers", async () => {
    const { items, contentProviders } = await ok("GET", "/v1/evaluators");
    expect(items.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["LLM", "Decision", "Agent", "Deterministic", "Human", "WordOverlap"]),
    );
    expect(contentProviders.map(({ type }) => type)).toContain("support-ticket");
  });

  it("judges a stored ticket without its internal notes", async () => {
    await ok("PUT", "/v1/subjects/support-ticket/1042", ticket);
    const shown = JSON.stringify(await ok("GET", "/v1/subjects/support-ticket/1042"));
    expect(shown).not.toContain("Third return");
    const record = { subjectType: "support-ticket", subjectId: "1042" };
    expect(await ok("POST", "/v1/evaluations", { rubric, ...record })).toMatchObject({
      score: 0.8,
      evaluator: { name: "WordOverlap", type: "Custom" },
    });
  });

  it("refuses a mistyped setting, and fails without a reference", async () => {
    const settings = { extensions: { WordOverlap: { ignor: [] } } };
    const refused = await api("POST", "/v1/evaluations", { rubric, subject: RECIPE, settings });
    expect([refused.status, refused.body.error.message]).toEqual([
      400,
      expect.stringContaining('Did you mean "ignore"'),
    ]);
    const { body } = await api("POST", "/v1/evaluations", { rubric, subject: RECIPE });
    expect(body.evaluation).toMatchObject({ score: null, error: { code: "no_reference" } });
  });
});

describe("a custom evaluator that uses a model", () => {
  registerEvaluator({
    name: "OneWord",
    type: "Custom",
    description: "Takes the model's whole reply as a level.",
    needs: () => ({ calls: 1, model: "chat" }),
    async evaluate({ content, nonce, services }) {
      const messages = [{ role: "user", content: subjectMessage(content, nonce) }];
      const { text } = await services.chat({ label: "word", messages, maxTokens: 5 });
      return { answers: [{ key: "facts", level: text }] };
    },
  });

  it("is routed and metered like the others", async () => {
    const { body, model } = await evaluate([{ content: "Right" }], { evaluator: "oneword" });
    expect(body).toMatchObject({ score: 1, model: model.name, usage: { calls: 1 } });
  });

  it("gets no score for an answer off the scale", async () => {
    const { status, body } = await evaluate([{ content: "Superb" }], { evaluator: "OneWord" });
    expect([status, body.evaluation.score]).toEqual([424, null]);
  });

  it("cannot take a name that is in use", () => {
    expect(() => registerEvaluator({ name: "aiprompt" })).toThrow("already registered");
  });
});
