import type { DriftReport } from "../../api/statistics.ts";
import { percentage } from "../../core/phrases.ts";
import type { Drift } from "../../stats/drift.ts";
import type { Cause } from "../../stats/drift-cause.ts";

type Finding = Omit<DriftReport, "message">;

const CAUSES: Record<Cause, string> = {
  subjects: "The drop shows under an unchanged judge, so the subjects got worse.",
  judge: "The very same subjects now score lower, so the judging changed.",
  both: "The very same subjects now score lower, though by too little to explain it all.",
  unclear: "Judge some earlier subjects again to tell a stricter judge from worse subjects.",
};

function percent(share: number | null): string {
  return percentage(share ?? 0);
}

function moved(what: string, { previous, current, alert }: Drift): string | false {
  return alert && `${what} from ${percent(previous.value)} to ${percent(current.value)}.`;
}

function alerts(finding: Finding): (string | false)[] {
  const { score, criteria, focus, passRate, failedShare, agentFailedShare } = finding;
  const mean = criteria.find(({ key }) => key === focus) ?? score;
  const [before, after] = [mean.previous, mean.current].map(({ value }) => value?.toFixed(3));
  return [
    mean.alert
      ? `${focus === null ? "The score" : `"${focus}"`} fell from ${before} to ${after}.`
      : moved("The pass rate fell", passRate),
    moved("The share that could not be judged rose", failedShare),
    moved("The share of runs that left no reply rose", agentFailedShare),
  ];
}

function withoutAlert(finding: Finding): string {
  const { undecided, score, criteria, slices, threshold, previous, current } = finding;
  if (previous.count === 0) return "There are no previous verdicts to compare with.";
  if (current.count === 0) return "There are no current verdicts to compare.";
  if (!score.interval) return "Too few subjects to tell.";
  if (undecided && current.unnamedRepeats > current.capped) {
    return `There is no telling: ${current.unnamedRepeats} current evaluations repeat the same content with no subjectId. If they are different customers', the score fell. Give each subject a subjectId.`;
  }
  if (undecided) {
    return `There is no telling: a daily cap left ${previous.capped} previous and ${current.capped} current subjects unjudged, enough to hide a drop. Lower the sample rate until the cap is not reached.`;
  }
  const slice = slices.find((one) => one.alert);
  const isSlight = [score, ...criteria].some(({ interval }) => interval && interval.low > 0);
  if (!slice && isSlight)
    return `There is a drop beyond noise, within the threshold of ${threshold}.`;
  return slice
    ? `No drop beyond noise overall, but there is one where ${slice.key} is "${slice.value}".`
    : "No drop beyond noise.";
}

/** A drift report in a few sentences, for a terminal, a page or an alert. */
export function driftMessage(finding: Finding): string {
  const { alert, judgeChanges, cause } = finding;
  const changes = new Intl.ListFormat("en").format(judgeChanges);
  return [
    ...(alert ? alerts(finding) : [withoutAlert(finding)]),
    changes && `The ${changes} changed.`,
    cause && CAUSES[cause],
  ]
    .filter(Boolean)
    .join(" ");
}
