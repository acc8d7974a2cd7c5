import { count } from "../../core/phrases.ts";
import type { Adjustment } from "../../stats/adjustment.ts";
import {
  type CalibrationReport,
  doubtAbout,
  type Measure,
} from "../../stats/calibration-report.ts";
import type { Estimate } from "../../stats/estimate.ts";
import { aboutUnreached } from "../../stats/summary.ts";
import { table } from "../terminal/table.ts";
import { paint, type Style, wrap } from "../terminal/text.ts";
import { type Format, figure, percent, range, score, sections, signed } from "./figures.ts";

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
  const { tp, fp, fn, tn } = report.confusion;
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
        ["People pass", tp, fn],
        ["People fail", fp, tn],
      ],
    ),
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
  return `${count(report.n, "label")}, passing at ${report.threshold}: ${verdict}`;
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
