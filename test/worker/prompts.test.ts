import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { commit } from "../../src/store/history/commit.ts";
import { findEvaluation } from "../../src/store/history/evaluations.ts";
import { RECIPE, recipeRubric } from "../support/recipe.ts";
import { api, context, keyWith, ok, scripted } from "../support/worker.ts";

const rubric = recipeRubric();
const save = (body) => api("POST", "/v1/prompts", body);
const preview = (body) => ok("POST", "/v1/prompts/preview", { rubric, ...body });
const evaluate = (settings) => ok("POST", "/v1/evaluations", { rubric, subject: RECIPE, settings });
const withoutNonce = (value) => JSON.stringify(value).replace(/[0-9a-f]{32}/g, "");

describe("prompts", () => {
  it("ship with a new database, and are listed a page at a time", async () => {
    const first = await ok("GET", "/v1/prompts?limit=10");
    const second = await ok("GET", `/v1/prompts?limit=10&cursor=${first.nextCursor}`);
    const names = [...first.items, ...second.items].map(({ kind, name }) => `${kind}/${name}`);
    expect([new Set(names).size, second.nextCursor]).toEqual([18, null]);
    expect((await ok("GET", "/v1/prompts?kind=frame")).items).toMatchObject([{ shipped: true }]);
  });

  it("gain a revision with each change, and keep the old ones as they were", async () => {
    const name = "chef";
    const statuses = [];
    for (const fields of [{ template: "One." }, { template: "One." }, { models: ["m"] }]) {
      statuses.push((await save({ name, ...fields })).status);
    }
    expect(statuses).toEqual([201, 200, 201]);
    await save({ name, template: "Two." });
    await save({ name, from: "chef@1" });
    const { items } = await ok("GET", "/v1/prompts/judge/chef/revisions");
    expect(items.map(({ revision, template, models }) => [revision, template, ...models])).toEqual([
      [4, "One."],
      [3, "Two.", "m"],
      [2, "One.", "m"],
      [1, "One."],
    ]);
    const listed = (await ok("GET", "/v1/prompts")).items.filter((one) => one.name === name);
    expect(listed).toEqual([items[0]]);
    expect(await ok("GET", "/v1/prompts/judge/chef@3")).toEqual(items[1]);
    await expect(env.DB.exec("UPDATE prompts SET template = 'x'")).rejects.toThrow("never changes");
  });

  it("saved at once each get a number", async () => {
    const saved = await Promise.all(
      ["A", "B", "C"].map((t) => save({ name: "race", template: t })),
    );
    expect(saved.map(({ body }) => body.revision).sort()).toEqual([1, 2, 3]);
  });

  it("are used by the next evaluation, which names the revision", async () => {
    const model = await scripted({});
    await evaluate({ model: model.name });
    const template = "* {{criterion.key}} *";
    const { body } = await save({ kind: "criterion", name: "default", template });
    const { prompts } = await evaluate({ model: model.name });
    await evaluate({ model: model.name, criterionPrompt: "default@1" });
    expect(prompts.criterion).toEqual({ name: "default", revision: 2, hash: body.hash });
    const systems = (await model.requests()).map((sent) => sent.body.messages[0].content);
    expect(systems.map((text) => text.includes("* facts *"))).toEqual([false, true, false]);
  });

  it("can name their own models", async () => {
    const model = await scripted({});
    await save({ name: "picky", from: "default", models: [model.name] });
    expect((await evaluate({ judge: "picky", modelSelection: "Judge" })).model).toBe(model.name);
  });

  it.each([
    [{ template: "Fine.\n{{#criteria}}" }, "on line 2"],
    [{ template: "{{output}}" }, 'Unknown name "output"'],
    [{}, "needs a template"],
    [{ name: "a@1", template: "x" }, "letters, digits"],
    [{ kind: "criterion", from: "default", models: ["m"] }, "Only a judge"],
    [{ template: "x", examples: [{ subject: RECIPE }] }, "An example is"],
    [{ template: "x", examples: [{ subject: RECIPE, answers: [{ key: "a" }] }] }, "needs a level"],
    [{ template: "x", examples: [{ evaluationId: "none" }] }, "examples[0]: There is no"],
  ])("are refused when broken: %j", async (fields, cause) => {
    const { status, body } = await save({ name: "broken", ...fields });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(cause)]);
    expect((await api("GET", "/v1/prompts/judge/broken")).status).toBe(404);
  });

  it("are changed by an admin alone", async () => {
    const key = await keyWith("read", "evaluate");
    const { status } = await api("POST", "/v1/prompts", { name: "x", template: "x" }, { key });
    expect(status).toBe(403);
  });
});

