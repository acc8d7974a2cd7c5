import { describe, expect, it } from "vitest";
import { verdict } from "../support/scripted-control.ts";
import { api, modelUrl, ok, publish, scripted } from "../support/worker.ts";

const levels = [
  { label: "No", value: 0 },
  { label: "Yes", value: 1 },
];
const rubric = {
  name: "Two scales",
  passThreshold: 0.7,
  notApplicablePolicy: "NotAllowed",
  scales: {
    met: { type: "levels", levels },
    errors: { type: "numeric", min: 0, max: 2, step: 1, higherIsBetter: false },
  },
  criteria: [
    { key: "kind", name: "Kind", scale: "met" },
    { key: "slips", name: "Slips", scale: "errors", anchors: { 0: "Flawless" } },
  ],
};
let count = 0;
const subject = () => ({ output: `Reply ${++count}` });
const tokens = (kind = ["Yes", 0.6, { No: 0.4 }]) => ({
  tokens: [['{"kind":"'], kind, ['","slips":'], ["0", 0.5, { 1: 0.3, 2: 0.2 }], ["}"]],
});
const estimates = verdict({
  kind: { probabilities: { No: 0.9, Yes: 0.1 } },
  slips: { probabilities: { 0: 0, 1: 1, 2: 0 } },
});
const bodiesOf = async (model) => (await model.requests()).map(({ body }) => body);

describe("Decision on a chat model", () => {
  const decide = (model, settings = {}) =>
    ok("POST", "/v1/evaluations", {
      rubric,
      subject: subject(),
      evaluator: "Decision",
      settings: { model: model.name, ...settings },
    });

  it("reads its tokens' probabilities in one short call, on levels and on steps", async () => {
    const model = await scripted(tokens());
    expect(await decide(model)).toMatchObject({
      score: 1,
      usage: { calls: 1 },
      criteria: [
        { level: "Yes", confidence: 0.6, expectedScore: 0.6 },
        { value: 0, probabilities: { 0: 0.5, 1: 0.3, 2: 0.2 }, expectedScore: 0.65 },
      ],
    });
    expect(await decide(model, { scoreBy: "expected" })).toMatchObject({
      score: 0.625,
      passed: false,
      criteria: [{ level: "Yes" }, { value: 0 }],
    });
    const [first, second] = await bodiesOf(model);
    expect(first).toMatchObject({ logprobs: true, top_logprobs: 10 });
    expect(first.messages[0].content).toContain("- 0: Flawless");
    expect(first.messages[0].content).toContain('{"kind":"No"|"Yes","slips":2|1|0}');
    expect(first.messages[0]).toEqual(second.messages[0]);
  });

  it("goes on asking for tokens after one reply that lacks them", async () => {
    const model = await scripted(tokens(), estimates, tokens());
    const marks = [];
    for (let call = 0; call < 3; call++) marks.push((await decide(model)).criteria[0].estimated);
    expect(marks).toEqual([undefined, true, undefined]);
  });

  it("answers with the likeliest level, though another was written", async () => {
    const model = await scripted(tokens(["Yes", 0.3, { No: 0.7 }]));
    expect((await decide(model)).criteria[0]).toMatchObject({ level: "No", confidence: 0.7 });
  });

  it("asks for estimates where the probability fell on no label", async () => {
    const model = await scripted(tokens(["Yes", 0.01, { Sorry: 0.98 }]), estimates);
    const { criteria, warnings } = await decide(model);
    expect(criteria).toMatchObject([{ level: "No" }, { value: 0 }]);
    expect(warnings).toMatchObject([{ code: "probabilities_estimated", key: "kind" }]);
  });

  it.each([
    ["ignores", { content: '{"kind":"Yes","slips":"0"}' }],
    [
      "refuses",
      { status: 400, body: { error: { message: "Unsupported parameter: 'logprobs'." } } },
    ],
    [
      "forbids",
      {
        status: 403,
        body: { error: { message: "You are not allowed to request logprobs from this model" } },
      },
    ],
  ])(
    "asks for estimates where the server %s logprobs, and remembers that",
    async (_name, reply) => {
      const model = await scripted(reply, estimates);
      expect(await decide(model)).toMatchObject({ score: 0.25, warnings: [] });
      await decide(model);
      expect((await bodiesOf(model)).map(({ logprobs }) => logprobs)).toEqual([
        true,
        undefined,
        undefined,
      ]);
    },
  );

  it.each([
    "Requested sample logprobs of 10, which is greater than max allowed: 5",
    "Invalid value for 'top_logprobs': must be less than or equal to 5.",
    "top_logprobs must be between 0 and 8",
  ])("asks for fewer alternatives after: %s", async (message) => {
    const model = await scripted({ status: 400, body: { error: { message } } }, tokens());
    expect((await decide(model)).criteria[0]).toMatchObject({ level: "Yes", confidence: 0.6 });
    await decide(model);
    expect((await bodiesOf(model)).map(({ top_logprobs }) => top_logprobs)).toEqual([10, 5, 5]);
  });

  it("asks for estimates where even a few alternatives are too many", async () => {
    const refusal = { status: 400, body: { error: { message: "top_logprobs must be at most 1" } } };
    const model = await scripted(refusal, refusal, estimates);
    expect((await decide(model)).criteria[0]).toMatchObject({ level: "No", estimated: true });
  });

  it("does not take a reply that is cut among its labels for a sign of thinking", async () => {
    const model = await scripted({ content: '{"kind":"', finish_reason: "length" }, estimates);
    expect((await decide(model)).criteria[0]).toMatchObject({ level: "No", estimated: true });
    const [, { max_tokens }] = await bodiesOf(model);
    expect(max_tokens).toBeLessThan(25_000);
  });

  it("is calibrated by the scores that it gave, and a change of those is a major version", async () => {
    const model = await scripted(tokens());
    const body = {
      ...rubric,
      name: "Expected",
      evaluator: "Decision",
      settings: { model: model.name },
    };
    await publish(body);
    const { key, version } = await publish({
      ...body,
      settings: { ...body.settings, scoreBy: "expected" },
    });
    expect(version).toBe("2.0.0");
    const about = { rubric: key, subject: subject() };
    await ok("POST", "/v1/evaluations", about);
    await ok("POST", "/v1/reviews", {
      ...about,
      reviewer: "a",
      answers: [
        { key: "kind", level: "Yes" },
        { key: "slips", value: 0 },
      ],
    });
    expect(await ok("GET", `/v1/rubrics/${key}/calibration`)).toMatchObject({ n: 1, bias: -0.375 });
  });
});

