import type { Statement } from "../../stats/calibration-report.ts";
import type { Judge } from "./judges.ts";
import type { Weighed } from "./weighing.ts";

/** Why a judge's figures say nothing of the judge that is in use, if they do not. */
export function aboutJudge({ hasWording, summary }: Judge, isWanted: boolean): Statement[] {
  if (hasWording && isWanted) return [];
  const other = hasWording
    ? "another model, prompt or setting"
    : `the wording or rules of ${summary.version ?? "a draft"}`;
  const message = `The present judge is unproven: these figures are of a judge with ${other}. Judge the labelled subjects again.`;
  return [{ code: "other_judge", message }];
}

export function aboutDraw({ basis, samples, unanswered }: Weighed): Statement[] {
  if (basis === "chosen" && samples.length > 0) {
    const message =
      "None of these labels was drawn at random, so the figures describe their subjects alone, and not the traffic. Label the random lane of the review queue.";
    return [{ code: "chosen_labels", message }];
  }
  if (unanswered.size === 0) return [];
  const message = `Of ${samples.length + unanswered.size} subjects drawn, ${unanswered.size} ${unanswered.size === 1 ? "was" : "were"} skipped or left without a label to use. The intervals allow for any answer on those.`;
  return [{ code: "labels_missing", message }];
}
