// A test asks only whether the judge passes a case. So one that people fail and the judge passes
// makes a suite look sound, and whoever adds it has to be told.
import type { Page } from "./common.ts";
import type { Evaluation, HistoryQuery } from "./evaluations.ts";

export const MISSED_FAILURE =
  "People failed this output and the judge passes it, so the case will pass too, and guards nothing yet. Improve the rubric or the judge until this case fails on its recorded output.";

const MOST_READ = 50;

/** Whether half or more of those who labelled its subject fail it, and the newest verdict passes it. */
export async function isMissedFailure(
  evaluation: Evaluation,
  list: (query: Omit<HistoryQuery, "metadata">) => Promise<Page<Evaluation>>,
): Promise<boolean> {
  const { subjectDigest, rubric } = evaluation;
  if (!subjectDigest) return false;
  const about = {
    subjectDigest,
    rubric: rubric.id,
    status: "Submitted",
    limit: MOST_READ,
  } as const;
  const { items: reviews } = await list({ ...about, evaluator: "Human" });
  // A review that is incomplete does not pass, though nobody may have found a fault.
  const decided = reviews.filter(
    ({ passed, outcome }) => passed !== null && outcome !== "Incomplete",
  );
  const failing = decided.filter(({ passed }) => !passed);
  if (failing.length === 0 || 2 * failing.length < decided.length) return false;
  const isTried = ({ id, purpose }: Evaluation): boolean =>
    id !== evaluation.id && (purpose === "Experiment" || purpose === "SelfCheck");
  const verdicts = [...(await list(about)).items, evaluation];
  return verdicts.find((one) => one.evaluator.type !== "Human" && !isTried(one))?.passed === true;
}
