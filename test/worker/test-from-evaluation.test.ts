import { describe, expect, it } from "vitest";
import { insertCopiedTest } from "../../src/store/history/add-test.ts";
import { finished } from "../support/archive.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { placesHolding } from "../support/storage.ts";
import { api, context, eventually, keyWith, ok, publish } from "../support/worker.ts";

const { key: rubric } = await publish(ruleRubric());
const judge = (output, more = {}) =>
  ok("POST", "/v1/evaluations", { rubric, subject: { input: "Hi", output }, ...more });
const add = ({ id }, more = {}, options?) =>
  api("POST", "/v1/tests/from-evaluation", { evaluationId: id, ...more }, options);
const namesIn = async (suite) =>
  (await ok("GET", `/v1/tests?suite=${suite}`)).items.map(({ name }) => name);
const erase = async (id) => finished(await ok("DELETE", `/v1/subjects/content/${id}`));

it("judges a case as its evaluation was judged, whatever its suite's rubric", async () => {
  await ok("POST", "/v1/suites", { name: "alike", rubric: "builtin:answer-quality" });
  const draft = ruleRubric();
  await ok("POST", "/v1/rubrics", draft);
  const rule = { path: "output", operator: "contains", values: ["thanks"] };
  const criteria = [{ description: "Thanks them", points: 1, rule }];
  const evaluations = [
    await judge("No."),
    await judge("Yes, please.", { criteria }),
    await judge("No!", { passThreshold: 0 }),
    await judge("Inline, please.", { rubric: ruleRubric() }),
    await judge("Draft.", { rubric: `${draft.key}@draft` }),
  ];
  for (const [at, one] of evaluations.entries()) await add(one, { suite: "alike", name: `c${at}` });
  await ok("POST", "/v1/rubrics", { ...draft, passThreshold: 0 });
  const { id } = await ok("POST", "/v1/runs", { suite: "alike" });
  await eventually(`/v1/runs/${id}`, { status: "Done" });
  const { items } = await ok("GET", `/v1/runs/${id}/cases`);
  expect(items.map(({ status }) => status)).toEqual([
    "Failed",
    "Failed",
    "Passed",
    "Passed",
    "Failed",
  ]);
  expect(items.map(({ score }) => score)).toEqual(evaluations.map(({ score }) => score));
  expect((await ok("GET", "/v1/suites/alike")).rubric).toBe("builtin:answer-quality");
});

it("loses nothing and doubles nothing when many add at once", async () => {
  const evaluations = await Promise.all(["a", "b", "c"].map((output) => judge(output)));
  const replies = await Promise.all(
    [...evaluations, ...evaluations].map((one) => add(one, { suite: "raced" })),
  );
  expect(replies.map(({ status }) => status)).toEqual(Array(6).fill(200));
  expect(await namesIn("raced")).toHaveLength(3);
  expect((await add(evaluations[0], { suite: "raced" })).body.added).toBe(false);

  const named = await Promise.all(evaluations.map((one) => add(one, { name: "one-name" })));
  expect(named.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  const winner = named.findIndex(({ status }) => status === 200);
  expect((await ok("GET", "/v1/tests/one-name")).output).toBe("abc"[winner]);
});

it("says when a repeat asks for something else, and makes no suite for it", async () => {
  const evaluation = await judge("Once.");
  await add(evaluation, { suite: "first" });
  for (const other of [{ suite: "second" }, { reference: "Twice." }, { critical: true }])
    expect((await add(evaluation, other)).body.error.code).toBe("test_exists");
  expect((await api("GET", "/v1/suites/second")).status).toBe(404);
  const key = await keyWith("read", "evaluate", "review");
  expect((await add(evaluation, { name: "mine" }, { key })).status).toBe(403);
});

it("is reached by erasure, kept or removed, and copies nothing that is erased", async () => {
  const rule = { path: "output", operator: "exists" };
  const criteria = [{ description: "MARKER criterion", points: 1, rule }];
  const kept = await judge("MARKER kept", { subjectId: "ann", criteria });
  const removed = await judge("MARKER removed", { subjectId: "ann" });
  await add(kept, { suite: "erased", reference: "MARKER reference" });
  await ok("DELETE", `/v1/tests/${(await add(removed, { suite: "erased" })).body.name}`);
  await erase("ann");
  expect(await placesHolding("MARKER")).toEqual([]);
  expect((await add(removed, { suite: "erased" })).body.error.message).toContain("erased");

  // As a request would that had read the subject just before it was erased.
  const row = { name: "late", suite: "late", updatedAt: "", definition: { name: "late" } };
  const copy = { evaluationId: removed.id, row, digest: "0".repeat(64), content: { text: "Late" } };
  await insertCopiedTest(context(), copy);
  for (const path of ["tests", "suites", "subjects/stored-test"])
    expect((await api("GET", `/v1/${path}/late`)).status, path).toBe(404);
});

describe("a failure that the judge missed", () => {
  it.each([
    ["Do please", ["Poor"], true],
    ["Go please", ["Poor", "Good"], true],
    ["Sit please", ["Poor", "Good", "Good"], false],
    ["Stay please", [], false],
    ["Caught", ["Poor"], false],
  ])("is told of when %j is labelled %j: %s", async (output, levels, isTold) => {
    const { key: rubric } = await publish(ruleRubric());
    const subject = { output };
    const ids = [(await ok("POST", "/v1/evaluations", { rubric, subject })).id];
    for (const [at, level] of levels.entries()) {
      const review = { rubric, subject, reviewer: `r${at}`, answers: [{ key: "polite", level }] };
      ids.push((await ok("POST", "/v1/reviews", review)).id);
    }
    for (const evaluationId of ids) {
      const { warning = "" } = await ok("POST", "/v1/tests/from-evaluation", { evaluationId });
      expect(warning.includes("until this case fails on its recorded output")).toBe(isTold);
    }
  });
});
