import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { answers, freshRubric, judgeMany, ruleRubric } from "../support/reviewing.ts";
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

  it("is a stored test's for every key that may run it, and never comes to mean other content", async () => {
    const rubric = await freshRubric();
    await ok("POST", "/v1/tests", { name: "kept", rubric, input: "Hi", output: "Hello" });
    const [app, reviewer] = [await holderOf(["evaluate"]), await holderOf(["review"])];
    const path = "/v1/subjects/stored-test/kept";
    const named = { rubric, subjectType: "stored-test", subjectId: "kept" };
    expect(await app.ok("GET", path)).toEqual(await ok("GET", path));
    expect(await reviewer.refusal("POST", "/v1/tasks", named)).toBe("subject_not_found");
    await ok("POST", "/v1/tasks", named);
    await reviewer.ok("POST", "/v1/reviews", { ...named, reviewer: "a", answers: answers(1) });

    await ok("DELETE", path);
    const subject = saying("planted");
    const items = [{ subjectId: "kept", subject }];
    expect([
      await app.refusal("POST", "/v1/evaluations", { ...named, subject }),
      await app.refusal("POST", "/v1/batches", { rubric, subjectType: "stored-test", items }),
      await reviewer.refusal("POST", "/v1/tasks", { ...named, subject }),
    ]).toEqual(Array(3).fill("subject_type_reserved"));
    await ok("POST", "/v1/evaluations", { ...named, subject });
    expect((await api("GET", path)).status).toBe(404);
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

  it("keeps assigned and begun tasks, and stays blind, when the key is replaced under a new name", async () => {
    const {
      rubric,
      paths: [path],
    } = await queued();
    const {
      paths: [begun],
    } = await queued();
    const scopes = ["review", "read"];
    const [old, other] = [await holderOf(scopes, { name: "eve" }), await holderOf(["review"])];
    await ok("POST", `${path}/assign`, { assignee: "Eve" });
    await old.ok("POST", `${begun}/save`, { answers: answers(1) });
    await ok("DELETE", `/v1/keys/${old.id}`);
    expect(await other.refusal("POST", `${path}/claim`, { reviewer: "eve" })).toBe("task_taken");
    const next = await holderOf(scopes, { name: "eve-2", replaces: old.id });
    const verdicts = await next.ok(
      "GET",
      `/v1/evaluations?rubric=${rubric}&evaluator=Deterministic`,
    );
    expect(verdicts.items).toMatchObject([{ withheld: true }]);
    expect((await next.ok("GET", "/v1/tasks?assignee=eve-2")).items).toHaveLength(1);
    expect((await next.ok("POST", `${begun}/claim`, {})).saved.answers).toEqual(answers(1));
    await next.ok("POST", `${path}/submit`, { answers: answers(1) });

    const {
      paths: [later],
    } = await queued();
    const newcomer = await holderOf(scopes, { name: "eve" });
    await ok("POST", `${later}/assign`, { assignee: "eve" });
    expect(await next.refusal("POST", `${later}/claim`, {})).toBe("task_taken");
    await newcomer.ok("POST", `${later}/claim`, {});
  });

  it("cannot move or cancel a task that another key assigned to someone else", async () => {
    const [opener, fay, gus, other] = await Promise.all(
      ["opener", "fay", "gus", "other"].map((name) => holderOf(["review"], { name })),
    );
    const about = { rubric: await freshRubric(), subject: saying("assigned"), assignee: "fay" };
    const path = `/v1/tasks/${(await opener.ok("POST", "/v1/tasks", about)).id}`;
    const assign = (who, assignee) => who.refusal("POST", `${path}/assign`, { assignee });
    for (const assignee of ["fay", "has no key"]) {
      await ok("POST", `${path}/assign`, { assignee });
      expect([
        await assign(other, "other"),
        await assign(other, null),
        await other.refusal("DELETE", path),
      ]).toEqual(Array(3).fill("task_taken"));
    }
    expect(await assign(opener, "fay")).toBeUndefined();
    expect(await assign(fay, "gus")).toBeUndefined();
    expect(await assign(fay, "gus")).toBeUndefined();
    await gus.ok("DELETE", path);
  });

  it("is shown other keys' answers after submitting, and their particulars only with read", async () => {
    const about = { rubric: await freshRubric(), subject: saying("particular") };
    await ok("POST", "/v1/evaluations", {
      ...about,
      subjectType: "private-type",
      subjectId: "private-id",
      contextId: "private-context",
      metadata: { email: "private@example.com" },
    });
    const { id } = await ok("POST", "/v1/tasks", about);
    const ann = await holderOf(["review"]);
    const done = await ann.ok("POST", `/v1/tasks/${id}/submit`, as("ann"));
    expect(done.others).toMatchObject([
      { score: 1, criteria: answers(1), evaluator: { name: "Deterministic" } },
    ]);
    expect(JSON.stringify([done, await ann.ok("GET", `/v1/tasks/${id}`)])).not.toContain("private");
    expect((await ok("GET", `/v1/tasks/${id}`)).others[0].metadata).toEqual({
      email: "private@example.com",
    });
  });

  it("is told from a namesake by the key's name, or failing that its id", async () => {
    const {
      rubric,
      subjectId,
      paths: [path],
    } = await queued();
    const [hal, twin, ida] = await Promise.all(
      ["hal", "hal", "ida"].map((name) => holderOf(["review"], { name })),
    );
    await ok("POST", "/v1/reviews", { rubric, subjectId, ...as("alone") });
    for (const who of [hal, twin])
      await who.ok("POST", "/v1/reviews", { rubric, subjectId, ...as("root") });
    const { review, others } = await ida.ok("POST", `${path}/submit`, as("Root"));
    const [{ reviews }] = (await ok("GET", `/v1/rubrics/${rubric}/labels`)).items;
    const { raters } = await ok("GET", `/v1/consensus?rubric=${rubric}&subjectId=${subjectId}`);
    const names = [
      "alone",
      "Root (ida)",
      ...[hal, twin].map(({ id }) => `root (hal ${id.slice(-6)})`),
    ];
    for (const shown of [[review, ...others], reviews, raters]) {
      expect(shown.map(({ shownAs }) => shownAs)).toEqual(expect.arrayContaining(names));
    }
  });

  it("gets no verdict from a copy of the rubric, nor from a figure of few records", async () => {
    const rubric = await freshRubric();
    const subject = saying("blind");
    await judgeMany(rubric, 6, () => ({ right: true, kind: false }), {
      metadata: { ticket: "many" },
    });
    await ok("POST", "/v1/evaluations", { rubric, subject, metadata: { ticket: "one" } });
    await ok("POST", "/v1/evaluations", {
      rubric,
      subject: saying("free"),
      metadata: { ticket: "free" },
    });
    const jo = await holderOf(["review", "read", "evaluate"], { name: "jo" });
    const { id } = await ok("POST", "/v1/tasks", { rubric, subject, assignee: "jo" });
    for (const copy of [ruleRubric(rubric), await freshRubric()]) {
      const request = { rubric: copy, subject, subjectId: "another name" };
      expect(await jo.ok("POST", "/v1/evaluations", request)).toMatchObject({
        withheld: true,
        score: null,
      });
    }
    const get = (rest) => jo.ok("GET", `/v1/rubrics/${rubric}/${rest}`);
    const blank = { count: 1, meanScore: null, passRate: null, withheld: true };
    expect(await get("stats?metadata.ticket=one")).toMatchObject({
      ...blank,
      criteria: [{ meanScore: null }, { meanScore: null }],
    });
    expect(await get("stats?metadata.ticket=free")).toMatchObject({ meanScore: 1 });
    expect(await get("stats?groupBy=metadata.ticket")).toMatchObject({
      meanScore: 0.8125,
      groups: [{ meanScore: 0.75 }, blank, blank],
    });
    expect(await get("drift?key=ticket&previous=many&current=one")).toMatchObject({
      previous: { meanScore: 0.75 },
      current: blank,
      score: { current: { value: null } },
      examples: [],
    });
    expect(await get("diagnostics?metadata.ticket=one")).toMatchObject({ n: 0 });
    await jo.ok("POST", `/v1/tasks/${id}/skip`, {});
    expect(await get("stats?metadata.ticket=one")).toMatchObject({ meanScore: 1 });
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
