import { describe, expect, it } from "vitest";
import { grouping, MODES } from "../support/proposals.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { api, eventually, ok, publish, scripted } from "../support/worker.ts";

const output = (mark, note?, text = "We will look into it.") => ({
  subject: { input: "Where is my parcel?", output: text },
  mark,
  note,
});

async function propose(outputs, replies) {
  const model = await scripted(...replies);
  const request = { name: "Delivery reply", model: model.name, outputs };
  return {
    ...(await api("POST", "/v1/rubrics/propose", request)),
    requests: await model.requests(),
  };
}

describe("proposing a rubric", () => {
  const outputs = [
    output("good", "clear"),
    output("bad", "no date"),
    output(undefined, "not read yet"),
    output("bad", "rude, and when?"),
    output("bad", " no  date\n"),
    output("bad"),
    output("bad", "hmm"),
  ];
  const placed = ["no-date", ["Rude tone", "no-date"], "something_else"];

  it("counts each mode from the notes, and stores nothing", async () => {
    const before = await ok("GET", "/v1/rubrics");
    const { body } = await propose(outputs, grouping(placed));
    expect(body).toMatchObject({
      marked: { good: 1, bad: 5 },
      failureModes: [
        { name: "No date", criterion: "gives-a-date", count: 3, outputs: [1, 3, 4] },
        { name: "Rude tone", criterion: "is-polite", count: 1, outputs: [3] },
      ],
      ungrouped: [5, 6],
      usage: { calls: 2 },
    });
    expect(body.rubric.criteria[0].anchors).toEqual({
      "Not met": "It has no day.",
      Met: "It names a day.",
    });
    expect(await ok("GET", "/v1/rubrics")).toEqual(before);
  });

  it("gives a rubric that any one fault fails", async () => {
    const { rubric } = (await propose(outputs, grouping(placed))).body;
    const passes = async (...levels) => {
      const answers = rubric.criteria.map(({ key }, at) => ({ key, level: levels[at] }));
      return (await ok("POST", "/v1/score", { rubric, answers })).passed;
    };
    expect([await passes("Met", "Met"), await passes("Met", "Not met")]).toEqual([true, false]);
  });

  it("drops a mode that no note shows", async () => {
    const { body } = await propose([output("bad", "no date")], grouping(["no-date"]));
    expect(body.rubric.criteria.map(({ key }) => key)).toEqual(["gives-a-date"]);
  });

  it("keeps an output's words and particulars out of the rubric", async () => {
    const said = "Dear customer your parcel was left behind the green shed on Monday";
    const modes = [
      { ...MODES[1], notMet: `Such as: ${said}.`, met: "It writes to jo@example.com." },
    ];
    const { body } = await propose([output("bad", "no date", said)], grouping(["no-date"], modes));
    expect(body.rubric.criteria).toMatchObject([{ key: "gives-a-date" }]);
    expect(JSON.stringify(body.rubric)).not.toMatch(/shed|example/);
  });

  it("sends notes as fenced data, and places every one of many", async () => {
    const many = Array.from({ length: 200 }, (_, at) =>
      output("bad", `{{most}} ${at} `.padEnd(1000, "x")),
    );
    const { body, requests } = await propose(many, grouping(Array(20).fill("no-date")));
    expect(body.failureModes[0].count).toBe(200);
    const [system, user] = requests[0].body.messages.map(({ content }) => content);
    expect(system).not.toContain("xxx");
    expect(user).toMatch(/^<notes-(\w{32})>.*\{\{most\}\} 199 .*<\/notes-\1>$/s);
    expect(user.length).toBeLessThan(20_000);
  });

  it.each([
    ["writes no JSON", [{ content: "I cannot." }], "named no failure mode"],
    ["skips a note", grouping(["no-date"]), "left out some notes"],
    ["is cut off", [{ content: '{"modes":[', finish_reason: "length" }], "cut off"],
    [
      "refuses the key",
      [{ status: 401, body: { error: { message: "No." } } }],
      "No rubric was proposed",
    ],
  ])("proposes nothing when the model %s", async (_, replies, cause) => {
    const { status, body } = await propose(outputs, replies);
    expect([status, body.error.message]).toEqual([424, expect.stringContaining(cause)]);
  });

  it("asks no model while no bad output has a note", async () => {
    const { body, requests } = await propose([output("good", "fine"), output("bad", " ")], [{}]);
    expect([body.error.code, requests]).toEqual(["no_notes", []]);
  });
});

it("lists recent traffic once each, without trials, erased subjects or verdicts", async () => {
  const { key: rubric } = await publish(ruleRubric());
  const judge = (text, rest = {}) =>
    ok("POST", "/v1/evaluations", { rubric, subject: { data: { ok: true, text } }, ...rest });
  await judge("first", { subjectId: "t1" });
  await judge("again");
  await judge("again");
  await judge("trial", { purpose: "Experiment" });
  await judge("private", { subjectId: "gone" });
  const erasure = await ok("DELETE", "/v1/subjects/content/gone");
  await eventually(`/v1/erasures/${erasure.id}`, { status: "Done" });
  expect((await ok("GET", `/v1/recent-outputs?rubric=${rubric}`)).items).toEqual([
    { subject: { data: { ok: true, text: "again" } } },
    { id: "t1", subject: { data: { ok: true, text: "first" } } },
  ]);
});

it("reads a rubric from a table", async () => {
  const table = "Criterion\tPoor\tGood\nTone\tRude\tWarm";
  const { rubric } = await ok("POST", "/v1/rubrics/import", { name: "Reply", table });
  expect(rubric.criteria).toMatchObject([{ key: "tone", anchors: { Poor: "Rude", Good: "Warm" } }]);
});
