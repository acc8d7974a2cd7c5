import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { answers, freshRubric, judgeMany, review, ruleRubric } from "../support/reviewing.ts";
import { YES_NO } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { api, eventually, keyWith, ok, publish, scripted } from "../support/worker.ts";

const good = () => ({ right: true, kind: true });
const humans = async (rubric) =>
  (await ok("GET", `/v1/evaluations?rubric=${rubric}&evaluator=Human`)).items;
const tasksOf = async (rubric, more = "") =>
  (await ok("GET", `/v1/tasks?rubric=${rubric}&limit=200${more}`)).items;
const next = async (rubric, reviewer) =>
  (await ok("POST", "/v1/tasks/next", { rubric, reviewer })).task;
const fill = (rubric, lanes) => ok("POST", `/v1/rubrics/${rubric}/queue`, lanes);

async function opened(more = {}) {
  const rubric = await freshRubric();
  await judgeMany(rubric, 1, good);
  const task = await ok("POST", "/v1/tasks", { rubric, subjectId: `${rubric}-0`, ...more });
  return { rubric, task, path: `/v1/tasks/${task.id}` };
}

describe("a task", () => {
  it("starts as a Draft that scores nothing, and ends as that evaluation Submitted", async () => {
    const { rubric, task, path } = await opened();
    expect(task).toMatchObject({ name: `Score Rubric ${rubric}`, status: "Open" });
    expect(await humans(rubric)).toMatchObject([{ status: "Draft", score: null }]);

    const done = await ok("POST", `${path}/submit`, { reviewer: "a", answers: answers(1, 0) });
    expect(done).toMatchObject({ status: "Done", reviewer: "a" });
    expect(await humans(rubric)).toMatchObject([
      { id: task.evaluationId, status: "Submitted", score: 0.75, rater: "a" },
    ]);
  });

  it("hides the judge's and peers' answers until this key has submitted", async () => {
    const { rubric, path } = await opened();
    await review(rubric, 0, "peer", answers(0));
    const [key, other] = [await keyWith("review"), await keyWith("review")];
    const before = await ok("GET", path, undefined, { key });
    expect(before).toMatchObject({ review: null, others: null, subject: { data: { n: 0 } } });
    expect(before.rubricBody.criteria).toHaveLength(2);
    expect((await api("GET", "/v1/evaluations", undefined, { key })).status).toBe(403);

    const after = await ok("POST", `${path}/submit`, { answers: answers(1) }, { key });
    expect(after.others.map(({ rater }) => rater)).toEqual(["peer", "Deterministic"]);
    expect(await ok("GET", path, undefined, { key: other })).toMatchObject({ others: null });
  });

  it("keeps half-done answers for their author alone, until submission or erasure", async () => {
    const { task, path } = await opened();
    const half = [{ key: "right", level: "No", rationale: "So far." }];
    await ok("POST", `${path}/save`, { reviewer: "a", answers: half });
    expect((await ok("GET", `${path}?reviewer=A`)).saved.answers).toEqual(half);
    const key = await keyWith("review");
    expect((await ok("GET", `${path}?reviewer=a`, undefined, { key })).saved).toBeNull();

    await env.DB.prepare("UPDATE evaluations SET erased_at = 'now' WHERE id = ?")
      .bind(task.evaluationId)
      .run();
    const left = env.DB.prepare("SELECT 1 FROM task_answers WHERE task_id = ?").bind(task.id);
    expect(await left.first()).toBeNull();
  });

  it("is left as it was by a refused answer", async () => {
    const { rubric, path } = await opened();
    for (const bad of [[{ key: "right", level: "Maybe" }], [], [{ key: "nope", value: 1 }]]) {
      const refused = await api("POST", `${path}/submit`, { answers: bad });
      expect(refused.body.error.code).toBe("answer_refused");
    }
    expect(await ok("GET", path)).toMatchObject({ status: "Open" });
    expect(await humans(rubric)).toMatchObject([{ status: "Draft" }]);
  });

  it("stores one of two submissions made at once, and refuses the other", async () => {
    const { rubric, path } = await opened();
    const replies = await Promise.all(
      ["a", "b"].map((reviewer) =>
        api("POST", `${path}/submit`, { reviewer, answers: answers(1) }),
      ),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
    const winner = replies.find(({ status }) => status === 200).body.reviewer;
    expect(await humans(rubric)).toMatchObject([{ rater: winner }]);
  });

  it("respects an assignment and a claim, until the claim lapses", async () => {
    const { rubric, task, path } = await opened({ assignee: "a" });
    expect(await next(rubric, "b")).toBeNull();
    await ok("POST", `${path}/assign`, { assignee: null });
    await ok("POST", `${path}/claim`, { reviewer: "b" });
    const taken = await api("POST", `${path}/submit`, { reviewer: "a", answers: answers(1) });
    expect(taken.body.error.code).toBe("task_taken");
    expect(await tasksOf(rubric, "&status=Claimed")).toHaveLength(1);

    await env.DB.prepare("UPDATE tasks SET claimed_until = '2000' WHERE id = ?")
      .bind(task.id)
      .run();
    expect(await next(rubric, "a")).toMatchObject({ id: task.id, reviewer: "a" });
  });

  it("goes to others once skipped, and can be cancelled", async () => {
    const { rubric, task, path } = await opened();
    const skipped = await ok("POST", `${path}/skip`, { reviewer: "a", note: "Not my field" });
    expect(skipped).toMatchObject({ status: "Skipped", skips: [{ note: "Not my field" }] });
    expect(await next(rubric, "a")).toBeNull();
    expect(await next(rubric, "b")).toMatchObject({ id: task.id });
    await ok("DELETE", path);
    expect([await humans(rubric), await tasksOf(rubric)]).toEqual([[], []]);
  });
});

describe("a review", () => {
  it("finishes its task, unless it is about something else", async () => {
    const { rubric, task } = await opened();
    const body = { rubric, reviewer: "a", answers: answers(1), taskId: task.id };
    const wrong = await api("POST", "/v1/reviews", { ...body, subjectId: "other" });
    expect(wrong.body.error.code).toBe("task_mismatch");
    const right = await api("POST", "/v1/reviews", { ...body, subjectId: task.subjectId });
    expect(right).toMatchObject({ status: 201, body: { id: task.evaluationId } });
  });

  it("supersedes the same person's older one, unless that holds other answers", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 1, good);
    await review(rubric, 0, "b", answers(0));
    await review(rubric, 0, "a", answers(0));
    await review(rubric, 0, " Ａ\u00a0", answers(1));
    await review(rubric, 0, "a", [{ key: "kind", level: "No" }]);
    const statuses = (await humans(rubric)).map(({ status }) => status);
    expect(statuses).toEqual(["Submitted", "Submitted", "Superseded", "Submitted"]);
  });

  it("counts once for its person, in any letter case, by when it was given", async () => {
    const rubric = await freshRubric();
    // Content of its own, since earlier tests leave this key with open tasks on the usual one.
    await judgeMany(rubric, 2, () => ({ ...good(), rubric }));
    const task = await ok("POST", "/v1/tasks", { rubric, subjectId: `${rubric}-0` });
    await review(rubric, 0, "ann", answers(0));
    const partial = { reviewer: "ANN", answers: [{ key: "kind", level: "Yes" }] };
    await ok("POST", `/v1/tasks/${task.id}/submit`, partial);
    await review(rubric, 1, "Ann", answers(1));
    const consensus = (n) => ok("GET", `/v1/consensus?rubric=${rubric}&subjectId=${rubric}-${n}`);
    expect(await consensus(0)).toMatchObject({ count: 2, humanMean: 1 });
    expect(await ok("GET", `/v1/rubrics/${rubric}/agreement`)).toMatchObject({ n: 2, raters: 2 });

    await review(rubric, 1, "Deterministic", answers(0));
    expect(await consensus(1)).toMatchObject({ count: 3, aiMean: 1, humanMean: 0.5 });
  });

  it("needs evidence that is really in the subject", async () => {
    const criteria = [{ key: "right", name: "Right", scale: "yesNo", evidenceRequired: true }];
    const rubric = await freshRubric({ criteria, evaluator: undefined });
    const send = (...quotes) =>
      api("POST", "/v1/reviews", {
        ...{ rubric, reviewer: "a", subject: { output: "It ships on Monday." } },
        answers: [{ key: "right", level: "Yes", quotes }],
      });
    expect((await send("on Friday")).status).toBe(400);
    expect(await humans(rubric)).toEqual([]);
    const { body } = await send("on Friday", "on  Monday");
    expect(body.criteria[0].quotes).toEqual(["on  Monday"]);
    expect(body.warnings).toMatchObject([{ code: "quote_dropped" }]);
  });
});