describe("a cascade", () => {
  const saying = (kind, slips, confidence = [0.9, 0.9]) =>
    verdict({
      kind: { answer: kind, confidence: confidence[0] },
      slips: { answer: slips, confidence: confidence[1] },
    });

  async function priced(inputPrice, ...replies) {
    const model = await scripted(
      ...replies.map((reply) => ({
        usage: { prompt_tokens: 1000, completion_tokens: 0 },
        ...reply,
      })),
    );
    await ok("POST", "/v1/models", {
      id: model.name,
      model: model.name,
      baseUrl: modelUrl,
      capabilities: [],
      inputPrice,
      outputPrice: 0,
    });
    return model;
  }

  async function cascaded(firstReply, usualReply, { cascade, ...fields } = {}) {
    const [first, usual] = [await priced(1, firstReply), await priced(10, usualReply)];
    const settings = {
      model: usual.name,
      cascade: { model: first.name, minConfidence: 0.8, auditRate: 0, ...cascade },
      ...fields.settings,
    };
    const request = { rubric, subject: subject(), ...fields, settings };
    const { body } = await api("POST", "/v1/evaluations", request);
    const asked = (await bodiesOf(usual)).map((one) =>
      Object.keys(one.response_format.json_schema.schema.properties.criteria.properties),
    );
    return { body, asked, request, first: first.name, usual: usual.name };
  }

  it("keeps what the first model is sure of, and does not ask the usual judge", async () => {
    const { body, asked, first, request } = await cascaded(
      saying("Yes", 0, [0.8, 1]),
      saying("No", 2),
      { settings: { reuse: true } },
    );
    expect(asked).toEqual([]);
    expect(body).toMatchObject({
      passed: true,
      model: first,
      usage: { cost: 0.001 },
      criteria: [{ model: first }, { model: first }],
    });
    expect((await ok("POST", "/v1/evaluations", request)).reusedFrom).toBe(body.id);
  });

  it("asks the usual judge about what was doubted alone, and says who answered and what it cost", async () => {
    const { body, asked, first, usual } = await cascaded(
      saying("Yes", 0, [0.9, 0.79]),
      saying("No", 2),
    );
    expect(asked).toEqual([["slips"]]);
    expect(body).toMatchObject({
      score: 0.5,
      criteria: [
        { level: "Yes", model: first },
        { value: 2, model: usual, firstAnswer: { value: 0, confidence: 0.79 } },
      ],
      usage: { calls: 2, cost: 0.011 },
      cascade: {
        first: { model: first, usage: { cost: 0.001 } },
        judge: { model: usual, usage: { cost: 0.01 } },
      },
    });
    const { items } = await ok("GET", `/v1/evaluations/${body.id}/calls`);
    expect(items.map(({ label }) => label)).toEqual(["first/judge", "judge"]);
  });

  it.each([
    ["states no confidence", verdict({ kind: "Yes", slips: 0 })],
    ["cannot be read", { content: "No idea" }],
    ["is refused", { status: 401, body: { error: { message: "Bad key" } } }],
  ])("leaves everything to the usual judge when the first model %s", async (_name, reply) => {
    const { body, asked } = await cascaded(reply, saying("No", 2), {
      cascade: { minConfidence: 0 },
    });
    expect([body.score, body.unjudged, asked]).toEqual([0, false, [["kind", "slips"]]]);
  });

  it("does not keep an answer that was clamped", async () => {
    const { body, asked } = await cascaded(saying("Yes", -7), saying("Yes", 0), {
      settings: { onBadAnswer: "lenient" },
    });
    expect([body.passed, body.warnings, asked]).toEqual([true, [], [["slips"]]]);
  });

  it("fails when the usual judge fails, and never falls back on a doubted answer", async () => {
    const { body } = await cascaded(saying("Yes", 0, [0.9, 0.1]), { content: "No idea" });
    expect(body.evaluation).toMatchObject({ status: "Failed", score: null, usage: { calls: 3 } });
  });

  it("keeps a sure verdict when only its audit fails", async () => {
    const { body } = await cascaded(
      saying("Yes", 0),
      { content: "No idea" },
      { cascade: { auditRate: 1 } },
    );
    expect([body.passed, body.cascade.changed]).toEqual([true, undefined]);
  });

  it("asks the first model by its tokens when told to", async () => {
    const { body, asked } = await cascaded(tokens(["Yes", 0.95, { No: 0.05 }]), saying("No", 1), {
      cascade: { evaluator: "Decision" },
    });
    expect([body.score, asked]).toEqual([0.75, [["slips"]]]);
  });

  it("is estimated as both models on every subject, each at its own price", async () => {
    const [first, usual] = [await priced(1, {}), await priced(10, {})];
    const items = [{ subject: subject() }, { subject: subject() }];
    const estimate = (settings, evaluator) =>
      ok("POST", "/v1/batches/estimate", { rubric, items, evaluator, settings });
    const cascade = { model: first.name, minConfidence: 0.8, evaluator: "Decision" };
    const apart = [
      await estimate({ model: first.name }, "Decision"),
      await estimate({ model: usual.name, samples: 3 }),
    ];
    const both = await estimate({ model: usual.name, samples: 3, cascade });
    expect(both.calls).toBe(8);
    expect(await estimate({ model: usual.name, samples: 3, cascade })).toEqual(both);
    expect(both.inputTokens).toBeCloseTo(apart[0].inputTokens + apart[1].inputTokens, -2);
    expect(both.inputCost).toBeCloseTo(apart[0].inputCost + apart[1].inputCost, 3);
  });

  it("keeps no estimate under a cutoff for tokens", async () => {
    const { asked } = await cascaded(estimates, saying("No", 1), {
      cascade: { evaluator: "Decision" },
    });
    expect(asked).toEqual([["kind", "slips"]]);
  });

  it("has drift alert once the audits show that its bound is broken, until it is fitted again", async () => {
    const { key } = await publish({ ...rubric, name: "Audited" });
    const driftAfter = async (usualReply) => {
      const { request, body } = await cascaded(saying("Yes", 0), usualReply, {
        rubric: key,
        cascade: { auditRate: 1 },
      });
      for (let more = 0; more < 4; more++)
        await ok("POST", "/v1/evaluations", { ...request, subject: subject() });
      return { body, drift: await ok("GET", `/v1/rubrics/${key}/drift`) };
    };
    expect((await driftAfter(saying("Yes", 1))).drift).toMatchObject({
      alert: false,
      cascade: { changed: { value: 0, n: 5 } },
    });
    const { body, drift } = await driftAfter(saying("No", 2));
    expect(body).toMatchObject({ passed: false, cascade: { changed: true } });
    expect(drift).toMatchObject({
      alert: true,
      cascade: { changed: { value: 1, n: 5 }, maxChanged: 0.05 },
    });
    expect(drift.message).toContain("bound of 5.0% no longer holds");
    expect((await driftAfter(saying("Yes", 1))).drift.cascade).toMatchObject({
      changed: { value: 0, n: 5 },
      alert: false,
    });
  });

  it("does not take its first model for the usual judge", async () => {
    const [first, usual] = [
      await scripted(saying("Yes", 0, [0, 0])),
      await scripted(saying("No", 2)),
    ];
    for (const [{ name }, inputPrice] of [
      [first, 0],
      [usual, 50],
    ]) {
      await ok("POST", "/v1/models", { id: name, model: name, baseUrl: modelUrl, inputPrice });
    }
    const settings = { cascade: { model: first.name, minConfidence: 0.5 } };
    expect(
      (await ok("POST", "/v1/evaluations", { rubric, subject: subject(), settings })).score,
    ).toBe(0);
  });
});
