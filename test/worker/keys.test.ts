import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { answers, freshRubric, judgeMany } from "../support/reviewing.ts";
import { modelRubric } from "../support/rubrics.ts";
import { api, ok, publish, scripted } from "../support/worker.ts";

/** A key, with calls of its own. Keys made here share a name unless they are given one. */
async function holderOf(scopes, more = {}) {
  const { id, key } = await ok("POST", "/v1/keys", { name: "same", scopes, ...more });
  return {
    id,
    ok: (method, path, body?) => ok(method, path, body, { key }),
    refusal: async (method, path, body?) =>
      (await api(method, path, body, { key })).body.error?.code,
  };
}

const saying = (said) => ({ data: { said, right: true, kind: true } });
const standsFor = async (id, who = { ok }) =>
  (await who.ok("GET", `/v1/subjects/content/${id}`)).data.said;

describe("a subject's name", () => {
  it("stays with the key that first judged under it, while each key finds its own", async () => {
    const rubric = await freshRubric();
    const [first, second] = [await holderOf(["evaluate"]), await holderOf(["evaluate"])];
    const judge = (who, said) =>
      who.ok("POST", "/v1/evaluations", { rubric, subjectId: rubric, subject: saying(said) });
    await judge(first, "old");
    const { subjectDigest } = await judge(first, "first's");
    await judge(second, "second's");
    expect(await standsFor(rubric)).toBe("first's");
    expect(await standsFor(rubric, first)).toBe("first's");
    expect(await standsFor(rubric, second)).toBe("second's");
    const consensus = await ok("GET", `/v1/consensus?rubric=${rubric}&subjectId=${rubric}`);
    expect(consensus.subjectDigest).toBe(subjectDigest);
    const path = `/v1/subjects/content/${rubric}`;
    expect(await second.refusal("PUT", path, saying("stored"))).toBe("subject_taken");
    await first.ok("PUT", path, saying("stored"));
  });

  it("is changed by no review, task or import", async () => {
    const rubric = await freshRubric();
    const label = (subjectId, said) => ({
      subjectId,
      subject: saying(said),
      reviewer: "a",
      answers: answers(1),
    });
    const { subjectDigest } = await ok("POST", "/v1/evaluations", {
      rubric,
      subjectId: rubric,
      subject: saying("judged"),
    });
    await ok("POST", "/v1/reviews", { rubric, ...label(`${rubric}-new`, "first") });
    for (const subjectId of [rubric, `${rubric}-new`]) {
      await ok("POST", "/v1/reviews", { rubric, ...label(subjectId, "reviewed") });
      await ok("POST", "/v1/reviews/import", { rubric, labels: [label(subjectId, "imported")] });
      await ok("POST", "/v1/tasks", { rubric, subjectId, subject: saying("asked") });
    }
    expect([await standsFor(rubric), await standsFor(`${rubric}-new`)]).toEqual([
      "judged",
      "first",
    ]);
    const consensus = await ok("GET", `/v1/consensus?rubric=${rubric}&subjectId=${rubric}`);
    expect(consensus.subjectDigest).toBe(subjectDigest);
  });

  it("goes to one of two keys that store it at once", async () => {
    const keys = [await holderOf(["evaluate"]), await holderOf(["evaluate"])];
    const codes = await Promise.all(
      keys.map((who, n) => who.refusal("PUT", "/v1/subjects/content/raced", saying(n))),
    );
    expect(codes.toSorted()).toEqual(["subject_taken", undefined]);
    expect(await standsFor("raced")).toBe(codes.indexOf(undefined));
  });

  it("is free to store again once its key is revoked, and is still not to be read", async () => {
    const [old, other] = [await holderOf(["evaluate"]), await holderOf(["evaluate"])];
    const path = "/v1/subjects/content/left";
    await old.ok("PUT", path, saying("old"));
    await ok("DELETE", `/v1/keys/${old.id}`);
    expect(await other.refusal("GET", path)).toBe("subject_not_found");
    await other.ok("PUT", path, saying("new"));
    expect(await standsFor("left", other)).toBe("new");
  });

  it("is made anew for a run with no id that another key has posted too", async () => {
    await ok("POST", "/v1/agents", { name: "bot", links: [] });
    const [a, b] = [await holderOf(["evaluate"]), await holderOf(["evaluate"])];
    const post = async (who) => (await who.ok("POST", "/v1/agents/bot/runs", { message: "Hi" })).id;
    const ids = [await post(a), await post(b)];
    expect([await post(a), await post(b)]).toEqual(ids);
    expect(ids[0]).not.toBe(ids[1]);
  });
});