describe("the queue", () => {
  it("draws the same subjects for a seed, never twice, and no experiments", async () => {
    const drawn = async (seed) => {
      const rubric = await freshRubric();
      await judgeMany(rubric, 12, good);
      await judgeMany(rubric, 3, () => ({ right: false }), { purpose: "Experiment" });
      await fill(rubric, { random: 4, seed });
      return { rubric, digests: (await tasksOf(rubric)).map((task) => task.subjectDigest) };
    };
    const [first, again, other] = [await drawn("x"), await drawn("x"), await drawn("z")];
    expect(again.digests).toEqual(first.digests);
    expect(other.digests).not.toEqual(first.digests);
    const rest = await fill(first.rubric, { random: 50 });
    expect(rest).toMatchObject({ added: { random: 8 }, waiting: { random: 12 } });
  });

  it("says why the judge was unsure, and not what it answered", async () => {
    const criteria = [{ key: "right", name: "Right", scale: "yesNo" }];
    const rubric = await freshRubric({ criteria, evaluator: undefined });
    const said = (entry) => verdict({ right: { answer: "Yes", ...entry } });
    const judge = async (subjectId, replies, more = {}) => {
      const { name: model } = await scripted(...replies);
      const settings = { model, samples: replies.length };
      const subject = { output: subjectId };
      await ok("POST", "/v1/evaluations", { rubric, subjectId, subject, settings, ...more });
    };
    await judge("sure", [said({ confidence: 0.9 })]);
    await judge("low_confidence", [said({ confidence: 0.3 })]);
    await judge("has_warnings", [said({ quotes: ["invented"] })]);
    await judge("judges_split", [said(), said(), said({ answer: "No" })]);
    await judge("near_threshold", [said()], { passThreshold: 0.95 });
    await fill(rubric, { random: 0 });
    const tasks = await tasksOf(rubric, "&lane=uncertain");
    expect(tasks).toHaveLength(4);
    for (const { subjectId, reasons } of tasks) {
      expect(reasons).toEqual([{ code: subjectId, message: expect.not.stringMatching(/Yes|\d/) }]);
    }
  });

  it("leaves an id standing for its newest content, whatever it draws", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 1, good);
    for (const right of [1, 2, 3, 4, "newest"]) await judgeMany(rubric, 1, () => ({ right }));
    await fill(rubric, {});
    expect((await ok("GET", `/v1/subjects/content/${rubric}-0`)).data.right).toBe("newest");
  });

  it("opens each task once when it is filled several times at once", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 3, good);
    const fills = await Promise.all([1, 2, 3].map(() => fill(rubric, { reviewers: 2 })));
    expect(fills.map(({ added }) => added.random).sort()).toEqual([0, 0, 6]);
    expect([(await tasksOf(rubric)).length, (await humans(rubric)).length]).toEqual([6, 6]);
  });

  it("gives a second opinion to a second person", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 1, good);
    await fill(rubric, { reviewers: 2 });
    const first = await next(rubric, "a");
    await ok("POST", `/v1/tasks/${first.id}/submit`, { reviewer: "a", answers: answers(1) });
    expect(await next(rubric, "a")).toBeNull();
    expect(await next(rubric, "b")).toMatchObject({ subjectDigest: first.subjectDigest });
  });

  it("takes back a criterion whose scale changed, and no other edit", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 1, good);
    await review(rubric, 0, "a", answers(1));
    const reweighted = ruleRubric(rubric);
    reweighted.criteria[0].weight = 1;
    await publish(reweighted);
    expect(await tasksOf(rubric)).toEqual([]);

    const tone = { ...YES_NO, levels: [...YES_NO.levels, { label: "Partly", value: 0.5 }] };
    await publish(ruleRubric(rubric, { scales: { yesNo: YES_NO, tone } }));
    await eventually(`/v1/rubrics/${rubric}/queue`, { waiting: { requested: 1 } });
    expect(await next(rubric, "a")).toMatchObject({
      rubric: { version: "3.0.0" },
      reasons: [{ code: "scale_changed", keys: ["kind"] }],
      saved: { answers: [{ key: "right", level: "Yes" }] },
    });
    expect((await fill(rubric, {})).added).toEqual({ random: 0, uncertain: 0, requested: 0 });
  });
});

describe("importing labels", () => {
  it("stores all or none, adds nothing twice, and does not undo a later correction", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 1, good);
    const label = (n, yes) => ({
      subjectId: `${rubric}-${n}`,
      reviewer: "a",
      answers: answers(yes),
    });
    const send = (...labels) => api("POST", "/v1/reviews/import", { rubric, labels });
    const refused = await send(label(0, 1), label(9, 1));
    expect(refused.body.error.problems).toMatchObject([{ path: "labels[1]" }]);
    expect(await humans(rubric)).toEqual([]);

    expect((await send(label(0, 1))).body).toEqual({ imported: 1, unchanged: 0 });
    await review(rubric, 0, "a", answers(0));
    expect((await send(label(0, 1))).body).toEqual({ imported: 0, unchanged: 1 });
    expect((await send(label(0, 0))).body).toEqual({ imported: 1, unchanged: 0 });
  });
});
