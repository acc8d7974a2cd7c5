import { describe, expect, it } from "vitest";
import { answers, freshRubric, judgeMany, review, ruleRubric } from "../support/reviewing.ts";
import { YES_NO } from "../support/rubrics.ts";
import { verdict } from "../support/scripted-control.ts";
import { api, keyWith, ok, publish, scripted } from "../support/worker.ts";

const report = (ref, query = "") => ok("GET", `/v1/rubrics/${ref}/calibration${query}`);

function label(rubric, numbers, given, { reviewer = "a", random = false } = {}) {
  const labels = numbers.map((n) => ({ subjectId: `${rubric}-${n}`, reviewer, answers: given(n) }));
  return ok("POST", "/v1/reviews/import", { rubric, labels, random });
}
const upTo = (count, from = 0) => Array.from({ length: count - from }, (_, n) => from + n);

/** The judge passes the even subjects. People also pass 1 and 3, and always find them kind. */
async function labelled(count = 24, judged = count) {
  const rubric = await freshRubric();
  await judgeMany(rubric, judged, (n) => ({ right: n % 2 === 0, kind: true }));
  await label(rubric, upTo(count), (n) => answers(n % 2 === 0 || n < 4, true));
  return rubric;
}

describe("calibration from stored labels", () => {
  it("is the report that the same scores give when posted, overall and by criterion", async () => {
    const rubric = await labelled();
    const stored = await report(rubric);
    const samples = stored.pairs.map(({ expected, actual, evaluationId: id }) => ({
      id,
      expected,
      actual,
    }));
    expect(stored).toMatchObject(await ok("POST", "/v1/calibrate", { threshold: 0.6, samples }));
    expect(stored).toMatchObject({
      n: 24,
      confusion: { tp: 12, fn: 2, fp: 0, tn: 10 },
      estimate: null,
    });
    expect(stored.criteria).toMatchObject([
      { key: "right", n: 24, agreement: 0.916667 },
      { key: "kind", n: 24, agreement: 1 },
    ]);
    const worst = await ok("GET", `/v1/evaluations/${stored.disagreements[0].id}`);
    expect([`${rubric}-1`, `${rubric}-3`]).toContain(worst.subjectId);
  });

  it("says so when there are no labels, and is closed to a reviewer's key", async () => {
    const rubric = await freshRubric();
    expect(await report(rubric)).toMatchObject({
      n: 0,
      judge: null,
      statements: [{ code: "no_labels" }],
    });
    const key = await keyWith("review");
    expect((await api("GET", `/v1/rubrics/${rubric}/calibration`, undefined, { key })).status).toBe(
      403,
    );
  });

  it("rescores labels under a draft, and strands only a changed scale", async () => {
    const rubric = await labelled();
    const renamed = {
      type: "levels",
      levels: [
        { label: "Rude", value: 0 },
        { label: "Kind", value: 1 },
      ],
    };
    const criteria = [
      { key: "right", name: "Right", scale: "yesNo", hints: "Be strict." },
      { key: "kind", name: "Kind", scale: "tone", weight: 3 },
    ];
    await ok(
      "POST",
      "/v1/rubrics",
      ruleRubric(rubric, { criteria, scales: { yesNo: YES_NO, tone: renamed } }),
    );
    expect(await report(`${rubric}@draft`)).toMatchObject({
      ...{ n: 24, agreement: 1, bias: -0.020833 },
      labels: { stranded: 0, rescored: 24 },
    });

    const tone = { type: "numeric", min: 0, max: 1 };
    await publish(ruleRubric(rubric, { criteria, scales: { yesNo: YES_NO, tone } }));
    const changed = await report(rubric);
    expect(changed).toMatchObject({
      n: 0,
      labels: { stranded: 24 },
      criteria: [{ n: 24 }, { n: 0 }],
    });
    expect((await report(`${rubric}@1.0.0`)).n).toBe(24);
  });

  it("takes a person's newest answer to each criterion, and no part for the whole", async () => {
    const rubric = await freshRubric();
    await judgeMany(rubric, 2, () => ({ right: true, kind: true }));
    await review(rubric, 0, "a", answers(1, 1));
    await review(rubric, 0, "A", [{ key: "kind", level: "No" }]);
    await review(rubric, 1, "a", [{ key: "kind", level: "No" }]);
    expect(await report(rubric)).toMatchObject({
      pairs: [{ expected: 0.75, actual: 1 }],
      labels: { partial: 1 },
      criteria: [{ n: 1 }, { n: 2 }],
    });
  });

  it("sets the agreement between people beside the judge's", async () => {
    const rubric = await labelled();
    expect((await report(rubric)).people).toMatchObject({ n: 0, agreement: { value: null } });
    await label(rubric, upTo(24), (n) => answers(n % 2 === 0, true), { reviewer: "b" });
    const { people } = await report(rubric);
    expect(people).toMatchObject({ n: 24, raters: 2, agreement: { value: 0.916667 } });
  });

  it("estimates from random labels alone, as the posted samples would", async () => {
    const rubric = await labelled(4, 40);
    await label(rubric, upTo(20, 10), (n) => answers(n % 2 === 0 || n === 11, true), {
      random: true,
    });
    const { estimate, labels, criteria } = await report(rubric);
    const score = (right) => (right ? 1 : 0.25);
    const posted = await ok("POST", "/v1/calibrate", {
      samples: upTo(20, 10).map((n) => ({
        expected: score(n % 2 === 0 || n === 11),
        actual: score(n % 2 === 0),
      })),
      unlabelled: upTo(30).map((n) => score(n % 2 === 0)),
    });
    expect(labels).toMatchObject({ subjects: 14, random: 10 });
    expect(estimate).toEqual(posted.estimate);
    expect(criteria[0].estimate).toMatchObject({ labelled: 10, unlabelled: 30 });
  });

  it("counts a subject labelled before it was drawn only when the draws ahead are done", async () => {
    const rubric = await labelled(8, 16);
    await ok("POST", `/v1/rubrics/${rubric}/queue`, { random: 16, uncertain: 0 });
    expect((await report(rubric)).labels.random).toBeLessThan(8);
    for (const { id } of (await ok("GET", `/v1/tasks?rubric=${rubric}`)).items) {
      await ok("POST", `/v1/tasks/${id}/submit`, { answers: answers(1) });
    }
    expect((await report(rubric)).labels.random).toBe(16);
  });

  it("keeps judges apart, and leaves out failures, experiments and a judge's examples", async () => {
    const criteria = ruleRubric("").criteria.map(({ rule: _rule, ...leaf }) => leaf);
    const rubric = await freshRubric({ criteria, evaluator: undefined });
    const says = (level) => verdict({ right: level, kind: level });
    const lenient = await scripted(says("Yes"), { when: "[n]\n3", status: 401, body: {} });
    const strict = await scripted(says("No"));
    const judge = (settings, rest) => judgeMany(rubric, 4, () => ({}), { settings, ...rest });
    await judge({ model: lenient.name });
    await label(rubric, upTo(4), () => answers(1));
    const examples = [{ subject: { data: { n: 0 } }, answers: answers(1) }];
    await ok("POST", "/v1/prompts", { name: rubric, from: "default", examples });
    await judge({ model: strict.name, judge: rubric });
    await judge({ model: strict.name }, { purpose: "Experiment" });

    expect((await report(rubric)).judges).toHaveLength(2);
    expect(await report(rubric, `?model=${lenient.name}`)).toMatchObject({
      n: 3,
      agreement: 1,
      failed: 1,
    });
    expect(await report(rubric, `?judge=${rubric}`)).toMatchObject({
      ...{ n: 3, agreement: 0, failed: 0 },
      judge: { examples: 1 },
    });
    expect((await api("GET", `/v1/rubrics/${rubric}/calibration?model=other`)).status).toBe(404);
  });
});