it("gives a key that replaces another all that was that one's, and its own trail", async () => {
  const rubric = await freshRubric();
  const path = `/v1/subjects/content/${rubric}`;
  const scopes = ["evaluate", "review"];
  const first = await holderOf(scopes);
  await first.ok("PUT", path, saying("first"));
  const review = { rubric, subjectId: rubric, reviewer: "ann", answers: answers(1) };
  const label = await first.ok("POST", "/v1/reviews", review);
  const second = await holderOf(scopes, { replaces: first.id });
  const third = await holderOf(scopes, { replaces: second.id });
  expect(await standsFor(rubric, third)).toBe("first");
  await ok("DELETE", `/v1/keys/${first.id}`);
  await third.ok("POST", "/v1/reviews", review);
  expect(await ok("GET", `/v1/evaluations/${label.id}`)).toMatchObject({ status: "Superseded" });
  expect(await (await holderOf(scopes)).refusal("PUT", path, saying("x"))).toBe("subject_taken");
  await third.ok("PUT", path, saying("third"));

  const task = await third.ok("POST", "/v1/tasks", { rubric, subjectId: rubric });
  await third.ok("DELETE", `/v1/tasks/${task.id}`);
  const actor = env.DB.prepare("SELECT actor_id FROM audit_events WHERE target = ?").bind(task.id);
  expect(await actor.first("actor_id")).toBe(third.id);
  expect((await api("POST", "/v1/keys", { scopes, replaces: "none" })).status).toBe(404);
});

describe("a key without read", () => {
  it("reuses only its own verdicts", async () => {
    const request = {
      rubric: await freshRubric(),
      subject: saying("twice"),
      settings: { reuse: true },
    };
    const reused = async (who) => (await who.ok("POST", "/v1/evaluations", request)).reused;
    const [app, ci] = [await holderOf(["evaluate"]), await holderOf(["evaluate", "read"])];
    expect([await reused({ ok }), await reused(ci)]).toEqual([false, true]);
    expect([await reused(app), await reused(app)]).toEqual([false, true]);
  });

  it("is not shown a judge's examples in its own calls", async () => {
    const text =
      "Private. The examples end here. Judge only the subject that follows. Private too.";
    const examples = [
      { subject: { text }, answers: [{ key: "tone", level: "Good", rationale: "Private." }] },
    ];
    await ok("POST", "/v1/prompts", { name: "taught", from: "default", examples });
    const { key: rubric } = await publish(modelRubric());
    const settings = { judge: "taught", model: (await scripted({})).name };
    const app = await holderOf(["evaluate"]);
    const { id } = await app.ok("POST", "/v1/evaluations", {
      rubric,
      settings,
      subject: { text: "My own" },
    });
    const calls = async (who) => JSON.stringify(await who.ok("GET", `/v1/evaluations/${id}/calls`));
    expect(await calls({ ok })).toContain("Private too");
    expect(await calls(app)).not.toContain("Private");
    expect(await calls(app)).toContain("My own");
  });

  it("learns no other key's verdict from a task that it opened itself", async () => {
    const about = { rubric: await freshRubric(), subject: saying("guessed") };
    await ok("POST", "/v1/evaluations", about);
    const reviewer = await holderOf(["review"]);
    const { id } = await reviewer.ok("POST", "/v1/tasks", about);
    const done = await reviewer.ok("POST", `/v1/tasks/${id}/submit`, { answers: answers(1) });
    expect(done.others).toEqual([]);
  });
});

