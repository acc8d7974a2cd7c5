import { storedCalibration } from "../../../actions/calibration/stored.ts";
import { listEvaluations } from "../../../actions/evaluations/evaluations.ts";
import type { Context } from "../../../engine/context.ts";
import type { CalibrationReport } from "../../../stats/calibration-report.ts";
import { count, NONE, percent, range } from "../../format.ts";
import { at } from "../../links.ts";
import { page } from "../../page.ts";
import { openRubric } from "../rubrics/frame.tsx";
import { Assessment } from "./cards.tsx";

const KEPT_MS = 600_000;

/** The calibration, cached until a new label, a change of configuration, or ten minutes. */
async function recentReport(ctx: Context, rubric: string): Promise<CalibrationReport | undefined> {
  const filter = { rubric, evaluator: "Human", status: "Submitted", limit: 1 } as const;
  const [label] = (await listEvaluations(ctx, filter)).items;
  if (!label) return undefined;
  const name = `calibration ${label.id} ${Math.floor(Date.now() / KEPT_MS)}`;
  return ctx.cached(name, async () => {
    const { rubric: shown } = await openRubric(ctx, rubric);
    return storedCalibration(ctx, `${rubric}@${shown.versionId}`);
  });
}

export const briefPage = page.get(
  "/rubrics/{key}/calibration/brief",
  ["read"],
  async ({ ctx, params: { key } }) => {
    const report = await recentReport(ctx, key);
    const href = at`/rubrics/${key}/calibration`;
    const isUnproven = report?.statements.some(({ code }) => code === "other_judge");
    const body = report?.n ? (
      <a class="bare" href={href}>
        <div class="row">
          <span class="figure">{isUnproven ? NONE : percent(report.agreement)}</span>
          <Assessment of={report} />
        </div>
        <p class="note">
          {isUnproven
            ? "The labels were judged by an earlier one"
            : `${range(report.intervals.agreement, percent)}, n = ${count(report.n)}`}
        </p>
      </a>
    ) : (
      <>
        <p class="figure">{NONE}</p>
        <p class="note">
          <a href={href}>No labels yet</a>
        </p>
      </>
    );
    return { title: "Calibration", body, part: true };
  },
);
