import type { Child, FC } from "hono/jsx";
import { type Excerpts, excerptsOf } from "../../../actions/excerpts.ts";
import { runPoints } from "../../../actions/points.ts";
import {
  cancelRun,
  compareRun,
  getRun,
  listRunCases,
  listRuns,
  namedRunCases,
} from "../../../actions/runs/runs.ts";
import type { Run, RunCase, RunComparisonReply } from "../../../api/runs.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { Change } from "../../../stats/paired-change.ts";
import { type Difference, Differences } from "../../components/differences.tsx";
import { Stats, Time } from "../../components/facts.tsx";
import { type Option, Post, Select } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge, Notice, PausedNotice, Prose, type Tone } from "../../components/notices.tsx";
import { PointsCard } from "../../components/points.tsx";
import { isMachineMade } from "../../components/subject-link.tsx";
import { Pager, RowLink, Table } from "../../components/table.tsx";
import { pinName, Score } from "../../components/verdict.tsx";
import {
  count,
  day,
  decimal,
  money,
  NONE,
  percent,
  plural,
  range,
  signed,
  words,
} from "../../format.ts";
import { at, goTo, page, refreshFor } from "../../page.tsx";
import { RunProgress, StateBadge, TONES } from "./list.tsx";

/** A case leads to its worst verdict, which is the one that someone will want to read. */
const Name: FC<{ of: RunCase; excerpts: Excerpts }> = ({ of: { name, verdicts }, excerpts }) => {
  const [worst] = verdicts.toSorted((a, b) => (a.score ?? -1) - (b.score ?? -1));
  if (!worst) return <span class="clip">{name}</span>;
  const lines = isMachineMade(name) ? verdicts.slice(0, 1).flatMap(excerpts) : [];
  return (
    <>
      <RowLink to={at`/evaluations/${worst.evaluationId}`}>{name}</RowLink>
      {lines.map((line) => (
        <span class="clip note">{line}</span>
      ))}
    </>
  );
};

/** The case lacks verdicts only because the run was cancelled. */
function wasCutOff(run: Run, { status, verdicts }: RunCase): boolean {
  return (
    run.status === "Cancelled" && status === "Unjudged" && !verdicts.some(({ error }) => error)
  );
}

interface CasesProps {
  label: string;
  run: Run;
  cases: RunCase[];
  excerpts: Excerpts;
  comparison?: RunComparisonReply;
}

const Cases: FC<CasesProps> = ({ excerpts, label, run, cases, comparison }) => {
  const moved = new Map(comparison?.moved.map((one) => [one.id, one]));
  const apart = new Set([comparison?.unpaired ?? [], comparison?.incomparable ?? []].flat());
  const changeIn = ({ name }: RunCase): number => moved.get(name)?.difference ?? 0;
  const before = ({ name, score }: RunCase): number | null =>
    apart.has(name) ? null : (moved.get(name)?.baseline ?? score);
  return (
    <Table
      label={label}
      rows={cases.toSorted((a, b) => changeIn(a) - changeIn(b))}
      columns={[
        { head: "Case", class: "name", cell: (one) => <Name of={one} excerpts={excerpts} /> },
        {
          head: "Result",
          cell: (one) =>
            wasCutOff(run, one) ? <Badge>Not run</Badge> : <StateBadge state={one.status} />,
        },
        {
          head: "Score",
          cell: ({ score, status }) => <Score value={score} tone={TONES[status]} />,
        },
        comparison !== undefined && {
          head: "Baseline",
          class: "wide number",
          cell: (one) => decimal(before(one)),
        },
        comparison !== undefined && {
          head: "Change",
          class: "number",
          cell: (one) => (moved.has(one.name) ? <strong>{signed(changeIn(one))}</strong> : NONE),
        },
        {
          head: "Notes",
          class: "wide fill",
          cell: ({ name, critical, verdicts }) => {
            const flipped = moved.get(name)?.flipped;
            return (
              <span class="clip muted">
                {flipped && (
                  <Badge tone={flipped === "fixed" ? "good" : "bad"}>{words(flipped)}</Badge>
                )}{" "}
                {critical && <Badge tone="warn">Critical</Badge>}{" "}
                {verdicts.find(({ error }) => error)?.error?.message}
                {verdicts.some(({ ownGateFailed }) => ownGateFailed) &&
                  "Failed its own checks or criteria."}
              </span>
            );
          },
        },
      ]}
    />
  );
};

