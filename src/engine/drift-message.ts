import type { DriftReport } from "../api/drift.ts";
import type { Cause } from "../stats/drift-cause.ts";

type Finding = Omit<DriftReport, "message">;

const CAUSES: Record<Cause, string> = {
  subjects: "The drop shows under an unchanged judge, so the subjects got worse.",
  judge: "The very same subjects now score lower, so the judging changed.",
  both: "The very same subjects now score lower, though by too little to explain it all.",
  unclear: "Judge some earlier subjects again to tell a stricter judge from worse subjects.",
};

function headline(finding: Finding): string {
  const { alert, score, criteria, slices, focus, previous, current } = finding;
  if (previous.count === 0) return "There are no previous verdicts to compare with.";
  if (current.count === 0) return "There are no current verdicts to compare.";
  const slice = slices.find((one) => one.alert);
  if (!alert && slice) {
    return `No drop beyond noise overall, but there is one where ${slice.key} is "${slice.value}".`;
  }
  if (!alert) return score.interval ? "No drop beyond noise." : "Too few subjects to tell.";
  const drift = criteria.find(({ key }) => key === focus) ?? score;
  const [before, after] = [drift.previous, drift.current].map(({ value }) => value?.toFixed(3));
  return `${focus === null ? "The score" : `"${focus}"`} fell from ${before} to ${after}.`;
}

/** A drift report in a few sentences, for a terminal, a page or an alert. */
export function driftMessage(finding: Finding): string {
  const { judgeChanges, cause } = finding;
  const changes = new Intl.ListFormat("en").format(judgeChanges);
  return [headline(finding), changes && `The ${changes} changed.`, cause && CAUSES[cause]]
    .filter(Boolean)
    .join(" ");
}
