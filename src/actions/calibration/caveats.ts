import type { Statement } from "../../stats/calibration-report.ts";
import type { Judge } from "./judges.ts";
import type { Weighed } from "./weighing.ts";

const MOSTLY_UNREACHED = 0.5;

/** Why a judge's figures say nothing of the judge that is in use, if they do not. */
export function judgeCaveats({ hasWording, summary }: Judge, isWanted: boolean): Statement[] {
  if (hasWording && isWanted) return [];
  const other = hasWording
    ? "another model, prompt or setting"
    : `the wording or rules of ${summary.version ?? "a draft"}`;
  const message = `The judge in use is unproven: these figures are of a judge with ${other}. Judge the labelled subjects again.`;
  return [{ code: "other_judge", message }];
}

export function samplingCaveats({
  basis,
  samples,
  unanswered,
  unjudged,
  unreached,
}: Weighed): Statement[] {
  const drawn = samples.length + unanswered.size + unjudged.size;
  const statements: (Statement | false)[] = [
    basis === "chosen" &&
      samples.length > 0 && {
        code: "chosen_labels",
        message:
          "None of these labels was drawn at random, so the figures describe their subjects alone, and not the traffic. Label the random lane of the review queue.",
      },
    unanswered.size > 0 && {
      code: "labels_missing",
      message: `Skipped, or left without a label to use: ${unanswered.size} of the ${drawn} subjects drawn. The intervals allow for any answer on those.`,
    },
    unjudged.size > 0 && {
      code: "verdicts_missing",
      message: `Labelled, with no verdict from this judge: ${unjudged.size} of the ${drawn} subjects drawn. The intervals allow for any verdict on those. Judge them to narrow the intervals.`,
    },
    unreached > MOSTLY_UNREACHED && {
      code: "traffic_unreached",
      message: `These figures say nothing of ${(100 * unreached).toFixed(0)}% of the traffic, from which no label has been drawn. Fill the review queue again.`,
    },
  ];
  return statements.filter((statement) => statement !== false);
}
