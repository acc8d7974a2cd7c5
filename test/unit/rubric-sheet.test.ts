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
const levelsOf = async (headers, mapping?) => {
  const cells = headers.split(";").map(() => "Some words");
  const { rubric } = await read(`Criterion;${headers}\nTone;${cells.join(";")}`, "r.csv", {
    mapping,
  });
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
    [
      "a form above it",
      `Name: ___,,Date: ___,,,\n${csv([[...ROWS[0].with(0, "Category"), "Score (0-2)"], ...ROWS.slice(1)])}`,
    ],
    [
      "weights below the names",
      'Criteria,Good,Fair,Poor\n"Accuracy\n(3 pts)",All true,One slip,Wrong\n"Tone\n1 pt",Warm,,Rude',
    ],
    [
      "a total with words",
      `${csv(ROWS)}\nTOTAL (out of 4),4,,,\nSumme,4,,,\nGrade scale,,A: 90,B: 75,C: 60`,
    ],
    [
      "a blank column to fill in",
      csv(ROWS.map((row, at) => row.toSpliced(3, 0, at ? "" : "Evidence"))),
    ],
    [
      "a merged header",
      csv([
        ["Criterion", "Weight", "Performance", "", ""],
        ["", "", ...ROWS[0].slice(2)],
        ...ROWS.slice(1),
      ]),
    ],
    [
      "a name and date to fill in",
      `Name: ___,,Date: ___,,\n${csv(ROWS).replace("Criterion,Weight", "What,Weight")}`,
    ],
    [
      "weights in words",
      "Criteria,Good,Fair,Poor\nAccuracy (max 3 points),All true,One slip,Wrong\nTone (/1),Warm,,Rude",
    ],
    [
      "a turned row of weights",
      "Level,Accuracy,Tone\nWeight,3,1\nGood,All true,Warm\nFair,One slip,\nPoor,Wrong,Rude",
    ],
    ["an empty first column", csv(ROWS.map((row, at) => [at ? "" : "Section", ...row]))],
    ["a footer", `${csv(ROWS)}\nTotal,,,,\nTeacher comments:,,,,`],
    [
      "other weights in the names",
      "Criteria,Good,Fair,Poor\nAccuracy (x3),All true,One slip,Wrong\nTone - 1 pt,Warm,,Rude",
    ],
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
    ["4 pts;3 pts;1 pt", "1 pt=0; 3 pts=0.6667; 4 pts=1"],
    ["優（３点）;可（１点）", "可（１点）=0; 優（３点）=1"],
    ["1 - Excellent;2 - Fair;3 - Poor", "3 - Poor=0; 2 - Fair=0.5; 1 - Excellent=1"],
    ["Tier 1 (best);Tier 2;Tier 3 (worst)", "Tier 3 (worst)=0; Tier 2=0.5; Tier 1 (best)=1"],
    ["Good 9-10;Middle 5-8;Poor 0-1", "Poor 0-1=0; Middle 5-8=0.6667; Good 9-10=1"],
    ["Meets expectations;Does not meet", "Does not meet=0; Meets expectations=1"],
    ["PASS;So-so;FAIL", "FAIL=0; So-so=0.5; PASS=1"],
    ["Yes;No;Partially", "No=0; Partially=0.5; Yes=1"],
  ])("orders the levels %s", async (headers, expected) => {
    expect(await levelsOf(headers)).toBe(expected);
  });

  it.each([
    ["1 (sehr gut);2;5", { best: "1 (sehr gut)" }, "5=0; 2=0.75; 1 (sehr gut)=1"],
    ["4;3;2;1", { best: "4" }, "1=0; 2=0.3333; 3=0.6667; 4=1"],
    ["Green;Amber;Red;Owner", { best: "green", worst: "red" }, "Red=0; Amber=0.5; Green=1"],
    ["Level 1;Level 2;Owner", { worst: "Level 1" }, "Level 1=0; Level 2=1"],
  ])("takes the user's word for the ends of %s", async (headers, mapping, expected) => {
    expect(await levelsOf(headers, mapping)).toBe(expected);
  });

  it.each([
    ["4;3;2;1", "does not say which of its levels is best"],
    ["0 - No issues;1 - Minor issues;2 - Major issues", "does not say which of its levels is best"],
    ["No errors;Partially correct;Good", "does not say which of its levels is best"],
    ["Red;Amber;Green", "does not say which of its levels is best"],
    ["Poor;Good;Owner", "does not say which of its levels is best"],
    ["No errors (0 points off);Major (5 points off)", "does not say which of its levels is best"],
    ["Low;High", "does not say which of its levels is best"],
    ["Good (2);Fair (1);Poor", 'some levels have no number: "Poor"'],
    ["A (1);B (1)", "the same number"],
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

  it.each([
    "Criterion,Fail,Pass\nFacts (80%),,\nTrue,a,b\nStyle (20%),,\nKind,a,b\nBrief,a,b",
    "Criterion,Weight,Fail,Pass\nFacts,80%,,\nTrue,100%,a,b\nStyle,20%,,\nKind,50%,a,b\nBrief,50%,a,b",
    "Category,Criterion,Fail,Pass\nFacts (80%),True,a,b\nStyle (20%),Kind,a,b\n,Brief,a,b",
  ])("gives a group the weight in its heading (%#)", async (text) => {
    const answers = ["true", "kind", "brief"].map((key, at) => ({
      key,
      level: at ? "Fail" : "Pass",
    }));
    expect(score((await read(text)).rubric, answers).score).toBe(0.8);
  });

  it("scores points in the cells as their share of the total", async () => {
    const text =
      "Criteria,Good,Poor\nContent,Full (40 pts),Thin (10 pts)\nSpelling,Clean (10 pts),Many (2 pts)";
    const answers = [
      { key: "content", level: "Poor" },
      { key: "spelling", level: "Good" },
    ];
    expect(score((await read(text)).rubric, answers).score).toBe(0.4);
  });

  it("asks whether a column of numbers holds the weights", async () => {
    const text = "Criterion,Marks out of 20,Fail (0-39%),Pass (40%+)\nFacts,15,a,b\nTone,5,a,b";
    await expect(read(text)).rejects.toThrow("may be the weights");
    const weights = async (weight) =>
      (await read(text, "r.csv", { mapping: { weight } })).rubric.criteria.map((one) => one.weight);
    expect([await weights("Marks out of 20"), await weights("")]).toEqual([
      [15, 5],
      [undefined, undefined],
    ]);
  });

  it("reads a scorecard's questions, points and automatic failures", async () => {
    const { rubric } = await read(
      "Section,Question,Max Points,Yes,No,Auto-fail\nOpening,Greets?,90,Did,Did not,\nLaw,Checks who?,10,Did,Did not,Y",
    );
    const answers = [
      { key: "greets", level: "Yes" },
      { key: "checks-who", level: "No" },
    ];
    expect(score(rubric, answers)).toMatchObject({ score: 0.9, outcome: "GateFailed" });
  });

  it("keeps a first criterion in any script", async () => {
    const { rubric } = await read("标准,优秀 (5分),差 (1分)\n内容,完整,缺失\nЯзык,да,нет");
    expect(rubric.criteria.map(({ name }) => name)).toEqual(["内容", "Язык"]);
  });

  it.each(["0,3", "None (0 points off),Many (5 points off)", "Misses 0 points,Misses 3 points"])(
    "takes %s for anchors, and not for points",
    async (cells) => {
      const { rubric } = await read(`Criterion,Good,Poor\nErrors,${cells}`);
      expect(score(rubric, [{ key: "errors", level: "Good" }]).score).toBe(1);
      expect(Object.values(rubric.criteria[0].anchors).reverse().join()).toBe(cells);
    },
  );

  it("weighs 0.5 as 50% beside percentages", async () => {
    const { rubric } = await read("Criterion,Weight,Good,Poor\nA,0.5,x,y\nB,30%,x,y\nC,20,x,y");
    expect(rubric.criteria.map(({ weight }) => weight)).toEqual([50, 30, 20]);
  });

  it("joins a header of two rows", async () => {
    const { rubric } = await read("Criteria,2,1\n,Good,Poor\nTone,a,b");
    expect(rubric.criteria[0].anchors).toEqual({ "1 Poor": "b", "2 Good": "a" });
  });

  it("names what it leaves out, and gives equal names their own keys", async () => {
    const { rubric, notes } = await read(
      "Name,0 pts,1 pt,N/A,Owner\nTone,a,b,,me\nTone,c,d,,me\n★,e,f,,",
    );
    expect(notes).toContain('The column "Owner" was left out.');
    expect(rubric.notApplicablePolicy).toBe("ExcludeAndRedistribute");
    expect(rubric.criteria.map(({ key }) => key)).toEqual(["tone", "tone-2", "criterion"]);
  });

  it.each([
    ["Criterion,Weight,Poor,Good\nA,1,x,y\nB,,x,y", "r.csv:3: This row has no weight"],
    ["Criterion,Weight,Poor,Good\nA,much,x,y", "not a number"],
    ["Criterion,Poor,Good\nA,x,y\n,x,y", "r.csv:3: This row names no criterion"],
    ["Criterion,Poor,Good", "has no rows"],
    [`Criterion,Poor,Good\n${"A,x,y\n".repeat(501)}`, "over the limit"],
  ])("refuses a faulty sheet, naming the cause (%#)", async (text, cause) => {
    await expect(read(text)).rejects.toThrow(cause);
  });
});