const CHANGE_TONES: Record<Change["verdict"], Tone> = {
  regression: "bad",
  improvement: "good",
  unchanged: "plain",
  inconclusive: "plain",
};

function differenceOf(name: Child, change: Change): Difference {
  return {
    name,
    before: change.baseline,
    after: change.current,
    change: change.difference,
    interval: change.interval,
    tone: CHANGE_TONES[change.verdict],
    finding:
      change.verdict === "unchanged" && change.difference ? "Within noise" : words(change.verdict),
    basis: plural(change.n, "case"),
  };
}

const Comparison: FC<{ comparison: RunComparisonReply }> = ({ comparison }) => {
  const { score, passRate, gates, breakage, criteria, unpaired, incomparable } = comparison;
  const leftOut = [
    unpaired.length > 0 && `${plural(unpaired.length, "case")} scored in only one run`,
    incomparable.length > 0 &&
      `${plural(incomparable.length, "case")} with another input, rubric or judge`,
  ].filter(Boolean);
  const rows = [
    differenceOf(<strong>Mean score</strong>, score),
    differenceOf(<strong>Pass rate</strong>, passRate),
    ...gates.map((gate) =>
      differenceOf(<strong>{gate.key ? `Gate ${gate.key} met` : "All gates met"}</strong>, gate),
    ),
    ...criteria.map((change) => differenceOf(change.key, change)),
  ];
  return (
    <>
      {leftOut.length > 0 && <p class="note">Left out: {leftOut.join(", and ")}.</p>}
      {breakage.verdict === "regression" && (
        <Notice tone="bad">{`${plural(breakage.broken.length, "case")} broke, as repeats show.`}</Notice>
      )}
      <Differences of="Measure" rows={rows} />
    </>
  );
};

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
    // One page sorts its own cases worst first. With more, the worst could be on any.
    const fell = (
      cases.nextCursor && !url.searchParams.has("cursor") ? (comparison?.moved ?? []) : []
    )
      .filter(({ difference, flipped }) => difference < 0 || flipped === "broken")
      .map((one) => one.id);
    const fallen = await namedRunCases(ctx, id, fell.slice(0, LIMITS.pageSize));
    const unnamed = [...fallen, ...cases.items].filter(({ name }) => isMachineMade(name));
    const excerpts = await excerptsOf(
      ctx,
      unnamed.flatMap(({ verdicts }) => verdicts.slice(0, 1)),
    );
    const hasPoints = run.result && cases.items.some(({ criteriaDigest }) => criteriaDigest);
    const points = hasPoints ? await runPoints(ctx, id) : undefined;
    const others = siblings.items.filter((other) => other.id !== id && other.result);
    const rubrics = new Set(run.judgings.map(({ rubric }) => pinName(rubric)));
    const against = baseline ?? run.baseline?.runId;
    const lead = (
      <>
        {plural(run.cases, "case")} · {[...rubrics].join(", ")} · <Time at={run.createdAt} />
      </>
    );
    const body = (
      <div class="stack" data-refresh={refreshFor(run.status)}>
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
        <PointsCard points={points} />
        {fallen.length > 0 && (
          <Card
            title="Cases that fell"
            aside={
              fell.length > fallen.length && `The worst ${fallen.length} of ${count(fell.length)}`
            }
          >
            <Cases
              label="Cases that fell"
              run={run}
              cases={fallen}
              excerpts={excerpts}
              comparison={comparison}
            />
          </Card>
        )}
        <Card title="Case by case">
          <Cases
            label="Cases"
            run={run}
            cases={cases.items}
            excerpts={excerpts}
            comparison={comparison}
          />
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
