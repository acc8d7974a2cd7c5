import type { FC } from "hono/jsx";
import { listRunCases } from "../../../actions/runs/cases.ts";
import { cancelRun, compareRun, getRun, listRuns } from "../../../actions/runs/runs.ts";
import type { Run } from "../../../api/runs.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import { pinName } from "../../components/evaluation-table.tsx";
import { Stats, Time } from "../../components/facts.tsx";
import { type Option, Post, Select } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Notice, PausedNotice, Prose } from "../../components/notices.tsx";
import { Pager } from "../../components/table.tsx";
import { count, day, decimal, money, percent, plural, range } from "../../format.ts";
import { at } from "../../links.ts";
import { page } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { Cases } from "./cases.tsx";
import { Comparison } from "./comparison.tsx";
import { RunProgress, StateBadge } from "./outcome.tsx";

const BASELINES_OFFERED = 30;

const Result: FC<{ run: Run }> = ({ run }) => {
  const { result, usage } = run;
  if (!result) {
    return (
      <Card title="Progress" aside={<StateBadge state={run.paused ? "Paused" : run.status} />}>
        <RunProgress run={run} />
        <p class="muted">{`${count(run.submitted)} of ${count(run.total)} judged, ${count(run.failed)} could not be`}</p>
      </Card>
    );
  }
  const { passRate, meanScore } = result;
  const stats = [
    { name: "Pass rate", value: percent(passRate.value), note: range(passRate.interval, percent) },
    { name: "Mean score", value: decimal(meanScore.value), note: range(meanScore.interval) },
    { name: "Could not judge", value: count(result.unjudged), note: "In no figure" },
    { name: "Cost", value: money(usage.cost), note: plural(usage.calls, "model call") },
  ];
  return (
    <Card title={["Result ", <StateBadge state={result.outcome} />]}>
      <Stats stats={stats} />
      <ul class="tree">
        {result.checks.map(({ outcome, message }) => (
          <li>
            <StateBadge state={outcome} /> <Prose text={message} />
          </li>
        ))}
      </ul>
    </Card>
  );
};

const BaselineForm: FC<{ run: Run; others: Run[]; chosen?: string }> = ({
  run,
  others,
  chosen,
}) => {
  const options = others.map(
    ({ id, createdAt }): Option => [id, `${day(createdAt)}, ${createdAt.slice(11, 19)} UTC`],
  );
  return (
    <form class="fields">
      <Select
        label="Compare with"
        name="baseline"
        options={[["", run.baseline ? "Its own baseline" : "No run"], ...options]}
        value={chosen}
      />
      <button type="submit">Compare</button>
    </form>
  );
};

export const runPages = [
  page.get("/runs/{id}", ["read", "evaluate"], async ({ ctx, params: { id }, url, http }) => {
    const run = await getRun(ctx, id);
    const baseline = http.req.query("baseline") || undefined;
    const [cases, siblings, comparison] = await Promise.all([
      listRunCases(ctx, id, { limit: LIMITS.pageSize, cursor: http.req.query("cursor") }),
      listRuns(ctx, { name: run.name, limit: BASELINES_OFFERED }),
      run.result && (baseline ?? run.baseline) ? compareRun(ctx, id, { baseline }) : undefined,
    ]);
    const others = siblings.items.filter((other) => other.id !== id && other.result);
    const rubrics = new Set(run.judgings.map(({ rubric }) => pinName(rubric)));
    const against = baseline ?? run.baseline?.runId;
    const lead = (
      <>
        {plural(run.cases, "case")} · {[...rubrics].join(", ")} · <Time at={run.createdAt} />
      </>
    );
    const body = (
      <div class="stack" data-refresh={run.status === "Running" ? "" : undefined}>
        <Heading title={run.name} lead={lead} under={["Test runs", "/runs"]}>
          {run.result && others.length > 0 && (
            <BaselineForm run={run} others={others} chosen={baseline} />
          )}
          {run.status === "Running" && may(ctx.caller, "evaluate") && (
            <Post to={at`/runs/${id}/cancel`} confirm="Cancel this run?">
              Cancel
            </Post>
          )}
        </Heading>
        {run.warnings.map((warning) => (
          <Notice tone="warn">{warning}</Notice>
        ))}
        {run.abandoned && (
          <Notice tone="warn">Its outputs stopped coming, as when its command is killed.</Notice>
        )}
        <PausedNotice paused={run.paused} />
        <Result run={run} />
        {comparison && (
          <Card
            title="Against the baseline"
            aside={against ? <a href={at`/runs/${against}`}>See that run</a> : run.baseline?.name}
          >
            <Comparison comparison={comparison} />
          </Card>
        )}
        <Card title="Case by case">
          <Cases cases={cases.items} comparison={comparison} />
        </Card>
        <Pager url={url} next={cases.nextCursor} />
      </div>
    );
    return { title: run.name, body };
  }),
  page.post("/runs/{id}/cancel", ["evaluate"], async ({ ctx, params: { id }, http }) => {
    await cancelRun(ctx, id);
    return goTo(http, at`/runs/${id}`);
  }),
];
