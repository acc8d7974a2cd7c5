import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { recipeRubric } from "../support/recipe.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { placesHolding } from "../support/storage.ts";
import { api, eventually, keyWith, ok, publish, scripted } from "../support/worker.ts";

const PAIR = { input: "How long for a soft egg?", a: "Six <minutes>.", b: "An {{hour}}." };
const said = ([facts, style]) => verdict({ facts, style });
const aFirst = (reply) => ({ when: `[first]\n${PAIR.a}`, ...reply });
const bFirst = (reply) => ({ when: `[first]\n${PAIR.b}`, ...reply });
const A_WINS = [aFirst(said(["First", "First"])), bFirst(said(["Second", "Second"]))];

async function comparer(replies, { settings, ...fields } = {}) {
  const model = await scripted(...replies);
  const rubric = recipeRubric({ facts: { weight: 2 } });
  const request = { rubric, ...PAIR, settings: { model: model.name, ...settings }, ...fields };
  const send = (options, more) => api("POST", "/v1/comparisons", { ...request, ...more }, options);
  return { send, model };
}

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

const compare = async (...given) => (await (await comparer(...given)).send()).body;

describe("a comparison", () => {
  it.each([
    [["First", "Second"], ["Second", "First"], "a", true, 0.666667],
    [["Tie", "Second"], ["first", "First"], "b", true, 0.166667],
    [["Tie", "Tie"], ["Tie", { applicable: false }], "tie", true, 0.5],
    [["First", "First"], ["First", "First"], "tie", false, 0.5],
    [["First", "First"], ["Tie", "Tie"], "tie", false, 0.75],
  ])("of %j, then swapped %j, is %s", async (ab, ba, winner, consistent, score) => {
    const body = await compare([aFirst(said(ab)), bFirst(said(ba))]);
    expect(body).toMatchObject({ winner, consistent, usage: { calls: 2 } });
    expect(body.score).toBeCloseTo(score, 5);
  });

  it("rolls groups up by weight alone, and counts no advisory leaf", async () => {
    const [facts, style] = recipeRubric({ facts: { weight: 3, gate: { minimum: 1 } } }).criteria;
    const criteria = [
      { key: "all", name: "All", rollup: "Minimum", criteria: [facts, style] },
      { key: "fun", name: "Fun", scale: "ten", advisory: true, weight: 9 },
    ];
    const replies = [
      aFirst(verdict({ facts: "First", style: "Second", fun: "Second" })),
      bFirst(verdict({ facts: "Second", style: "First", fun: "First" })),
    ];
    const body = await compare(replies, { rubric: recipeRubric({ criteria }) });
    expect(body).toMatchObject({ winner: "a", score: 0.75 });
    expect(body.criteria.map(({ winner }) => winner)).toEqual(["a", "a", "b", "b"]);
  });

  it("is stored with its pair and calls, which differ only in the order", async () => {
    const rubric = recipeRubric({ facts: { anchors: { Wrong: "Would spoil the dish." } } });
    const body = await compare(A_WINS, { rubric });
    const path = `/v1/comparisons/${body.id}`;
    expect(await ok("GET", path)).toEqual(body);
    expect(await ok("GET", `${path}/pair`)).toEqual(PAIR);
    expect((await ok("GET", `/v1/comparisons?rubric=${body.rubric.id}`)).items).toHaveLength(1);

    const [ab, ba] = (await ok("GET", `${path}/calls`)).items.map(({ request }) => request);
    expect(ab.messages[0]).toEqual(ba.messages[0]);
    expect(ab.messages[0].content).toContain("Would spoil the dish.");
    expect(ba.messages[1].content).toContain(
      `[first]\n${PAIR.b}\n\n[second]\n${PAIR.a}\n</subject-`,
    );
    const { facts } = ab.response_format.json_schema.schema.properties.criteria.properties;
    expect(facts.properties.answer.enum).toEqual(["First", "Second", "Tie"]);
  });

  it.each([
    ["model_rejected", { status: 401, body: {} }],
    ["judge_parse_error", verdict({ facts: "First" })],
  ])("is 424 %s, never a tie, when one order fails, even if lenient", async (code, reply) => {
    const { send } = await comparer([A_WINS[0], bFirst(reply)], {
      settings: { onBadAnswer: "lenient" },
    });
    const { status, body } = await send();
    expect([status, body.error.code]).toEqual([424, code]);
    const stored = await ok("GET", `/v1/comparisons/${body.comparison.id}`);
    expect(stored).toMatchObject({ status: "Failed", winner: null, consistent: null, score: null });
  });

  it("takes samples, one criterion a call", async () => {
    const body = await compare(A_WINS, { settings: { mode: "PerCriterion", samples: 3 } });
    expect(body).toMatchObject({ winner: "a", usage: { calls: 12 } });
  });

  it("applies a rule to each output, with no model", async () => {
    const rule = { path: "output", operator: "isJson", levelWhenTrue: 10, levelWhenFalse: 0 };
    const rubric = recipeRubric({ criteria: [{ key: "json", name: "JSON", scale: "ten", rule }] });
    const body = await ok("POST", "/v1/comparisons", { rubric, a: "", b: "{}" });
    expect(body).toMatchObject({ winner: "b", consistent: true, usage: { calls: 0 } });
  });

  it("is refused without both outputs, or past the size limit", async () => {
    const { send, model } = await comparer(A_WINS);
    const missing = await send({}, { b: undefined });
    expect([missing.status, missing.body.error.problems[0].path]).toEqual([400, "b"]);
    expect((await send({}, { b: "x".repeat(5 * 2 ** 20) })).status).toBe(413);
    expect(await model.requests()).toEqual([]);
  });

  it("is hidden from another key that can only evaluate", async () => {
    const [maker, key] = [await keyWith("evaluate"), await keyWith("evaluate")];
    const { body } = await (await comparer(A_WINS)).send({ key: maker });
    const path = `/v1/comparisons/${body.id}`;
    await ok("GET", path, undefined, { key: maker });
    for (const part of ["", "/pair", "/calls"]) {
      expect((await api("GET", path + part, undefined, { key })).status).toBe(404);
    }
    expect((await ok("GET", "/v1/comparisons", undefined, { key })).items).toEqual([]);
  });

  it("can be erased", async () => {
    const { id } = await compare(A_WINS);
    const objects = async () => (await env.PAYLOADS.list({ prefix: `comparisons/${id}` })).objects;
    expect(await objects()).toHaveLength(2);
    await ok("DELETE", `/v1/comparisons/${id}`);
    expect([await objects(), (await api("GET", `/v1/comparisons/${id}`)).status]).toEqual([
      [],
      404,
    ]);
  });
});

