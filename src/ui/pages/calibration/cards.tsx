import type { FC } from "hono/jsx";
import { storedCalibration } from "../../../actions/calibration/stored.ts";
import { listEvaluations } from "../../../actions/evaluations/evaluations.ts";
import type { Basis } from "../../../api/calibration.ts";
import type { Context } from "../../../engine/context.ts";
import {
  type CalibrationReport,
  doubtAbout,
  type Measure,
  WHY_SHARES_DIFFER,
} from "../../../stats/calibration-report.ts";
import type { Estimate } from "../../../stats/estimate.ts";
import { aboutUnreached } from "../../../stats/summary.ts";
import { type Stat, Stats } from "../../components/facts.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge, Empty, type Tone } from "../../components/notices.tsx";
import {
  count,
  decimal,
  type Format,
  NONE,
  percent,
  plural,
  range,
  signed,
  words,
} from "../../format.ts";
import { at, page } from "../../page.tsx";
import { openRubric } from "../rubrics/frame.tsx";

const TONES: Record<CalibrationReport["assessment"], Tone> = {
  "well-calibrated": "good",
  "usable-with-adjustment": "warn",
  "needs-attention": "bad",
};

export const Assessment: FC<{ of: CalibrationReport }> = ({ of }) => {
  const doubt = doubtAbout(of);
  return (
    <Badge tone={doubt ? "warn" : TONES[of.assessment]}>{doubt ?? words(of.assessment)}</Badge>
  );
};

type Props = { report: CalibrationReport };

export function measureStats(report: Pick<CalibrationReport, Measure | "intervals">): Stat[] {
  const stat = (name: string, measure: keyof typeof report.intervals, format: Format): Stat => ({
    name,
    value: format(report[measure]),
    note: range(report.intervals[measure], format),
  });
  return [
    stat("Agreement on pass or fail", "agreement", percent),
    stat("Failures caught", "failureRecall", percent),
    stat("Kappa", "kappa", decimal),
    stat("Correlation", "correlation", decimal),
    stat("Bias (+ is lenient)", "bias", signed),
  ];
}

const Cell: FC<{ n: number; share?: number; tone: string; name: string }> = ({
  n,
  share,
  tone,
  name,
}) => (
  <td class={n > 0 ? tone : "plain"}>
    <span class="figure">{count(n)}</span>
    <p class="note">{name}</p>
    {share !== undefined && <p class="note">{percent(share)} of traffic</p>}
  </td>
);

export const ConfusionCard: FC<Props> = ({
  report: { confusion, confusionShares: shares, threshold, cutoff },
}) => (
  <Card
    title="Pass or fail"
    aside={`At ${decimal(threshold)}${cutoff === threshold ? "" : `, and the judge at ${decimal(cutoff)}`}`}
  >
    <table class="matrix">
      <tr>
        <td />
        <th scope="col">People fail</th>
        <th scope="col">People pass</th>
      </tr>
      <tr>
        <th scope="row">Judge passes</th>
        <Cell n={confusion.fp} share={shares?.fp} tone="bad" name="Missed failure" />
        <Cell n={confusion.tp} share={shares?.tp} tone="info" name="Both pass" />
      </tr>
      <tr>
        <th scope="row">Judge fails</th>
        <Cell n={confusion.tn} share={shares?.tn} tone="info" name="Both fail" />
        <Cell n={confusion.fn} share={shares?.fn} tone="bad" name="False alarm" />
      </tr>
    </table>
    {shares && <p class="note">{WHY_SHARES_DIFFER}</p>}
  </Card>
);

export function adviceOn({ adjustment, cutoff }: CalibrationReport): string {
  if (adjustment.method === "none") return `No cutoff is shown to beat ${decimal(cutoff)}.`;
  const gain = `${percent(adjustment.agreement)} (${range(adjustment.interval, percent)})`;
  return `Passing from ${decimal(adjustment.threshold)} would agree ${gain}, on labels held out.`;
}

function corrected(name: string, figure: Estimate["passRate"], format: Format): Stat {
  const note = (
    <>
      {range(figure, format)}
      <br />
      {figure.reached.low > figure.low || figure.reached.high < figure.high
        ? `For those that labels reach, ${range(figure.reached, format)}`
        : `The judge alone says ${format(figure.judgeOnly.mean)}`}
    </>
  );
  return { name, value: format(figure.mean), note };
}

/** The estimate counts an output each time that it came, so it may have more labels than subjects. */
function restsOn({ labelled, unlabelled, passRate }: Estimate, basis?: Basis): string {
  const picked = basis === "all" ? "" : " drawn at random";
  const others = unlabelled > 0 ? `, and the judge's scores on ${plural(unlabelled, "other")}` : "";
  return `From people's labels on ${plural(labelled, "output")}${picked}, counting repeats${others}. About ${count(passRate.moreLabelsToHalve)} more, drawn at random, would halve the pass rate's interval.`;
}

export const EstimateCard: FC<{ report: CalibrationReport & { basis?: Basis } }> = ({
  report: { estimate, basis },
}) => (
  <Card title="What people would say of all traffic">
    {estimate ? (
      <>
        <Stats
          stats={[
            corrected("Corrected pass rate", estimate.passRate, percent),
            corrected("Corrected mean score", estimate, decimal),
          ]}
        />
        <p class="muted">{restsOn(estimate, basis)}</p>
        {estimate.missingShare > 0 && <p class="muted">{aboutUnreached(estimate)}</p>}
      </>
    ) : (
      <Empty title="No estimate yet">
        It needs labels on subjects drawn at random, and judged traffic that has none.
      </Empty>
    )}
  </Card>
);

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
