import { describe, expect, it } from "vitest";
import { rubricInSheet } from "../../src/files/rubric-sheet/sheet.ts";
import { checkRubric } from "../../src/rubric/parse.ts";
import { score } from "../../src/rubric/score.ts";
import { workbook } from "../support/workbook.ts";

const read = (text, file = "r.csv", saved = {}) =>
  rubricInSheet(typeof text === "string" ? new TextEncoder().encode(text) : text, file, {
    name: "Reply",
    ...saved,
  });
const levelsOf = async (headers) => {
  const cells = headers.split(";").map(() => "Some words");
  const { rubric } = await read(`Criterion;${headers}\nTone;${cells.join(";")}`);
  return rubric.scales.levels.levels.map(({ label, value }) => `${label}=${value}`).join("; ");
};

const ROWS = [
  ["Criterion", "Weight", "Good", "Fair", "Poor"],
  ["Accuracy", "3", "All true", "One slip", "Wrong"],
  ["Tone", "1", "Warm", "", "Rude"],
];
const csv = (rows, separator = ",") => rows.map((row) => row.join(separator)).join("\n");
const CLEAN = (await read(csv(ROWS))).rubric;

describe("a rubric's sheet", () => {
  it("gives a rubric that can be published, and scores as the sheet says", () => {
    expect(checkRubric(CLEAN).problems).toEqual([]);
    expect(CLEAN.criteria[1]).toEqual({
      key: "tone",
      name: "Tone",
      weight: 1,
      scale: "levels",
      anchors: { Poor: "Rude", Good: "Warm" },
    });
    const answers = [
      { key: "accuracy", level: "Fair" },
      { key: "tone", level: "Good" },
    ];
    expect(score(CLEAN, answers).score).toBe(0.625);
  });

  it.each([
    ["semicolons", csv(ROWS, ";")],
    ["tabs", csv(ROWS, "\t")],
    ["a title and empty rows", `Our rubric,,,,\n,,,,\n${csv(ROWS).replaceAll("\n", "\r\n\r\n")}`],
    ["a byte order mark", `\uFEFF${csv(ROWS)}`],
    ["an empty corner", csv(ROWS).replace("Criterion", "")],
    ["another word in the corner", csv(ROWS).replace("Criterion", "What we look at")],
    ["its levels the other way", csv(ROWS.map(([a, b, ...rest]) => [a, b, ...rest.reverse()]))],
    ["a total", `${csv(ROWS)}\nTotal,4,,,`],
    ["numbered rows", csv(ROWS.map((row, at) => [at || "#", ...row]))],
    ["columns to fill in", csv([[...ROWS[0], "Score", "Comments"], ...ROWS.slice(1)])],
    [
      "weights in the names",
      "Criteria,Good,Fair,Poor\nAccuracy (3 pts),All true,One slip,Wrong\nTone (1 pt),Warm,,Rude",
    ],
    ["a row of points", csv([ROWS[0], ["", "", "2", "1", "0"], ...ROWS.slice(1)])],
    [
      "Markdown",
      ROWS.toSpliced(1, 0, Array(5).fill("---"))
        .map((row) => `| ${row.join(" | ")} |`)
        .join("\n"),
    ],
    [
      "its levels down the side",
      "Level,Accuracy (3 pts),Tone (1 pt)\nGood,All true,Warm\nFair,One slip,\nPoor,Wrong,Rude",
    ],
  ])("is the same with %s", async (_, text) => {
    expect((await read(text)).rubric).toEqual(CLEAN);
  });

  it("is the same in a workbook", async () => {
    const book = workbook({ About: [["Read me"]], Rubric: [["Our rubric"], ...ROWS] });
    expect((await read(book, "r.xlsx")).rubric).toEqual(CLEAN);
  });

  it.each([
    ["4;3;2;1", "1=0; 2=0.3333; 3=0.6667; 4=1"],
    ["Gold (10);Silver (4);Tin (0)", "Tin (0)=0; Silver (4)=0.4; Gold (10)=1"],
    ["1 - Excellent;2 - Fair;3 - Poor", "3 - Poor=0; 2 - Fair=0.5; 1 - Excellent=1"],
    ["Top 9-10;Middle 5-8;Bottom 0-1", "Bottom 0-1=0; Middle 5-8=0.6667; Top 9-10=1"],
    ["Gut 1,5;Schlecht 0,5", "Schlecht 0,5=0; Gut 1,5=1"],
    ["Meets expectations;Does not meet", "Does not meet=0; Meets expectations=1"],
    ["PASS;So-so;FAIL", "FAIL=0; So-so=0.5; PASS=1"],
    ["Level 1;Level 2;Owner", "Level 1=0; Level 2=1"],
  ])("orders the levels %s", async (headers, expected) => {
    expect(await levelsOf(headers)).toBe(expected);
  });

  it.each([
    ["Red;Amber;Green", "does not say which of its levels is best"],
    ["Poor;Good;Owner", "does not say which of its levels is best"],
    ["Poor;Excellent;Fair", "does not say which of its levels is best"],
    ["Low;High", "does not say which of its levels is best"],
    ["Yes;No", "No=0; Yes=1"],
    ["Good (2);Fair (1);Poor", 'some levels have no points: "Poor"'],
    ["A (1);B (1)", "the same points"],
    ["Description", "fewer than two levels"],
  ])("does not guess at %s", async (headers, expected) => {
    expect(await levelsOf(headers).catch(({ message }) => message)).toContain(expected);
  });

  it.each([
    [
      "a column",
      "Section,Criterion,Weight,Fail,Pass\nFacts,True,50%,a,b\n,Whole,30%,a,b\nStyle,Kind,20%,a,b",
    ],
    [
      "headings",
      "Criterion,Weight,Fail,Pass\nFacts,,,\nTrue,50%,a,b\nWhole,30,a,b\nStyle,,,\nKind,20%,a,b",
    ],
  ])("keeps each weight when groups are given by %s", async (_, text) => {
    const { rubric } = await read(text);
    expect(rubric.criteria.map(({ name }) => name)).toEqual(["Facts", "Style"]);
    const answers = ["true", "whole", "kind"].map((key) => ({
      key,
      level: key === "whole" ? "Pass" : "Fail",
    }));
    expect(score(rubric, answers).score).toBe(0.3);
  });

  it("names what it leaves out, and gives equal names their own keys", async () => {
    const { rubric, notes } = await read("Name,0,1,N/A,Owner\nTone,a,b,,me\nTone,c,d,,me\n★,e,f,,");
    expect(notes).toContain('The column "Owner" was left out.');
    expect(rubric.notApplicablePolicy).toBe("ExcludeAndRedistribute");
    expect(rubric.criteria.map(({ key }) => key)).toEqual(["tone", "tone-2", "criterion"]);
  });

  it.each([
    ["Criterion,Weight,Poor,Good\nA,1,x,y\nB,,x,y", "r.csv:3: This criterion has no weight"],
    ["Criterion,Weight,Poor,Good\nA,much,x,y", "not a number"],
    ["Criterion,Poor,Good\nA,x,y\n,x,y", "r.csv:3: This row names no criterion"],
    ["Criterion,Poor,Good", "has no rows"],
    [`Criterion,Poor,Good\n${"A,x,y\n".repeat(501)}`, "over the limit"],
  ])("refuses a faulty sheet, naming the cause (%#)", async (text, cause) => {
    await expect(read(text)).rejects.toThrow(cause);
  });
});
