import type { FC } from "hono/jsx";
import { listEvaluations } from "../../actions/evaluations/evaluations.ts";
import { listPauses } from "../../actions/models/pauses.ts";
import { overview } from "../../actions/statistics/statistics.ts";
import { type Overview, OverviewQuery, type RubricOverview } from "../../api/statistics.ts";
import { may } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { DayCharts } from "../charts/days.tsx";
import { Stats } from "../components/facts.tsx";
import { ButtonLink } from "../components/fields.tsx";
import { Card, Heading, homeOf } from "../components/layout.tsx";
import { Badge, Empty, PausedNotice } from "../components/notices.tsx";
import { Counted, LeftOut, Periods, summaryStats } from "../components/summary.tsx";
import { Pager } from "../components/table.tsx";
import { clip, decimal, signed } from "../format.ts";
import { at, page, queryOf } from "../page.tsx";

const RUBRICS_PER_PAGE = 10;

const DriftBadge: FC<{ drift: RubricOverview["drift"] }> = ({
  drift: { alert, undecided, score, passRate, failedShare, criteria },
}) => {
  const worst = criteria.find((criterion) => criterion.alert);
  if (worst) {
    return <Badge tone="bad">{`Drift: ${clip(worst.key, 28)} fell ${decimal(worst.drop)}`}</Badge>;
  }
  if (score.alert) return <Badge tone="bad">Drift: the score fell {decimal(score.drop)}</Badge>;
  if (passRate.alert) return <Badge tone="bad">Drift: the pass rate fell</Badge>;
  if (failedShare.alert) return <Badge tone="bad">Drift: more could not be judged</Badge>;
  if (alert) return <Badge tone="bad">Drift: more runs left no reply</Badge>;
  if (score.drop === null || !score.interval) return <Badge>Too early to tell drift</Badge>;
  if (undecided) return <Badge tone="warn">Drift may be hidden</Badge>;
  return <Badge>No drift: {signed(-score.drop)} this week</Badge>;
};

const RubricCard: FC<{ item: RubricOverview; period: Overview }> = ({ item, period }) => {
  const home = at`/rubrics/${item.rubric.key}`;
  const title = (
    <>
      <a href={`${home}/trend`}>{item.rubric.name}</a>{" "}
      <span class="version">{item.rubric.version ?? "draft"}</span>
    </>
  );
  const drift = (
    <a class="bare" href={`${home}/change`}>
      <DriftBadge drift={item.drift} />
    </a>
  );
  // Calibration reads every label, so the page does not wait for it.
  const trust = (
    <div data-load={`${home}/calibration/brief`}>
      <a class="note" href={`${home}/calibration`}>
        See the calibration
      </a>
    </div>
  );
  return (
    <Card title={title} aside={drift}>
      <Stats stats={[...summaryStats(item), { name: "Judge agrees with people", value: trust }]} />
      <LeftOut of={item} />
      <DayCharts series={{ ...period, days: item.days }} />
    </Card>
  );
};

const FirstSteps: FC<{ ctx: Context }> = ({ ctx: { caller } }) => (
  <>
    <Heading title="Welcome to Assay" lead="Nothing has been judged yet. Here is how to begin." />
    <div class="steps">
      <Card title="1. Say what good looks like">
        <p class="muted">Mark some outputs and get a draft rubric, or take one that ships.</p>
        <div class="row">
          {may(caller, "admin") && <ButtonLink to="/editor/start">Start from outputs</ButtonLink>}
          <ButtonLink to="/rubrics">See the rubrics</ButtonLink>
        </div>
      </Card>
      <Card title="2. Connect a model">
        <p class="muted">Any OpenAI-compatible server can judge. Rules and people need none.</p>
        {may(caller, "admin") && <ButtonLink to="/settings/models">Add a model</ButtonLink>}
      </Card>
      <Card title="3. Judge something">
        <p class="muted">Paste an output and read its verdict, criterion by criterion.</p>
        {may(caller, "evaluate") && (
          <a class="button primary" href="/evaluate">
            Evaluate
          </a>
        )}
      </Card>
    </div>
    <p class="muted">
      To see every page with sample data first, run <code>assay demo</code>.
    </p>
  </>
);

export const overviewPage = page.get(
  "/",
  ["read", "evaluate", "review"],
  async ({ ctx, url, http }) => {
    if (!may(ctx.caller, "read")) return http.redirect(homeOf(ctx.caller));
    const query = { ...queryOf(http, OverviewQuery), limit: RUBRICS_PER_PAGE };
    const [period, pauses] = await Promise.all([overview(ctx, query), listPauses(ctx)]);
    const isQuiet = period.items.length === 0;
    const mayBeNew = isQuiet && pauses.items.length === 0;
    if (mayBeNew && (await listEvaluations(ctx, { limit: 1 })).items.length === 0) {
      return { title: "Overview", body: <FirstSteps ctx={ctx} /> };
    }
    const body = (
      <>
        <Heading title="Overview" lead="Ranges and shaded bands are 95% intervals. Days are UTC.">
          <Periods url={url} days={query.days} />
        </Heading>
        <Counted url={url} population={period.population} />
        {pauses.items.map((paused) => (
          <PausedNotice paused={paused} />
        ))}
        {isQuiet && (
          <Card>
            <Empty title="No rubric was used in this period">
              Earlier verdicts, trials and inline rubrics are under{" "}
              <a href="/evaluations">Evaluations</a>.
            </Empty>
          </Card>
        )}
        {period.items.map((item) => (
          <RubricCard item={item} period={period} />
        ))}
        <Pager url={url} next={period.nextCursor} />
      </>
    );
    return { title: "Overview", body };
  },
);