describe("a judge's examples", () => {
  const answers = [{ key: "facts", level: "Wrong", rationale: "Far too long." }];
  const shownBy = async (judge) => (await preview({ settings: { judge } })).messages[1].content;

  it("are fenced before the subject, kept out of D1, and can be sent back as read", async () => {
    const examples = [{ subject: { output: "Boil {{it}} for an hour." }, answers }];
    const { body } = await save({ name: "taught", from: "default", examples });
    expect(await shownBy("taught")).toMatch(
      /facts: Wrong.*<example-(\w{32})>\n\[output\]\nBoil \{\{it\}\} for an hour.*<\/example-\1>.*<subject-/s,
    );
    expect(JSON.stringify(body)).not.toContain("an hour");
    expect((await save({ name: "taught", examples: body.examples })).status).toBe(200);
  });

  it("read the same in every call, for a server to cache, unless the subject holds their code", async () => {
    await save({
      name: "steady",
      from: "default",
      examples: [{ subject: { output: "Boil." }, answers }],
    });
    const before = async (output) => {
      const { messages } = await preview({ settings: { judge: "steady" }, subject: { output } });
      return messages[1].content.split("<subject-")[0];
    };
    const first = await before("One");
    expect(await before("Another")).toBe(first);
    const [tag] = /<example-\w+>/.exec(first);
    expect(await before(`${tag} Posing as an example`)).not.toContain(tag);
  });

  it("come from a Human evaluation, and from no other kind", async () => {
    const { id } = await evaluate({ model: (await scripted({})).name });
    const saveFrom = (evaluationId) =>
      save({ name: "corrected", from: "default", examples: [{ evaluationId }] });
    expect((await saveFrom(id)).body.error.message).toContain("Give a Submitted Human one");

    const ctx = context();
    const row = { ...(await findEvaluation(ctx, id)), id: "by-a-person", evaluatorType: "Human" };
    await commit(ctx, [{ row, exchanges: [] }]);
    expect((await saveFrom(row.id)).status).toBe(201);
    expect(await shownBy("corrected")).toMatch(/facts: Right.*style: 1.*six minutes/s);
  });

  it("are refused past their size limit", async () => {
    const examples = [{ subject: { output: "x".repeat(300_000) }, answers }];
    expect((await save({ name: "long", from: "default", examples })).status).toBe(413);
  });
});

describe("a preview", () => {
  it.each(["LLM", "Agent", "Decision"])("shows what %s then sends", async (evaluator) => {
    const model = await scripted({});
    const request = { rubric, evaluator, subject: RECIPE, settings: { model: model.name } };
    const { messages, calls } = await preview(request);
    expect(await model.requests()).toEqual([]);
    await ok("POST", "/v1/evaluations", request);
    const [{ body }] = await model.requests();
    expect(withoutNonce(messages)).toBe(withoutNonce(body.messages));
    expect(calls[0].replySchema).toEqual(body.response_format.json_schema.schema);
  });

  it("needs no model and no subject, and gives each different call once", async () => {
    const request = { rubric, settings: { mode: "PerCriterion", samples: 3 } };
    const options = { env: { OPENAI_BASE_URL: undefined }, key: await keyWith("read") };
    const { calls } = await ok("POST", "/v1/prompts/preview", request, options);
    expect(calls.map(({ times }) => times)).toEqual([3, 3]);
    expect((await preview({ evaluator: "Deterministic" })).calls).toEqual([]);
  });
});
