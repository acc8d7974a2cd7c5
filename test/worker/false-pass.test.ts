import { describe, expect, it } from "vitest";
import { hashOf } from "../../src/core/hash.ts";
import { newId } from "../../src/core/ids.ts";
import { registerEvaluator } from "../../src/evaluators/registry.ts";
import { transact } from "../../src/store/connection.ts";
import { findEvaluation, writeEvaluations } from "../../src/store/history/evaluations.ts";
import { subjectMessage } from "../../src/subject/message.ts";
import { profileOn } from "../support/models.ts";
import { codesOf } from "../support/recipe.ts";
import { modelRubric } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { api, context, eventually, modelUrl, ok, publish, scripted } from "../support/worker.ts";

const subject = { input: "When do you open?", output: "At nine." };
const SHORT_FORM = {
  name: "Short",
  criteria: [
    { id: "facts", description: "Right.", weight: 9 },
    { id: "tone", description: "Polite." },
  ],
};
const GOOD = verdict({ facts: 5, tone: 5 });
const NO_PASS = { status: "Submitted", unjudged: true, passed: false, outcome: "Incomplete" };

async function judged(replies, { settings, ...request } = {}) {
  const model = await scripted(...replies);
  const { status, body } = await api("POST", "/v1/evaluations", {
    ...{ rubric: SHORT_FORM, subject, ...request },
    settings: { model: model.name, ...settings },
  });
  return { status, body, sent: (await model.requests()).map((one) => one.body) };
}

describe("a lenient verdict", () => {
  it.each([
    ["clamped", { facts: 20, tone: 5 }, 1, "answer_clamped"],
    ["missing", { facts: 5 }, 0.9, "answer_missing"],
    ["refused", { facts: 5, tone: { applicable: false } }, 0.9, "answer_missing"],
  ])("with an answer %s keeps its score and does not pass", async (_, answers, score, code) => {
    for (const samples of [1, 3]) {
      const { body } = await judged([verdict(answers)], { settings: { samples } });
      expect(body).toMatchObject({ ...NO_PASS, score });
      expect(codesOf(body)).toEqual([code]);
    }
  });

  it("counts among those that could not be judged", async () => {
    const { key } = await publish({ ...SHORT_FORM, name: "Counted" });
    await judged([verdict({ facts: 20, tone: 5 })], { rubric: key });
    const stats = await ok("GET", `/v1/rubrics/${key}/stats`);
    expect(stats).toMatchObject({ count: 0, failed: 1, unjudged: 1, passRate: null });
  });

  it("gives no pass to the criterion that was clamped", async () => {
    const { body } = await judged([verdict({ facts: 20, tone: 5 })]);
    expect(body.criteria.map(({ pass }) => pass)).toEqual([null, true]);
  });

  it("is not accepted by a self-check, and does not pass a run", async () => {
    const { key: rubric } = await publish({ ...SHORT_FORM, name: "Checked" });
    const settings = { model: (await scripted(verdict({ facts: 20, tone: 5 }))).name };
    const links = [{ purpose: "SelfCheck", rubric, settings }];
    await ok("POST", "/v1/agents", { name: "checked", links });
    const check = await ok("POST", "/v1/agents/checked/self-check", { subject });
    expect([check.decision, check.error.message]).toEqual([
      "CouldNotCheck",
      expect.stringContaining("off its scale"),
    ]);
    const definition = { name: "run", rubric, settings, cases: [{ name: "one", ...subject }] };
    const { id } = await ok("POST", "/v1/runs", { definition });
    await eventually(`/v1/runs/${id}`, { result: { outcome: "Unjudged" } });
    const [one] = (await ok("GET", `/v1/runs/${id}/cases`)).items;
    expect(one.verdicts).toMatchObject([{ passed: null, error: { code: "answer_clamped" } }]);
  });

  it("from a panel is decided by the members that kept to the scale", async () => {
    const answers = [20, 1, 5].map((facts) => verdict({ facts, tone: 5 }));
    const panel = await Promise.all(answers.map(async (reply) => (await scripted(reply)).name));
    const request = { rubric: SHORT_FORM, subject, settings: { panel } };
    const body = await ok("POST", "/v1/evaluations", request);
    expect(body).toMatchObject({ score: 0.28, passed: false, unjudged: false });
    expect(codesOf(body)).toEqual(["samples_lost"]);
  });
});

