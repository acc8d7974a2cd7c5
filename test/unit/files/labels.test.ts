import { describe, expect, it } from "vitest";
import { answerFrom } from "../../../src/files/labels/answers.ts";
import { answersIn, gather, labelColumns } from "../../../src/files/labels/sheet.ts";
import { parseTable } from "../../../src/files/table.ts";

const leaf = (key, scale, name = key) => ({ key, name, scale, notApplicablePolicy: "CountAsZero" });
const levels = (values) => ({
  type: "levels",
  levels: Object.entries(values).map(([label, value]) => ({ label, value })),
});
const met = leaf("next-step", levels({ "Not met": 0, Met: 1 }), "Gives a next step");
const tone = leaf("tone", { type: "numeric", min: 1, max: 5, step: 0.5 });

async function read(content, options = {}, leaves = [met, tone]) {
  const columns = labelColumns(leaves, options);
  const bytes = new TextEncoder().encode(content);
  const table = await parseTable(bytes, "sheet", { columns, mapping: options.column });
  const entries = answersIn(table, leaves, options, () => {});
  return gather("sheet", entries, "content").map(({ label }) => label);
}
const problemsOf = (reading) => reading.catch(({ details }) => details.problems ?? details.message);

describe("a sheet of labels", () => {
  const answers = [
    { key: "next-step", level: "Met" },
    { key: "tone", value: 3.5 },
  ];

  it.each([
    ["wide", "id,reviewer,next-step,tone\n7,a,Met,3.5\n8,a,,"],
    ["wide, by name", "Round one\n\nID;Rater;Gives a next step;Tone score\n7;a; yes ;3,5"],
    ["long", "id,annotator,criterion,label\n7,a,Next step,MET\n7,A,tone,3.5/5"],
    [
      "long, with answer",
      "id,reviewer,criterion,answer\n7,a,next-step,1\n7,a,tone,3.5\n7,a,tone,3.5",
    ],
    ["JSON Lines", '{"id": 7, "reviewer": "a", "next_step": true, "tone": 3.5}\n{"id": 8}'],
  ])("reads the same when %s", async (_layout, content) => {
    expect(await read(content)).toEqual([
      { subjectType: "content", subjectId: "7", reviewer: "a", answers },
    ]);
  });

  it("reads a column for each person", async () => {
    const labels = await read("id,criterion,a,b\n7,tone,2,n/a", { reviewerColumns: ["a", "b"] });
    expect(labels.map((one) => [one.reviewer, one.answers])).toEqual([
      ["a", [{ key: "tone", value: 2 }]],
      ["b", [{ key: "tone", notApplicable: true }]],
    ]);
  });

  it("keeps the subject and the reasons that it shows", async () => {
    const sheet = "question,response,tone,tone comment,notes\nWhy?,Because.,2,Curt,Borderline";
    expect(await read(sheet, { reviewer: "a" })).toMatchObject([
      {
        subject: { input: "Why?", output: "Because." },
        answers: [{ rationale: "Curt" }],
        explanation: "Borderline",
      },
    ]);
  });

  it("gives a header to the criterion of that name, and not to the subject", async () => {
    const leaves = [
      { ...tone, key: "context" },
      { ...tone, key: "label" },
    ];
    const [label] = await read("output,context,label\nHi,4,2", { reviewer: "a" }, leaves);
    expect([label.subject, label.answers.length]).toEqual([{ output: "Hi" }, 2]);
  });

  it("names the line of each answer that it cannot take", async () => {
    const bad = await problemsOf(read("id,tone,next-step\n1,9,Met\n2,3,Mett", { reviewer: "a" }));
    expect(bad.map(({ path }) => path.at(-1))).toEqual(["2", "3"]);
    const twice = await problemsOf(read("id,tone\n1,2\n1,3", { reviewer: "a" }));
    expect(twice[0].message).toBe('a answers "tone" otherwise on line 2.');
    expect(await problemsOf(read("id,tone\n1,2"))).toContain("whose labels");
  });
});

describe("an answer as typed", () => {
  const leaks = leaf("leaks", levels({ Yes: 0, No: 1 }));
  const stars = leaf("stars", levels({ 1: 0, 2: 0.5, 3: 1 }));

  it.each([
    [leaks, "TRUE", { level: "Yes" }],
    [leaks, "pass", { level: "No" }],
    [stars, "1.0", { level: "1" }],
    [leaf("x", levels({ NA: 0, Full: 1 })), "na", { level: "NA" }],
    [leaf("x", { type: "numeric", min: 0, max: 100 }), "57.3%", { value: 57.3 }],
  ])("is read for what it means (%#)", (criterion, typed, expected) => {
    expect(answerFrom(criterion, typed)).toEqual({ key: criterion.key, ...expected });
  });

  it("gets no suggestion that is near only by being short", () => {
    expect(() => answerFrom(leaks, "✓")).toThrow(/"Yes", "No"\.$/);
    expect(() => answerFrom(leaks, "Np")).toThrow('Did you mean "No"?');
  });

  it.each([
    [leaks, "1"],
    [stars, "0.5"],
    [stars, "-1"],
    [tone, "200%"],
    [tone, "4/10"],
  ])("is refused when it could mean two things (%#)", (criterion, typed) => {
    expect(() => answerFrom(criterion, typed)).toThrow(typed);
  });
});