describe("a comparison's Idempotency-Key", () => {
  const keyed = (key) => ({ headers: { "Idempotency-Key": key } });

  it("gives concurrent repeats the first result, and refuses another body", async () => {
    const { send, model } = await comparer(A_WINS.map((reply) => ({ ...reply, delayMs: 150 })));
    const [first, ...repeats] = await Promise.all([1, 2, 3].map(() => send(keyed("same"))));
    for (const { status, body } of repeats) expect([status, body]).toEqual([201, first.body]);
    expect(await model.requests()).toHaveLength(2);
    expect((await send(keyed("same"), { a: "Other." })).status).toBe(409);
  });

  it("is free again after a refusal, and once its comparison is erased", async () => {
    const { send } = await comparer(A_WINS);
    expect((await send(keyed("refused"), { rubric: "absent" })).status).toBe(404);
    const { id } = (await send(keyed("refused"))).body;
    await ok("DELETE", `/v1/comparisons/${id}`);
    expect((await send(keyed("refused"), { metadata: { again: true } })).status).toBe(201);
  });

  it("gives the first result after its rubric is retired", async () => {
    const { key, version } = await publish(recipeRubric({ key: "soon-retired" }));
    const { send } = await comparer(A_WINS, { rubric: key });
    const { body } = await send(keyed("retired"));
    await ok("POST", `/v1/rubrics/${key}@${version}/retire`);
    expect((await send()).status).toBeGreaterThan(399);
    expect((await send(keyed("retired"))).body).toEqual(body);
  });

  it("is apart from an evaluation's, and refuses another body while it is being judged", async () => {
    const { send, model } = await comparer(A_WINS.map((reply) => ({ ...reply, delayMs: 1000 })));
    const first = send(keyed("shared"));
    await until(async () => expect(await model.requests()).toHaveLength(2));
    const request = { rubric: ruleRubric(), subject: { output: "Hi" } };
    const [other, evaluation] = await Promise.all([
      send(keyed("shared"), { a: "Other." }),
      api("POST", "/v1/evaluations", request, keyed("shared")),
    ]);
    expect([other.status, evaluation.status, (await first).status]).toEqual([409, 201, 201]);
  });
});

