import type { Evaluation } from "../../api/evaluations.ts";
import type { TaskVerdict } from "../../api/reviews.ts";
import type { Context } from "../../engine/context.ts";
import { readHistory } from "../../store/history/list.ts";
import { evaluationView } from "../../store/history/views.ts";
import { taskHiding } from "../../store/history/withheld.ts";
import { tellApart } from "../calibration/labels.ts";
import { blindOf } from "./blind.ts";
import { selectionOf } from "./evaluations.ts";

const PEOPLE_SHOWN = 10;

/**
 * People's reviews of what a judge judged, on any version of its rubric, newest first. Someone who
 * is yet to review the subject is given none, as other people's answers would sway them too.
 */
export async function reviewsBeside(ctx: Context, verdict: Evaluation): Promise<TaskVerdict[]> {
  const { subjectDigest, evaluator, rubric, criteria } = verdict;
  if (!subjectDigest || evaluator.type === "Human" || criteria.length === 0) return [];
  const blind = await blindOf(ctx);
  if (taskHiding(blind, verdict)) return [];
  const filter = { subjectDigest, rubric: rubric.id, evaluator: "Human" };
  const selection = await selectionOf(ctx, { ...filter, status: "Submitted" }, blind);
  const { items } = await readHistory(ctx, selection, { limit: PEOPLE_SHOWN });
  const shownAs = await tellApart(ctx, items);
  return items.map((row) => ({ ...evaluationView(row), shownAs: shownAs(row) }));
}
