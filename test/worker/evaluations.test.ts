import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { api, eventually, ok, publish, scripted } from "../support/worker.ts";

const subject = { input: "When do you open?", output: "At nine, please knock." };
const good = verdict({ accuracy: { answer: "Good", quotes: ["At nine"] }, tone: "Fair" });
const count = (table) => env.DB.prepare(`SELECT count(*) AS n FROM ${table}`).first("n");

async function judged(replies, request = {}, options?) {
  const model = await scripted(...replies);
  const settings = { model: model.name, ...request.settings };
  const body = { rubric: modelRubric(), subject, ...request, settings };
  return { model, request: body, ...(await api("POST", "/v1/evaluations", body, options)) };
}

describe("an evaluation", () => {
  it("takes null for a field that is not set, and names one that must be", async () => {
    const unset = { evaluator: null, subjectId: null, contextId: null, metadata: null };
    const { status, body } = await judged([good], { ...unset, settings: { samples: null } });
    expect([status, body.score]).toEqual([201, 0.75]);
    expect((await judged([good], { rubric: null })).body.error.problems).toEqual([
      { path: "rubric", message: expect.any(String) },
    ]);
    expect((await api("POST", "/v1/models", { id: "a" })).body.error.problems).toContainEqual({
      path: "model",
      message: "This field is required.",
    });
  });

  it("is scored, stored and explained", async () => {
    const { key, id, versionId } = await publish(modelRubric());
    const { status, body, model } = await judged([good], { rubric: key, metadata: { run: 7 } });
    expect(status).toBe(201);
    expect(body).toMatchObject({
      status: "Submitted",
      score: 0.75,
      outcome: "Passed",
      rubric: { id, key, versionId, version: "1.0.0" },
      subjectType: "content",
      subjectId: body.subjectDigest,
      evaluator: { name: "LLM", type: "LLM" },
      model: model.name,
      prompts: { judge: { name: "default", revision: 1 } },
      usage: { calls: 1, cost: null },
      metadata: { run: 7 },
      error: null,
    });
    expect(body.criteria[0]).toMatchObject({ level: "Good", quotes: ["At nine"], score: 1 });
    expect(await ok("GET", `/v1/evaluations/${body.id}`)).toEqual(body);
    expect((await ok("GET", `/v1/evaluations/${body.id}/subject`)).data).toEqual(subject);
    const { items: calls } = await ok("GET", `/v1/evaluations/${body.id}/calls`);
    expect(calls.map((call) => call.request)).toEqual([(await model.requests())[0].body]);
  });

  it("is stored as Failed, with no score, when the model cannot judge", async () => {
    const { status, body } = await judged([{ content: "I would rather not." }]);
    expect(status).toBe(424);
    expect(body.error.code).toBe("judge_parse_error");
    const stored = await ok("GET", `/v1/evaluations/${body.evaluation.id}`);
    expect(stored).toMatchObject({ status: "Failed", score: null, outcome: null, passed: null });
    expect((await ok("GET", `/v1/evaluations/${stored.id}/calls`)).items).toHaveLength(2);
  });

  it("is flagged when it was scored leniently with an answer missing", async () => {
    const { body } = await judged([verdict({ tone: "Good" })], {
      settings: { onBadAnswer: "lenient" },
    });
    expect(body).toMatchObject({ status: "Submitted", score: 0.5, unjudged: true });
  });

  it("warns of counted criteria that its evaluator leaves unanswered", async () => {
    const rubric = ruleRubric();
    rubric.criteria.push({ key: "clear", name: "Clear", scale: "quality" });
    const body = await ok("POST", "/v1/evaluations", { rubric, subject });
    expect(body).toMatchObject({ completeness: 0.5, warnings: [{ code: "criteria_unanswered" }] });
    expect(body.warnings[0].message).toMatch(/^Left unanswered: clear\. .*rule.*LLM/);
  });

  it("takes the call's threshold over the rubric's", async () => {
    const { body } = await judged([good], { passThreshold: 0.8 });
    expect(body).toMatchObject({ outcome: "BelowThreshold", passed: false, passThreshold: 0.8 });
  });

  it("keeps a whole rubric unpublished and out of the list", async () => {
    const rubric = ruleRubric();
    const first = await ok("POST", "/v1/evaluations", { rubric, subject });
    const again = await ok("POST", "/v1/evaluations", { rubric, subject: { output: "" } });
    expect(first.rubric).toMatchObject({ key: expect.stringMatching(/^inline:/), version: null });
    expect(again).toMatchObject({ rubric: first.rubric, score: 0 });
    expect((await ok("GET", `/v1/rubrics/${first.rubric.key}`)).name).toBe(rubric.name);
    expect((await api("GET", `/v1/rubrics/${rubric.key}`)).status).toBe(404);
    expect(JSON.stringify(await ok("GET", "/v1/rubrics"))).not.toContain("inline:");
  });

  it("judges a stored record, and remembers the content when the record is replaced", async () => {
    const request = { rubric: ruleRubric(), subjectType: "ticket", subjectId: "a/1" };
    await ok("PUT", "/v1/subjects/ticket/a%2F1", { output: "please" });
    const first = await ok("POST", "/v1/evaluations", request);
    await ok("PUT", "/v1/subjects/ticket/a%2F1", { output: "no" });
    expect([first.score, (await ok("POST", "/v1/evaluations", request)).score]).toEqual([1, 0]);
    expect((await ok("GET", "/v1/subjects/ticket/a%2F1")).data).toEqual({ output: "no" });
    expect((await ok("GET", `/v1/evaluations/${first.id}/subject`)).data.output).toBe("please");
  });

  it.each([
    [{ rubric: "no-such-rubric" }, 404, "rubric_not_found"],
    [{ evaluator: "Oracle" }, 400, "unknown_evaluator"],
    [{ evaluator: "human" }, 400, "human_evaluator"],
    [{ subject: undefined }, 400, "invalid_subject"],
    [{ subject: {} }, 400, "invalid_subject"],
    [{ subject: undefined, subjectId: "absent" }, 404, "subject_not_found"],
    [{ settings: { sample: 3 } }, 400, "invalid_request"],
    [{ evaluator: "LLM", rubric: modelRubric() }, 400, "model_not_configured"],
    [
      { evaluator: "LLM", rubric: modelRubric(), settings: { judge: "x" } },
      404,
      "prompt_not_found",
    ],
  ])("stores nothing when refused: %#", async (change, status, code) => {
    const before = [await count("evaluations"), await count("rubrics")];
    const reply = await api("POST", "/v1/evaluations", {
      rubric: ruleRubric(),
      subject,
      ...change,
    });
    expect([reply.status, reply.body.error.code]).toEqual([status, code]);
    expect([await count("evaluations"), await count("rubrics")]).toEqual(before);
  });

  it("says exactly what to set when there is no model", async () => {
    const request = { rubric: "builtin:groundedness", subject };
    const { body } = await api("POST", "/v1/evaluations", request, {
      env: { OPENAI_BASE_URL: "" },
    });
    expect(body.error.message).toMatch(/OPENAI_BASE_URL, OPENAI_API_KEY and ASSAY_MODEL/);
  });

  it.each([
    "UPDATE evaluations SET score = 1 WHERE id = ?",
    "UPDATE evaluations SET results = '{}' WHERE id = ?",
    "UPDATE evaluations SET notes = '{}' WHERE id = ?",
    "UPDATE evaluations SET status = 'Draft' WHERE id = ?",
    "DELETE FROM evaluations WHERE id = ?",
  ])("is frozen in the database: %s", async (statement) => {
    const { body } = await judged([good]);
    await expect(env.DB.prepare(statement).bind(body.id).run()).rejects.toThrow(
      /finished evaluation/,
    );
  });

  it("can be withdrawn, and keeps its score for audit", async () => {
    const { body } = await judged([good]);
    const withdrawn = await ok("POST", `/v1/evaluations/${body.id}/withdraw`);
    expect(withdrawn).toEqual({ ...body, status: "Withdrawn" });
  });
});

