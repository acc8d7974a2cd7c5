import { count, percentage } from "../core/phrases.ts";
import type { Estimate } from "./estimate.ts";
import type { Summary } from "./summary.ts";

/** Who is missing from a summary, and what to do about it, for a terminal, a page or an alert. */
export function leftOutOf(summary: Summary): string[] {
  const { failed, capped, missingShare, agentFailed, repeats, unnamedRepeats } = summary;
  const missing = [
    failed > 0 && `${count(failed, "subject")} could not be judged`,
    capped > 0 && `a daily cap passed over ${count(capped, "subject")}`,
  ].filter(Boolean);
  return [
    summary.withheld &&
      "Figures on so few subjects are withheld while you have a review task open on one of them.",
    missing.length > 0 &&
      `${percentage(missingShare)} have no verdict: ${missing.join(", and ")}. The figures are of the rest, and the intervals allow for any verdict on these.`,
    capped > 0 &&
      "A cap keeps each day's first arrivals. For a fair sample, lower the sample rate until the cap is not reached.",
    agentFailed > 0 && `${count(agentFailed, "run")} ended with no reply to judge.`,
    repeats > 0 &&
      `Not counted: ${count(repeats, "later evaluation")} of the same records. To see another judge's verdicts, group by model or version.`,
    unnamedRepeats > 0 &&
      `${count(unnamedRepeats, "of them was", "of them were")} known by content alone and may be other customers', which the intervals allow for. Give each subject a subjectId.`,
  ].filter((sentence) => typeof sentence === "string");
}

export function aboutUnreached({ missingShare }: Estimate): string {
  return `No label speaks for ${percentage(missingShare)} of them: those that came after the last labelled draw, those that a cap passed over, and those like the ones that were skipped or never drawn. The corrected interval allows for any answer on these. Draw and label more to narrow it.`;
}