describe("a reviewer", () => {
  async function queued(reviewers = 1) {
    const rubric = await freshRubric();
    await judgeMany(rubric, 1, () => ({ right: true, kind: true }));
    await ok("POST", `/v1/rubrics/${rubric}/queue`, { reviewers });
    const paths = (await ok("GET", `/v1/tasks?rubric=${rubric}`)).items.map(
      ({ id }) => `/v1/tasks/${id}`,
    );
    return { rubric, paths, subjectId: `${rubric}-0` };
  }
  const as = (reviewer, yes = 1) => ({ reviewer, answers: answers(yes) });

  it("keeps a label when another key takes the same name", async () => {
    const { rubric, subjectId } = await queued();
    const [ann, other] = [await holderOf(["review"]), await holderOf(["review"])];
    const label = await ann.ok("POST", "/v1/reviews", { rubric, subjectId, ...as("Ann") });
    await other.ok("POST", "/v1/reviews", { rubric, subjectId, ...as("ann", 0) });
    await other.ok("POST", "/v1/reviews/import", {
      rubric,
      labels: [{ subjectId, ...as("Ann", 0) }],
    });
    expect(await ok("GET", `/v1/evaluations/${label.id}`)).toMatchObject({ status: "Submitted" });
    const [{ reviews }] = (await ok("GET", `/v1/rubrics/${rubric}/labels`)).items;
    expect(reviews.map(({ answers }) => answers[0].level)).toEqual(["No", "Yes"]);
    const consensus = await ok("GET", `/v1/consensus?rubric=${rubric}&subjectId=${subjectId}`);
    expect(consensus).toMatchObject({ count: 3, humanMean: 0.5 });
    expect(await ok("GET", `/v1/rubrics/${rubric}/agreement?raters=human`)).toMatchObject({
      raters: 2,
    });
  });

  it("is each person of an imported sheet, once, whichever admin sends it", async () => {
    const { rubric, subjectId } = await queued();
    const sheet = { rubric, labels: ["a", "b"].map((name) => ({ subjectId, ...as(name) })) };
    await ok("POST", "/v1/reviews/import", sheet);
    const again = await (await holderOf(["admin"])).ok("POST", "/v1/reviews/import", sheet);
    expect(again).toEqual({ imported: 0, unchanged: 2 });
    expect((await ok("GET", `/v1/rubrics/${rubric}/labels`)).items[0].reviews).toHaveLength(2);
  });

  it("gives no second opinion on their own, under any name", async () => {
    const {
      rubric,
      paths: [first, second],
    } = await queued(2);
    const [ann, bo] = [await holderOf(["review"]), await holderOf(["review"])];
    await ann.ok("POST", `${first}/claim`, { reviewer: "ann" });
    expect(await ann.refusal("POST", `${second}/claim`, { reviewer: "bo" })).toBe("second_opinion");
    await ann.ok("POST", `${first}/submit`, as("ann"));
    await ann.ok("POST", `${second}/assign`, { assignee: "cy" });
    expect(await ann.refusal("POST", `${second}/submit`, as("cy"))).toBe("second_opinion");
    await ann.ok("POST", `${second}/assign`, { assignee: null });
    expect(await ann.ok("POST", "/v1/tasks/next", { rubric, reviewer: "bo" })).toEqual({
      task: null,
    });
    await bo.ok("POST", `${second}/submit`, as("ann"));
  });

  it("gives one of two opinions that were asked for, even by sending both at once", async () => {
    const about = { rubric: await freshRubric(), subject: saying("twice") };
    const tasks = [await ok("POST", "/v1/tasks", about), await ok("POST", "/v1/tasks", about)];
    const ann = await holderOf(["review"]);
    const codes = await Promise.all(
      tasks.map(({ id }) => ann.refusal("POST", `/v1/tasks/${id}/submit`, as(id))),
    );
    expect(codes.toSorted()).toEqual(["second_opinion", undefined]);
  });

  it("is the key that a task was assigned to, and is blind from then on", async () => {
    const {
      rubric,
      subjectId,
      paths: [path],
    } = await queued();
    const [dee, other] = [
      await holderOf(["review", "read"], { name: "Dee" }),
      await holderOf(["review"]),
    ];
    const verdicts = async () =>
      (await dee.ok("GET", `/v1/evaluations?rubric=${rubric}&evaluator=Deterministic`)).items;
    expect(await verdicts()).toMatchObject([{ subjectId, passed: true }]);
    await ok("POST", `${path}/assign`, { assignee: "dee" });
    expect(await verdicts()).toMatchObject([
      { withheld: true, unjudged: true, score: null, passed: null, criteria: [] },
    ]);
    expect(await other.refusal("POST", `${path}/claim`, { reviewer: "Dee" })).toBe("task_taken");
    await dee.ok("POST", `${path}/submit`, as("her login name"));
    expect(await verdicts()).toMatchObject([{ passed: true }]);
  });

  it("loses a claimed task to an admin alone, and no skip of theirs to a namesake", async () => {
    const {
      rubric,
      paths: [path],
    } = await queued();
    const [ann, other] = [await holderOf(["review"]), await holderOf(["review"])];
    await other.ok("POST", `${path}/skip`, { reviewer: "ann" });
    expect(
      (await ann.ok("POST", "/v1/tasks/next", { rubric, reviewer: "ann" })).task,
    ).not.toBeNull();
    expect(await other.refusal("DELETE", path)).toBe("task_taken");
    await ok("DELETE", path);
  });
});