describe("fan-out", () => {
  it("makes every call at once, and keeps every sample", async () => {
    const settings = { mode: "PerCriterion", samples: 9 };
    const { body, model } = await judged([{ delayMs: 500 }], { settings });
    expect(body).toMatchObject({ status: "Submitted", usage: { calls: 18 } });
    expect(body.criteria[0]).toMatchObject({ spread: 0, samples: { length: 9 } });
    expect(body.criteria[0].samples[8]).toMatchObject({ model: model.name, rationale: /./ });
    expect(await ok("GET", `/v1/evaluations/${body.id}`)).toEqual(body);
    const page = await ok("GET", `/v1/evaluations/${body.id}/calls?limit=10&cursor=10`);
    expect(page).toMatchObject({ items: { length: 8 }, nextCursor: null });
  });

  it("reports a time-out and a dropped connection as the model's outage", async () => {
    for (const [reply, cause, timeoutMs] of [
      [{ hang: true }, /no answer within/, 300],
      [{ reset: true }, /connection failed/],
    ]) {
      const { body } = await judged([reply], { settings: { samples: 2, timeoutMs } });
      expect(body.error).toMatchObject({
        code: "model_unavailable",
        message: expect.stringMatching(cause),
      });
    }
  });

  it("judges a subject too large for a coordinator's row, storing it once", async () => {
    const large = { output: "é".repeat(1_200_000) };
    const { body } = await judged([{}], { subject: large, settings: { samples: 3 } });
    expect(body.status).toBe("Submitted");
    const row = env.DB.prepare("SELECT calls_length FROM evaluations WHERE id = ?").bind(body.id);
    expect(await row.first("calls_length")).toBeLessThan(2_500_000);
  });

  it("answers 202 under respond-async, and finishes unasked", async () => {
    const headers = { Prefer: "respond-async" };
    const reply = await judged([{ ...good, delayMs: 200 }], {}, { headers });
    expect(reply.status).toBe(202);
    expect(reply.body).toMatchObject({ status: "Pending", score: null, criteria: [] });
    await eventually(reply.headers.get("Location"), { status: "Submitted", score: 0.75 });
  });
});

