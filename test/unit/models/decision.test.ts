import { afterAll, describe, expect, it } from "vitest";
import { profileOn, sessionOf } from "../../support/models.ts";
import { startScriptedModel } from "../../support/scripted-model.ts";

const server = await startScriptedModel();
afterAll(() => server.close());

const levels = [{ label: "Wrong" }, { label: "Right", description: "No errors" }];
const question = (key) => ({ key, instructions: "Correct?", levels });
let count = 0;

function decider(protocol, replies, path = "") {
  const id = `decider-${count++}`;
  server.script(id, replies);
  const profiles = [profileOn(server.url + path, id, { protocol })];
  const { services, report } = sessionOf({ need: "decision", profiles });
  return {
    decide: (questions, state = "2+2=4") => services.decide({ label: "d", state, questions }),
    report,
    requests: () => server.requests(id),
  };
}

describe.each([
  ["systemOne", "", "/v1/systemone"],
  ["systemOne", "/ai/run/@cf/cloudflare/clef", "/v1/ai/run/@cf/cloudflare/clef"],
  ["openaiDecisions", "", "/v1/decisions"],
])("a %s model at /v1%s", (protocol, path, route) => {
  it("gives each level's probability, and null for a refusal, whatever the keys", async () => {
    const model = decider(protocol, [{ probabilities: [[0.2, 0.8], null] }], path);
    const reply = await model.decide([question("is it right?"), question("__proto__")]);
    expect(reply.probabilities).toEqual([[0.2, 0.8], null]);
    expect(model.requests()[0].path).toBe(route);
    expect(model.report().usage.inputTokens).toBeGreaterThan(0);
  });
});

describe("a decision call", () => {
  it("is written in each provider's format", async () => {
    const [one, other] = [decider("systemOne", [{}]), decider("openaiDecisions", [{}])];
    await Promise.all([one, other].map((model) => model.decide([question("a b")])));
    expect(one.requests()[0].body).toMatchObject({
      state: "2+2=4",
      questions: {
        q0: { type: "score", instructions: "Correct?", criteria: ["Wrong", "Right: No errors"] },
      },
    });
    expect(other.requests()[0].body).toMatchObject({
      input: "2+2=4",
      questions: [{ type: "score", name: "q0", instructions: "Correct?", levels }],
    });
  });

  it("is split past 64 questions, keeping their order", async () => {
    const model = decider("systemOne", ({ questions }) => ({
      probabilities: Object.keys(questions).length === 1 ? [[1, 0]] : undefined,
    }));
    const { probabilities } = await model.decide(Array.from({ length: 65 }, () => question("k")));
    expect(probabilities.slice(63)).toEqual([
      [0.1, 0.9],
      [1, 0],
    ]);
    expect(model.requests()).toHaveLength(2);
  });

  it("is tried again when an answer is missing", async () => {
    const model = decider("systemOne", [{ status: 200, body: { answers: {} } }, {}]);
    expect((await model.decide([question("a")])).probabilities).toEqual([[0.1, 0.9]]);
  });

  it("is never sent with too many levels, or a state that would be cut", async () => {
    const model = decider("systemOne", [{}]);
    const eleven = Array.from({ length: 11 }, (_, level) => ({ label: `${level}` }));
    await expect(model.decide([{ ...question("a"), levels: eleven }])).rejects.toThrow("10 levels");
    await expect(model.decide([question("a")], "word ".repeat(70_000))).rejects.toMatchObject({
      code: "subject_too_large",
    });
    expect(model.requests()).toEqual([]);
  });
});

it.each([
  ["another question's answer", [{ name: "q1", probabilities: { 1: 1 } }]],
  [
    "weight that lies off the scale",
    [{ probabilities: { 0: 0.01, 7: 0.99 } }, { probabilities: { 1: 1 } }],
  ],
])("never takes %s for an answer", async (_, answers) => {
  const asked = [question("a"), question("b")];
  const body = { answers: [answers[0], answers.at(-1)] };
  const model = decider("openaiDecisions", [{ status: 200, body, headers: {} }]);
  await expect(model.decide(asked)).rejects.toMatchObject({ code: "model_unavailable" });
});
