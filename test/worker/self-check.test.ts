import { expect, it } from "vitest";
import { DOWN } from "../support/models.ts";
import { verdict } from "../support/scripted-control.ts";
import { api, keyWith, ok, publish, scripted } from "../support/worker.ts";

const subject = { input: "When do you open?", output: "At nine." };
const GOOD = verdict({ facts: 4, tone: 4, flair: 0 });
const POOR = verdict({ facts: { answer: 1, rationale: "We open at <ten>." }, tone: 4, flair: 0 });

async function linkTo(replies, { rubric = {}, ...link } = {}) {
  const model = await scripted(...replies);
  const { key } = await publish({
    name: model.name,
    passThreshold: 0.7,
    scales: { points: { type: "numeric", min: 0, max: 4 } },
    criteria: [
      { key: "facts", name: "Gets the facts right", scale: "points" },
      { key: "tone", name: "Is polite", scale: "points" },
      { key: "flair", name: "Has flair", scale: "points", advisory: true },
    ],
    ...rubric,
  });
  const settings = { model: model.name, ...link.settings };
  return { model, link: { purpose: "SelfCheck", rubric: key, ...link, settings } };
}

async function agentWith(...linked) {
  const name = crypto.randomUUID();
  await ok("POST", "/v1/agents", { name, links: linked.map(({ link }) => link) });
  return (body?, options?) =>
    api("POST", `/v1/agents/${name}/self-check`, { subject, ...body }, options);
}

it("asks for retries with the failed criteria's rationales, then fails", async () => {
  const check = await agentWith(await linkTo([POOR], { maxRetries: 1 }));
  const { status, body } = await check();
  expect([status, body.decision, body.retriesLeft]).toEqual([201, "Retry", 1]);
  expect(body.failedCriteria).toMatchObject([{ key: "facts", score: 0.25 }]);
  expect(body.feedback).toContain("- Gets the facts right: We open at <ten>.\nWrite the whole");
  const last = (await check({ attempt: 2 })).body;
  expect(last).toMatchObject({ decision: "Fail", retriesLeft: 0 });
  expect(last.feedback).toMatch(/<ten>\.$/);
});

it("accepts a pass, by the link's own threshold, for a key that may evaluate", async () => {
  const check = await agentWith(await linkTo([POOR], { passThreshold: 0.5 }));
  const accepted = await check({}, { key: await keyWith("evaluate") });
  expect(accepted.body).toMatchObject({ decision: "Accept", feedback: null, error: null });
  expect((await check({}, { key: await keyWith("read") })).status).toBe(403);
});

it.each([
  ["model_unavailable", DOWN, "Failed"],
  ["criteria_unanswered", verdict({ facts: 4, flair: 0 }), "Submitted"],
])("neither accepts nor fails after %s, and records it", async (code, reply, status) => {
  const check = await agentWith(await linkTo([reply], { settings: { onBadAnswer: "lenient" } }));
  const { body } = await check({ attempt: 9 });
  expect(body).toMatchObject({ decision: "CouldNotCheck", feedback: null, error: { code } });
  const stored = await ok("GET", `/v1/evaluations/${body.evaluations[0].id}`);
  expect(stored).toMatchObject({ status, purpose: "SelfCheck" });
});

it.each([
  [GOOD, GOOD, "Accept"],
  [GOOD, POOR, "Retry"],
  [GOOD, DOWN, "CouldNotCheck"],
  [DOWN, POOR, "Retry"],
])("needs every link to pass (%#)", async (first, second, decision) => {
  const check = await agentWith(await linkTo([first]), await linkTo([second]));
  expect((await check()).body).toMatchObject({ decision, evaluations: { length: 2 } });
});

it("stays out of statistics and consensus", async () => {
  const linked = await linkTo([POOR, GOOD]);
  const { rubric, settings } = linked.link;
  const check = await agentWith(linked);
  await check({ subjectId: "run-1" });
  const consensus = `/v1/consensus?rubric=${rubric}&subjectId=run-1`;
  expect(await ok("GET", consensus)).toMatchObject({ count: 0, score: null });
  await ok("POST", "/v1/evaluations", { rubric, subject, subjectId: "run-1", settings });
  expect(await ok("GET", consensus)).toMatchObject({ count: 1, score: 1 });
  expect(await ok("GET", `/v1/rubrics/${rubric}/stats`)).toMatchObject({ count: 1, meanScore: 1 });
});

it("judges once for one Idempotency-Key", async () => {
  const linked = [await linkTo([POOR]), await linkTo([GOOD])];
  const check = await agentWith(...linked);
  const once = { headers: { "Idempotency-Key": "draft-1" } };
  const [first, second] = await Promise.all([check({}, once), check({}, once)]);
  expect(first.body.decision).toBe("Retry");
  expect(second.body).toEqual(first.body);
  for (const { model } of linked) expect(await model.requests()).toHaveLength(1);
  expect((await check({ attempt: 2 }, once)).status).toBe(409);
});

it("refuses, before any call, an agent with no link or a rubric that nothing could fail", async () => {
  const unlinked = await agentWith(await linkTo([GOOD], { purpose: "Evaluation" }));
  expect((await unlinked()).body.error.code).toBe("self_check_not_linked");
  const sound = await linkTo([GOOD]);
  const check = await agentWith(
    sound,
    await linkTo([GOOD], { rubric: { passThreshold: undefined } }),
  );
  expect((await check()).body.error.code).toBe("threshold_missing");
  expect(await sound.model.requests()).toEqual([]);
});