describe("an idempotency key", () => {
  const keyed = (extra = {}) => ({ headers: { "Idempotency-Key": crypto.randomUUID(), ...extra } });

  it("gives concurrent and later repeats the first result, for one call", async () => {
    const model = await scripted({ ...good, delayMs: 200 });
    const request = { rubric: modelRubric(), subject, settings: { model: model.name } };
    const options = keyed();
    const send = () => ok("POST", "/v1/evaluations", request, options);
    const replies = [...(await Promise.all([send(), send(), send(), send()])), await send()];
    for (const reply of replies) expect(reply).toEqual(replies[0]);
    expect(await model.requests()).toHaveLength(1);
  });

  it("is refused with another body, while running and after", async () => {
    const options = keyed({ Prefer: "respond-async" });
    const { request, body } = await judged([{ ...good, delayMs: 300 }], {}, options);
    const other = () => api("POST", "/v1/evaluations", { ...request, contextId: "x" }, options);
    expect((await other()).status).toBe(409);
    await eventually(`/v1/evaluations/${body.id}`, { status: "Submitted" });
    expect((await other()).body.error.code).toBe("idempotency_key_reused");
  });

  it("still gives the first result once the rubric is retired", async () => {
    const { key } = await publish(ruleRubric());
    const options = keyed();
    const first = await ok("POST", "/v1/evaluations", { rubric: key, subject }, options);
    await ok("POST", `/v1/rubrics/${key}/retire`);
    expect(await ok("POST", "/v1/evaluations", { subject, rubric: key }, options)).toEqual(first);
  });
});

describe("reuse", () => {
  it("gives an earlier verdict only when asked, and when everything matches", async () => {
    const { request, body: first, model } = await judged([good]);
    const again = (change = {}, settings = {}) =>
      ok("POST", "/v1/evaluations", {
        ...request,
        ...change,
        settings: { ...request.settings, reuse: true, ...settings },
      });
    const reused = await again();
    expect(reused).toMatchObject({ reused: true, reusedFrom: first.id, usage: { calls: 0 } });
    expect(reused.criteria).toEqual(first.criteria);
    expect(await model.requests()).toHaveLength(1);

    const others = [
      await again({}, { reuse: false }),
      await again({ subject: { output: "At nine" } }),
      await again({ rubric: { ...request.rubric, instructions: "Be strict." } }),
      await again({ passThreshold: 0.9 }),
      await again({}, { judge: "assistant" }),
      await again({}, { samples: 2 }),
      await again({}, { model: (await scripted(good)).name }),
    ];
    expect(others.map((other) => other.reused)).not.toContain(true);
  });

  it("never gives back a failure", async () => {
    const { request, model } = await judged([{ status: 401 }], { settings: { reuse: true } });
    await model.script(good);
    expect(await ok("POST", "/v1/evaluations", request)).toMatchObject({
      reused: false,
      score: 0.75,
    });
  });
});