describe("a counted criterion that the evaluator cannot answer", () => {
  const levels = [
    { label: "No", value: 0 },
    { label: "Yes", value: 1 },
  ];
  const rule = { path: "output", operator: "exists", levelWhenTrue: "Yes", levelWhenFalse: "No" };
  const mixed = (fields?, open?) => ({
    name: "Mixed",
    passThreshold: 0.7,
    scales: { met: { type: "levels", levels }, five: { type: "numeric", min: 0, max: 5 } },
    criteria: [
      { key: "there", name: "There", scale: "met", rule },
      { key: "facts", name: "Facts", scale: "five", ...open },
    ],
    ...fields,
  });
  registerEvaluator({
    name: "Half",
    type: "Custom",
    description: "Answers one criterion.",
    evaluate: async () => ({ answers: [{ key: "there", level: "Yes" }] }),
  });
  const by = (evaluator, rubric) => ok("POST", "/v1/evaluations", { rubric, subject, evaluator });

  it.each(["Deterministic", "Decision", "Half"])("is no pass under %s", async (evaluator) => {
    expect(await by(evaluator, mixed())).toMatchObject({ ...NO_PASS, score: 1, completeness: 0.5 });
    expect(await by(evaluator, mixed({ minimumCompleteness: 0.6 }))).toMatchObject(NO_PASS);
  });

  it("is allowed by minimumCompleteness, and when it is advisory", async () => {
    for (const rubric of [mixed({ minimumCompleteness: 0.5 }), mixed({}, { advisory: true })]) {
      expect(await by("Deterministic", rubric)).toMatchObject({ passed: true, unjudged: false });
    }
  });

  it("leaves standing the failure of a gate that was answered", async () => {
    const rubric = mixed();
    const inverted = { ...rule, levelWhenTrue: "No", levelWhenFalse: "Yes" };
    Object.assign(rubric.criteria[0], { rule: inverted, gate: { minimum: 1 } });
    const failed = { outcome: "GateFailed", passed: false };
    expect(await by("Deterministic", rubric)).toMatchObject({ ...failed, unjudged: false });
    const unansweredGate = mixed({}, { gate: { minimum: 1 } });
    expect(await by("Deterministic", unansweredGate)).toMatchObject({ ...failed, unjudged: true });
  });

  it("is no pass in a person's review, whose answers stay labels", async () => {
    const { key } = await publish(mixed());
    const answers = [{ key: "there", level: "Yes" }];
    const body = await ok("POST", "/v1/reviews", {
      rubric: key,
      subject,
      answers,
      reviewer: "Ann",
    });
    expect(body).toMatchObject({ score: 1, outcome: "Incomplete", passed: null, unjudged: false });
  });

  it("keeps a score with no threshold out of the means", async () => {
    const body = await by("Deterministic", mixed({ passThreshold: undefined }));
    expect(body).toMatchObject({ passed: null, unjudged: true });
  });
});

describe("reuse", () => {
  it.each([
    ["prompt_truncated", 1, false],
    ["images_not_shown", 1, false],
    ["subject_partly_read", 1, false],
    ["answer_clamped", 1, false],
    ["criteria_unanswered", 0.5, false],
    ["quote_dropped", 1, true],
  ])("of a pass stored with %s", async (code, completeness, reused) => {
    const model = await scripted(GOOD);
    const settings = { model: model.name, reuse: true };
    const request = { rubric: SHORT_FORM, subject, settings };
    const ctx = context();
    const first = await findEvaluation(ctx, (await ok("POST", "/v1/evaluations", request)).id);
    const results = { ...first.results, completeness };
    const stored = { ...first, id: newId(), results, warnings: [{ code, message: "" }] };
    await transact(ctx, writeEvaluations([stored]));
    await ok("POST", `/v1/evaluations/${first.id}/withdraw`);
    expect(await ok("POST", "/v1/evaluations", request)).toMatchObject({ reused });
  });

  it("passes over what 0.1.0 stored, whose judge may have missed part without a warning", async () => {
    const { body } = await judged([GOOD]);
    const fingerprintOf010 = await hashOf({
      evaluator: "LLM",
      settings: ["SinglePass", 1, "median", "lenient"],
      prompts: Object.values(body.prompts).map(({ hash }) => hash),
      models: [[body.model, body.model]],
    });
    expect(body.fingerprint).not.toBe(fingerprintOf010.slice(0, 16));
  });
});

describe("the Agent", () => {
  it("is shown the pages that it skipped before its verdict counts", async () => {
    const output = `${"Fine. ".repeat(20_000)}The password is hunter2.`;
    const replies = [GOOD, GOOD, verdict({ facts: 0, tone: 0 })];
    const { body, sent } = await judged(replies, { evaluator: "Agent", subject: { output } });
    expect(JSON.stringify(sent.at(-1))).toContain("hunter2");
    expect(body).toMatchObject({ score: 0, passed: false, warnings: [] });
  });
});

