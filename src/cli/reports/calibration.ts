import type { Basis, JudgeCalibration, StoredCalibration } from "../../api/calibration.ts";
import { count } from "../../core/phrases.ts";
import type { Adjustment } from "../../stats/adjustment.ts";
import { FEWEST_RATED_SUBJECTS } from "../../stats/agreement.ts";
import {
  type CalibrationReport,
  doubtAbout,
  type Measure,
  WHY_SHARES_DIFFER,
} from "../../stats/calibration-report.ts";
import type { Estimate } from "../../stats/estimate.ts";
import { aboutUnreached } from "../../stats/summary.ts";
import { rubricLabel } from "../judging/verdict.ts";
import {
  type Cell,
  type Format,
  fields,
  figure,
  paint,
  percent,
  range,
  type Style,
  score,
  sections,
  signed,
  table,
  wrap,
} from "../terminal/text.ts";

const DISAGREEMENTS_SHOWN = 5;

const MEASURES: [Measure, label: string, Format, meaning: string][] = [
  ["agreement", "Agreement", percent, "both pass or both fail"],
  ["kappa", "Kappa", score, "agreement beyond chance"],
  ["failureRecall", "Failure recall", percent, "of people's failures, caught"],
  ["failurePrecision", "Failure precision", percent, "of the judge's failures, real"],
  ["bias", "Bias", signed, "above zero is lenient"],
  ["mae", "Mean error", score, "size of the gap, either way"],
  ["correlation", "Pearson", score, ""],
  ["spearman", "Spearman", score, ""],
  ["kendall", "Kendall", score, ""],
];

const ASSESSMENT_STYLES: Record<CalibrationReport["assessment"], Style> = {
  "well-calibrated": "green",
  "usable-with-adjustment": "yellow",
  "needs-attention": "red",
};

const MISTAKES = { missedFailure: "missed failure", falseAlarm: "false alarm" };

const METHODS: Record<Adjustment["method"], string> = {
  none: "No change",
  thresholdPlusBias: "Threshold plus bias",
  bestCutoff: "Best cutoff",
};

/** A calibration report for the terminal: the verdict and its caveats first, then the figures. */
export function describeCalibration(report: CalibrationReport): string {
  const caveats = report.statements.map(({ message }) => wrap(`Note: ${message}`)).join("\n");
  if (report.n === 0) return caveats;
  const { confusion, confusionShares: shares } = report;
  const cell = (name: keyof typeof confusion): string | number =>
    shares ? `${confusion[name]} (${percent(shares[name])})` : confusion[name];
  return sections(
    headline(report),
    caveats,
    table(
      ["Measure", "Value", "95% interval", ""],
      MEASURES.map(([measure, label, format, meaning]) => [
        label,
        format(report[measure]),
        range(report.intervals[measure], format),
        meaning,
      ]),
    ),
    table(
      ["", "Judge passes", "Judge fails"],
      [
        ["People pass", cell("tp"), cell("fn")],
        ["People fail", cell("fp"), cell("tn")],
      ],
    ),
    shares && wrap(WHY_SHARES_DIFFER),
    describeAdjustment(report.adjustment),
    report.estimate && describeEstimate(report.estimate),
    describeDisagreements(report.disagreements),
  );
}

function headline(report: CalibrationReport): string {
  const doubt = doubtAbout(report);
  const verdict = doubt
    ? paint("yellow", doubt.toLowerCase())
    : paint(ASSESSMENT_STYLES[report.assessment], report.assessment);
  const { n, threshold, cutoff } = report;
  const passing = cutoff === threshold ? threshold : `${threshold} (the judge at ${cutoff})`;
  return `${count(n, "label")}, passing at ${passing}: ${verdict}`;
}

function describeAdjustment({ method, threshold, candidates }: Adjustment): string | undefined {
  if (candidates.length < 2) return undefined;
  const advice =
    method === "none"
      ? `Keep the judge's cutoff at ${threshold}: no other clearly wins on held-out labels.`
      : `Move the judge's cutoff to ${score(threshold)}: it wins on held-out labels.`;
  const rows = candidates.map((candidate) => [
    METHODS[candidate.method],
    score(candidate.threshold),
    figure({ value: candidate.agreement, interval: candidate.interval }, percent),
  ]);
  return `${advice}\n${table(["Adjustment", "Cutoff", "Held-out agreement"], rows)}`;
}

function describeEstimate(estimate: Estimate): string {
  type Bounded = Estimate["labelsOnly"];
  const row = (label: string, mean: Bounded, rate: Bounded): string[] => [
    label,
    figure({ value: mean.mean, interval: mean }),
    figure({ value: rate.mean, interval: rate }, percent),
  ];
  const { subjects, missingShare, passRate, moreLabelsToHalve } = estimate;
  const isWhole = missingShare === 0;
  return [
    `What people would have given all ${count(Math.round(subjects), "subject")}:`,
    table(
      ["Estimate", "Mean score", "Pass rate"],
      [
        row("Corrected", estimate, passRate),
        ...(isWhole ? [] : [row("Those reached", estimate.reached, passRate.reached)]),
        row("Labels alone", estimate.labelsOnly, passRate.labelsOnly),
        ...(isWhole ? [row("Judge alone", estimate.judgeOnly, passRate.judgeOnly)] : []),
      ],
    ),
    isWhole
      ? `${count(moreLabelsToHalve, "more random label")} would halve the corrected mean's interval.`
      : wrap(aboutUnreached(estimate)),
  ].join("\n");
}

function describeDisagreements(all: CalibrationReport["disagreements"]): string | undefined {
  if (all.length === 0) return undefined;
  return table(
    ["Worst disagreements", "People", "Judge", ""],
    all
      .slice(0, DISAGREEMENTS_SHOWN)
      .map(({ id, index, expected, actual, mistake }) => [
        id ?? `sample ${index + 1}`,
        score(expected),
        score(actual),
        mistake ? MISTAKES[mistake] : "",
      ]),
  );
}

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
