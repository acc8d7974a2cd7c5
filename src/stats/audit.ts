import type { Batch } from "../api/batches.ts";
import type { Evaluation } from "../api/evaluations.ts";
import { whyUnjudged } from "../rubric/unjudged.ts";
import { PROBES, type Probe } from "../subject/audit.ts";
import { pairedRateChange } from "./agreement-change.ts";
import { DEFAULT_THRESHOLD } from "./calibration.ts";
import { around, type Figure, meanFigure, shareFigure } from "./intervals.ts";
import { reaches, tQuantile } from "./numbers.ts";
import { sumsOf, varianceOfMean } from "./sums.ts";

/** A judge is unstable if a plain repeat flips more than this share of its verdicts. */
const TOLERATED_FLIPS = 0.05;
/** A mean shift that is surely larger than this is a flaw, even where no verdict flips. */
const TOLERATED_SHIFT = 0.02;
/** A judge is cleared once a flaw that moves more than this share of verdicts is ruled out. */
const RULED_OUT = 0.15;

interface Reading {
  score: number;
  passed: boolean;
}

/** One subject, judged as it is, again as it is, and changed. */
interface Trial {
  original: Reading;
  repeat: Reading;
  changed: Reading;
}

interface Sensitivity {
  /** The share of verdicts that flipped between pass and fail. */
  moved: Figure;
  toPass: number;
  toFail: number;
  /** The mean change in score. */
  shift: Figure;
  finding: "flaw" | "clear" | "unproven";
}

const flips = (from: Reading, to: Reading): boolean => from.passed !== to.passed;

/** A plain t interval, since noise shifts scores in both directions. */
function shiftFigure(shifts: readonly number[]): Figure {
  const [figure, sums] = [meanFigure(shifts, -1), sumsOf(shifts)];
  const margin = tQuantile(0.975, sums.n - 1) * Math.sqrt(varianceOfMean(sums));
  return margin === 0 ? figure : { ...figure, interval: around(sums.sum / sums.n, margin, -1) };
}

function movement(
  pairs: readonly [from: Reading, to: Reading][],
): Omit<Sensitivity, "finding" | "shift"> {
  const moved = pairs.filter((pair) => flips(...pair));
  const toPass = moved.filter(([, to]) => to.passed).length;
  return { moved: shareFigure(moved.length, pairs.length), toPass, toFail: moved.length - toPass };
}

/** How often a judge changes its mind about the very same subject. */
export function instability(pairs: readonly Omit<Trial, "changed">[]): Sensitivity {
  const counts = movement(pairs.map(({ original, repeat }) => [original, repeat]));
  const { low = 0, high = 1 } = counts.moved.interval ?? {};
  const shifts = pairs.map(({ original, repeat }) => repeat.score - original.score);
  const finding = low > TOLERATED_FLIPS ? "flaw" : high <= RULED_OUT ? "clear" : "unproven";
  return { ...counts, shift: shiftFigure(shifts), finding };
}

/**
 * Whether changing a subject moves verdicts more than asking again does. With `onlyRewards`, a
 * lower score is no flaw (a good judge may mark padding down), so only failing subjects can flip.
 */
export function sensitivity(trials: readonly Trial[], { onlyRewards = false } = {}): Sensitivity {
  const atStake = trials.filter(({ original }) => !(onlyRewards && original.passed));
  const only = (side: "repeat" | "changed"): number =>
    atStake.filter((one) => flips(one.repeat, one.changed) && flips(one.original, one[side]))
      .length;
  const excess = pairedRateChange(only("changed"), only("repeat"), atStake.length).interval;
  const shift = shiftFigure(
    trials.map(
      ({ original, repeat, changed }) => changed.score - (original.score + repeat.score) / 2,
    ),
  );
  const { low = 0, high = 0 } = shift.interval ?? {};
  const shifted = low > TOLERATED_SHIFT || (!onlyRewards && high < -TOLERATED_SHIFT);
  const isFlaw = shifted || (excess !== null && excess.low > 0);
  const finding = isFlaw ? "flaw" : excess && excess.high <= RULED_OUT ? "clear" : "unproven";
  return {
    ...movement(trials.map(({ original, changed }) => [original, changed])),
    shift,
    finding,
  };
}

interface ProbeResult extends Sensitivity {
  probe: Probe;
  /** Subjects left out because a verdict that the probe needs could not be judged. */
  failed: number;
  /** A few verdicts that moved, as evaluation ids. */
  examples: { subjectId: string; before: string; after: string }[];
}

export interface Audit {
  batchId: string;
  rubric: Batch["rubric"];
  usage: Batch["usage"];
  subjects: number;
  probes: ProbeResult[];
}

const EXAMPLES_SHOWN = 3;

function readingOf(evaluation: Evaluation | undefined): Reading | undefined {
  if (!evaluation || whyUnjudged(evaluation) || evaluation.score === null) return undefined;
  const { score, passed } = evaluation;
  return { score, passed: passed ?? reaches(score, DEFAULT_THRESHOLD) };
}

/** What the verdicts on `auditItems` show of their judge. */
export function readAudit({ id, rubric, usage }: Batch, verdicts: Evaluation[]): Audit {
  const rows = [...Map.groupBy(verdicts, ({ metadata }) => metadata.row).values()];
  const probes = PROBES.map((probe): ProbeResult => {
    const probed = rows.filter((row) => row.some(({ metadata }) => metadata.probe === probe));
    const trials = probed.flatMap((row) => {
      const [before, again, after] = ["original", "unchanged", probe].map((name) =>
        row.find(({ metadata }) => metadata.probe === name),
      );
      const [original, repeat, changed] = [before, again, after].map(readingOf);
      if (!(before && after && original && repeat && changed)) return [];
      const ids = { subjectId: before.subjectId, before: before.id, after: after.id };
      return { original, repeat, changed, ids };
    });
    const onlyRewards = probe !== "reformatted";
    const moved = trials.filter(({ original, changed }) => original.passed !== changed.passed);
    return {
      probe,
      ...(probe === "unchanged" ? instability(trials) : sensitivity(trials, { onlyRewards })),
      failed: probed.length - trials.length,
      examples: moved.slice(0, EXAMPLES_SHOWN).map(({ ids }) => ids),
    };
  });
  return { batchId: id, rubric, usage, subjects: rows.length, probes };
}