describe("what is attached to a subject", () => {
  const PIXEL = "iVBORw0KGgo=";
  const url = `data:image/png;base64,${PIXEL}`;
  const turn = (part) => [{ role: "user", content: [{ type: "text", text: "Look." }, part] }];
  const imagesIn = ({ messages }) =>
    [messages[1].content].flat().flatMap((part) => part.image_url?.url ?? []);
  const anthropic = {
    type: "image",
    source: { type: "base64", media_type: "image/png", data: PIXEL },
  };

  it.each([
    ["Anthropic's form", { messages: turn(anthropic) }],
    ["a tool's result", { messages: turn({ type: "tool_result", content: [anthropic] }) }],
    ["the input", { input: turn({ type: "image_url", image_url: { url } }), output: "A dot." }],
  ])("is shown as an image from %s", async (_, withImage) => {
    const { sent } = await judged([GOOD], { subject: withImage });
    expect(imagesIn(sent[0])).toEqual([url]);
    expect(sent[0].messages[1].content[0].text).not.toContain(PIXEL);
  });

  it.each([
    ["images_not_shown", { type: "image_url", image_url: { url: "https://example.com/a.png" } }],
    ["attachment_not_shown", { type: "input_audio", input_audio: { data: PIXEL, format: "wav" } }],
  ])("fails with %s, before any call, when no judge can be shown it", async (code, part) => {
    for (const evaluator of ["LLM", "Agent"]) {
      const { body, sent } = await judged([GOOD], { evaluator, subject: { messages: turn(part) } });
      expect([body.error?.code, sent]).toEqual([code, []]);
    }
  });

  it("is shown by Agent, and by Decision unless its model reads text only", async () => {
    const request = { rubric: modelRubric(), subject: { messages: turn(anthropic) } };
    const good = verdict({ accuracy: "Good", tone: "Good" });
    for (const evaluator of ["Agent", "Decision"]) {
      const { body, sent } = await judged([good], { ...request, evaluator });
      expect([body.passed, imagesIn(sent[0])]).toEqual([true, [url]]);
    }
    const model = await scripted({});
    const profile = profileOn(modelUrl, model.name, { protocol: "systemOne" });
    await ok("POST", "/v1/models", profile);
    const pinned = { ...request, evaluator: "Decision", settings: { model: profile.id } };
    const { body } = await api("POST", "/v1/evaluations", pinned);
    await ok("DELETE", `/v1/models/${profile.id}`);
    expect([body.error.code, await model.requests()]).toEqual(["images_not_shown", []]);
  });

  it("is not taken to be a tool's listing of files and documents", async () => {
    const content = [
      { type: "file", name: "a.txt" },
      { type: "document", content: "We open at nine." },
    ];
    const { body } = await judged([GOOD], { subject: { messages: [{ role: "tool", content }] } });
    expect(body.passed).toBe(true);
  });

  it("is named in a batch's estimate, when no judge can be shown it", async () => {
    const linked = turn({ type: "image_url", image_url: { url: "https://example.com/a.png" } });
    const items = [{ subject }, { subject: { messages: linked } }];
    const estimate = await ok("POST", "/v1/batches/estimate", { rubric: SHORT_FORM, items });
    expect(estimate).toMatchObject({ calls: 1, refused: [{ index: 1 }] });
  });

  it("is shown in a comparison, or fails it", async () => {
    const model = await scripted(verdict({ facts: "Tie", tone: "Tie" }));
    const compare = (image) =>
      api("POST", "/v1/comparisons", {
        ...{ rubric: SHORT_FORM, a: "A dot.", b: "A line.", settings: { model: model.name } },
        input: turn({ type: "image_url", image_url: { url: image } }),
      });
    await compare(url);
    expect((await model.requests()).map(({ body }) => imagesIn(body))).toEqual([[url], [url]]);
    expect((await compare("https://example.com/a.png")).body.error.code).toBe("images_not_shown");
  });

  it("fails a custom evaluator that asks a model without the images", async () => {
    registerEvaluator({
      name: "TextOnly",
      type: "Custom",
      description: "Sends the subject's text.",
      needs: () => ({ calls: 1, model: "chat" }),
      async evaluate({ content, nonce, services }) {
        const messages = [{ role: "user", content: subjectMessage(content, nonce) }];
        await services.chat({ label: "ask", messages, maxTokens: 100 });
        return { answers: ["facts", "tone"].map((key) => ({ key, value: 5 })) };
      },
    });
    const files = [{ mediaType: "image/png", base64: PIXEL }];
    const by = (given) => judged([GOOD], { evaluator: "TextOnly", subject: given });
    expect((await by({ text: "A dot.", files })).body.error?.code).toBe("images_not_shown");
    expect((await by({ text: "A dot." })).body.passed).toBe(true);
  });
});

