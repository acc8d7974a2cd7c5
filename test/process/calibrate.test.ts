import { describe, expect, it } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";

const rows = (count, row) => Array(count).fill(row);
const csv = (lines) => ["expected,actual", ...lines].join("\n");
const GOOD_JUDGE = [...rows(45, "1,0.9"), ...rows(45, "0,0.2"), ...rows(10, "0,0.7")];

const calibrate = (content, ...args) =>
  runCli(["calibrate", "labels.csv", ...args], { cwd: scratchFolder({ "labels.csv": content }) });
const report = async (content, ...args) =>
  JSON.parse((await calibrate(content, "--json", ...args)).stdout);

describe("assay calibrate FILE", () => {
  it("prints each measure with its interval, and the cutoff to use", async () => {
    const { code, stdout } = await calibrate(csv(GOOD_JUDGE));
    expect(code).toBe(0);
    expect(stdout).toMatch(/Agreement +90\.0% +82\.6% to 94\.5%/);
    expect(stdout).toContain("Move the judge's cutoff to 0.715");
  });

  it("holds a requirement against the interval's lower end, not the figure", async () => {
    expect((await calibrate(csv(GOOD_JUDGE), "--min-agreement", "0.8")).code).toBe(0);
    const { code, stderr } = await calibrate(csv(GOOD_JUDGE), "--min-agreement", "0.85");
    expect(code).toBe(1);
    expect(stderr).toContain("starts at 0.826. More labels may prove it.");
  });

  it("refuses a judge that passes everything, and a measure the labels cannot give", async () => {
    const lenient = await calibrate(
      csv([...rows(95, "1,1"), ...rows(5, "0,1")]),
      "--min-kappa=0.2",
    );
    expect(lenient.code).toBe(1);
    expect(lenient.stdout).toContain("no better than always passing");
    const oneClass = await calibrate(csv(rows(50, "1,1")), "--min-failure-recall=0");
    expect(oneClass.code).toBe(1);
    expect(oneClass.stdout).toContain("not enough evidence");
  });

  it("takes a blank label as unlabelled traffic, and a blank score as not judged", async () => {
    const content = csv([...GOOD_JUDGE, ...rows(200, ",0.9"), "1,"]);
    expect(await report(content)).toMatchObject({ n: 100, estimate: { unlabelled: 200 } });
    expect((await calibrate(content)).stderr).toContain("Left out 1 row");
  });

  it("refuses grades off 0 to 1 by line, until their scale is stated", async () => {
    const grades = "Labels\n\nHuman;Judge\n5;7,5\n1;0\n";
    const { code, stderr } = await calibrate(grades);
    expect(code).toBe(2);
    expect(stderr).toMatch(/labels\.csv:4: .*--scale/);
    expect(await report(grades, "--scale", "1-5", "--judge-scale", "0..10")).toMatchObject({
      n: 2,
      bias: -0.125,
    });
  });

  it("asks for the judge's scale when its scores fit two", async () => {
    const { code, stderr } = await calibrate(csv(["4,0.9", "0,0.1"]), "--scale", "0-4");
    expect(code).toBe(2);
    expect(stderr).toContain("--judge-scale");
  });
});