describe("a comparison in flight", () => {
  const erase = async (name) => {
    const { id } = await ok("DELETE", `/v1/subjects/${name}`);
    await eventually(`/v1/erasures/${id}`, { status: "Done" });
  };
  const quoting = (text, more = {}) => ({
    ...verdict({ facts: { answer: "Tie", rationale: text }, style: "Tie" }),
    ...more,
  });

  it("leaves nothing in its coordinator, even of a pair too large for one row", async () => {
    const a = `${crypto.randomUUID()}${"😀".repeat(700_000)}`;
    const rule = { path: "output", operator: "isJson", levelWhenTrue: 10, levelWhenFalse: 0 };
    const rubric = recipeRubric({ criteria: [{ key: "json", name: "JSON", scale: "ten", rule }] });
    const { id } = await ok("POST", "/v1/comparisons", { rubric, a, b: "{}" });
    expect((await ok("GET", `/v1/comparisons/${id}/pair`)).a === a).toBe(true);
    expect(await placesHolding(a.slice(0, 36))).toEqual([`comparisons/${id}`]);
    await ok("DELETE", `/v1/comparisons/${id}`);
  });

  it.each(["pairId", "evaluationA", "evaluationB"])(
    "is gone by the time that the erasure of its %s is Done",
    async (link) => {
      const [name, text] = [crypto.randomUUID(), crypto.randomUUID()];
      const original = { rubric: ruleRubric(), subjectId: name, subject: { output: text } };
      const { id } = await ok("POST", "/v1/evaluations", original);
      const metadata = { [link]: link === "pairId" ? name : id, note: text };
      const { send, model } = await comparer([quoting(text, { delayMs: 2500 })], {
        a: text,
        metadata,
      });
      const sent = send({ headers: { "Idempotency-Key": text } });
      await until(async () => expect(await model.requests()).toHaveLength(2));
      await erase(`content/${name}`);
      expect(await placesHolding(text)).toEqual([]);
      expect((await sent).status).toBe(201);
      expect(await placesHolding(text)).toEqual([]);
    },
  );

  it("is never stored if it is erased between two attempts, and no other is touched", async () => {
    await env.DB.exec(
      "CREATE TRIGGER outage BEFORE INSERT ON comparisons BEGIN SELECT RAISE(ABORT, 'down'); END",
    );
    const [erased, kept] = [crypto.randomUUID(), crypto.randomUUID()];
    const models = [];
    for (const text of [erased, kept]) {
      const metadata = { pairId: text.slice(0, 8) };
      const { send, model } = await comparer([quoting(text)], { a: text, metadata });
      expect((await send()).status).toBe(500);
      models.push(model);
    }
    await erase(`content/${erased.slice(0, 8)}`);
    expect(await placesHolding(erased)).toEqual([]);
    await env.DB.exec("DROP TRIGGER outage");
    const pairIds = async () =>
      (await ok("GET", "/v1/comparisons")).items.map(({ metadata }) => metadata.pairId);
    await until(async () => expect(await pairIds()).toContain(kept.slice(0, 8)));
    expect(await pairIds()).not.toContain(erased.slice(0, 8));
    for (const model of models) expect(await model.requests()).toHaveLength(2);
  });
});