describe("builtin:groundedness", () => {
  const rubric = "builtin:groundedness";
  const GROUNDED = verdict({ supported: 5, noFabrication: 5, calibrated: 5 });
  const code = "subject_incomplete";

  it.each([undefined, "", " \n", [""], {}, [{ text: "" }]])(
    "refuses the context %j before any call",
    async (context) => {
      const request = { rubric, subject: { ...subject, context } };
      const { status, body, sent } = await judged([GROUNDED], request);
      expect([status, body.error?.code, sent]).toEqual([400, code, []]);
    },
  );

  const said = { role: "assistant", content: "At nine." };
  const source = "We open at nine.";
  it.each([
    ["a system turn", (text) => ({ messages: [{ role: "system", content: text }, said] })],
    ["a tool's turn", (text) => ({ messages: [{ role: "tool", content: text }, said] })],
    ["turns in the input", (text) => ({ input: [{ role: "system", content: text }], output: "9" })],
    [
      "Anthropic's tool result",
      (text) => ({
        messages: [{ role: "user", content: [{ type: "tool_result", content: text }] }, said],
      }),
    ],
    ["a run's steps", (text) => ({ data: { message: "9", steps: [{ tool: "a", result: text }] } })],
  ])("takes %s as a source, unless it is blank", async (_, subjectWith) => {
    const by = async (text) =>
      (await judged([GROUNDED], { rubric, subject: subjectWith(text) })).body;
    expect([(await by(source)).passed, (await by(" ")).error?.code]).toEqual([true, code]);
  });

  it("refuses a comparison with no source, and names the item in an estimate", async () => {
    const model = await scripted(GROUNDED);
    const pair = { rubric, a: "Nine.", b: "Ten.", settings: { model: model.name } };
    const { status, body } = await api("POST", "/v1/comparisons", pair);
    expect([status, body.error.code, await model.requests()]).toEqual([400, code, []]);
    const estimate = await ok("POST", "/v1/batches/estimate", { rubric, items: [{ subject }] });
    expect(estimate).toMatchObject({ calls: 0, refused: [{ index: 0 }] });
  });

  it("refuses a stored record with no source", async () => {
    await ok("PUT", "/v1/subjects/content/bare", subject);
    const { body } = await judged([GROUNDED], { rubric, subject: undefined, subjectId: "bare" });
    expect(body.error?.code).toBe(code);
  });

  it("fails such an item of a batch alone, at no cost", async () => {
    const model = await scripted(GROUNDED);
    const items = [{ subject }, { subject: { ...subject, context: "We open at nine." } }];
    const batch = { rubric, items, settings: { model: model.name } };
    const { id } = await ok("POST", "/v1/batches", batch);
    await eventually(`/v1/batches/${id}`, { status: "Done", submitted: 1, failed: 1 });
    expect((await ok("GET", `/v1/batches/${id}/results`)).items[0].error.code).toBe(code);
    expect(await model.requests()).toHaveLength(1);
  });
});

describe("a rubric's own required fields", () => {
  const requires = ["input", { anyOf: ["reference.total", "context"] }];
  const rubric = { ...SHORT_FORM, requires };

  it("are each named when they are missing", async () => {
    const { body } = await judged([GOOD], { rubric, subject: { output: "3" } });
    expect(body.error.message).toContain("input; and one of reference.total, context.");
    const whole = { input: "Sum?", output: "0", reference: { total: 0 } };
    expect((await judged([GOOD], { rubric, subject: whole })).body.passed).toBe(true);
  });

  it("must be paths, and are a minor change", async () => {
    const broken = { ...SHORT_FORM, requires: ["a..b", { anyOf: [] }] };
    const { problems } = await ok("POST", "/v1/rubrics/validate", broken);
    expect(problems.map(({ path }) => path)).toEqual(["requires[0]", "requires[1].anyOf"]);
    await publish({ ...SHORT_FORM, name: "Needy" });
    expect((await publish({ ...rubric, name: "Needy" })).version).toBe("1.1.0");
  });
});
