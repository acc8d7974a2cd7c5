import type { Basis, JudgeCalibration, StoredCalibration } from "../../api/calibration.ts";
import { count } from "../../core/phrases.ts";
import { FEWEST_RATED_SUBJECTS } from "../../stats/agreement.ts";
import { rubricLabel } from "../judging/verdict.ts";
import { type Cell, fields, table } from "../terminal/table.ts";
import { wrap } from "../terminal/text.ts";
import { describeCalibration } from "./calibration.ts";
import { figure, percent, score, sections, signed } from "./figures.ts";

const BASES: Record<Basis, string> = {
  random: "drawn at random, and weighted by their chances",
  all: "of all that had been judged by then",
  chosen: "chosen, so they describe their own subjects alone",
};

function judgeName({ evaluator, prompts: { judge }, model }: JudgeCalibration): string {
  return [evaluator, judge && `${judge.name}@${judge.revision}`, model].filter(Boolean).join(", ");
}

type Measured = Pick<JudgeCalibration, "n" | "agreement" | "intervals" | "kappa" | "bias">;

function measures({ n, agreement, intervals, kappa, bias }: Measured): Cell[] {
  const shown = figure({ value: agreement, interval: intervals.agreement }, percent);
  return [n, shown, score(kappa), signed(bias)];
}

function remarks({ labels, failed, judge, estimate, basis, n }: StoredCalibration): string[] {
  const subjects = (amount: number): string => count(amount, "labelled subject");
  const { notJudged, partial, stranded, rescored, random } = labels;
  return [
    labels.subjects === 0 && "Bring labels with `assay labels import`, or `assay review fill`.",
    failed > 0 && `Left out: ${count(failed, "evaluation")} that could not be judged.`,
    notJudged > 0 &&
      `Left out: ${subjects(notJudged)} with no usable verdict from this judge. \`assay batch\` judges a file.`,
    partial > 0 && `Counted by criterion alone: ${subjects(partial)} with criteria unlabelled.`,
    judge?.examples && `Left out: ${subjects(judge.examples)} that this judge has as examples.`,
    judge?.tunedOn && `Left out: ${subjects(judge.tunedOn)} from which those were picked.`,
    stranded > 0 &&
      `A scale has changed under ${subjects(stranded)}. \`assay review fill\` queues them.`,
    rescored > 0 && `Rescored from another major version: ${count(rescored, "verdict")}.`,
    n > 0 &&
      !estimate &&
      basis !== "all" &&
      random < 2 &&
      "A corrected estimate needs labels drawn at random: `assay review fill`.",
  ].filter((remark) => typeof remark === "string");
}

export function describeStoredCalibration(report: StoredCalibration): string {
  const { rubric, judge, judges, people, criteria, pairs, disagreements, chosen } = report;
  const subjectIds = new Map(pairs.map((pair) => [pair.evaluationId, pair.subjectId]));
  const named = disagreements.map((one) => ({ ...one, id: subjectIds.get(one.id ?? "") }));
  const ceiling =
    people.agreement.value === null
      ? `unknown until ${FEWEST_RATED_SUBJECTS} subjects have two reviewers (${people.n} have)`
      : `agree with each other on ${figure(people.agreement, percent)} of ${count(people.n, "subject")}`;
  return sections(
    fields({
      Rubric: rubricLabel(rubric),
      Judge:
        judge &&
        judgeName(judge) + (report.isPresentJudge ? "" : " (not the rubric's present judge)"),
      Labels: report.n > 0 ? BASES[report.basis] : undefined,
      People: ceiling,
    }),
    describeCalibration({ ...report, disagreements: named }),
    chosen &&
      table(
        ["Shown apart", "n", "Agreement", "Kappa", "Bias", "Failure recall"],
        [["Not drawn at random", ...measures(chosen), percent(chosen.failureRecall)]],
      ),
    criteria.some(({ n }) => n > 0) &&
      table(
        ["Criterion", "n", "Agreement", "Kappa", "Bias", "Between people"],
        criteria.map((one) => [one.key, ...measures(one), percent(one.people.agreement.value)]),
      ),
    judges.length > 1 &&
      table(
        ["Judge", "Version", "Fingerprint", "n", "Agreement", "Kappa", "Bias", "Failed"],
        judges.map((one) => [
          judgeName(one),
          one.version,
          one.fingerprint,
          ...measures(one),
          one.failed,
        ]),
      ),
    [...remarks(report), report.population.description].map((remark) => wrap(remark)).join("\n"),
  );
}
