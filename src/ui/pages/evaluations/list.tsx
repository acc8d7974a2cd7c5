import type { FC } from "hono/jsx";
import { listEvaluations } from "../../../actions/evaluations/evaluations.ts";
import { exportEvaluations } from "../../../actions/evaluations/export.ts";
import {
  type ExportFormat,
  ExportQuery,
  HistoryQuery,
  historyFields,
  Purpose,
  Status,
} from "../../../api/evaluations.ts";
import type { RubricSummary } from "../../../api/rubrics.ts";
import { may } from "../../../core/caller.ts";
import { listEvaluators } from "../../../evaluators/registry.ts";
import { download } from "../../../http/replies.ts";
import { Outcome } from "../../../rubric/result.ts";
import { Time } from "../../components/facts.tsx";
import {
  ButtonLink,
  Input,
  type Option,
  RubricField,
  rubricChoices,
  Select,
} from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Empty } from "../../components/notices.tsx";
import { wordsFor } from "../../components/subject-link.tsx";
import { Pager } from "../../components/table.tsx";
import { EvaluationTable, statusName } from "../../components/verdict.tsx";
import { clip, day, words } from "../../format.ts";
import { page, queryOf, withQuery } from "../../page.tsx";
import { asShownAt, HiddenNote, showsAll } from "./traffic.tsx";

const ANY: Option = ["", "Any"];
const OUTCOMES = Outcome.options.map((outcome): Option => [outcome, words(outcome)]);
const STATUSES = Status.options.map((status): Option => [status, statusName(status)]);
const PURPOSES = Purpose.options.map((purpose): Option => [purpose, words(purpose)]);
/** As an outcome in the form: any of those that fail. */
const NOT_PASSED = "NotPassed";
const IN_SIGHT = ["rubric", "outcome", "status", "purpose", "evaluator"];
const IN_BOXES = ["subjectId", "model", "from", "to"];

/** The form's address made fit to share: no empty fields, and each filter as the API spells it. */
function tidied({ searchParams }: URL): string {
  const { tag, tagValue, ...rest } = Object.fromEntries(searchParams);
  // A withdrawn or replaced verdict keeps its outcome, and is no longer a failure to look into.
  const failing = { outcome: "", passed: "false", status: rest.status || "Submitted" };
  const given = {
    ...rest,
    ...(rest.outcome === NOT_PASSED && failing),
    ...(tag && { [`metadata.${tag.trim()}`]: tagValue }),
  };
  const filled = Object.entries(given).map(([name, value]) => [name, value?.trim() || null]);
  return withQuery("/evaluations", Object.fromEntries(filled));
}

/** A date box cannot show a time, and would erase it. */
const DayOrTime: FC<{ label: string; name: string; value?: string }> = (input) => (
  <Input {...input} hint="UTC" type={input.value?.includes("T") ? "text" : "date"} />
);

const ChipText: FC<{ name: string; value: string }> = ({ name, value }) => {
  const time = new Date(value);
  if ((name !== "from" && name !== "to") || Number.isNaN(time.getTime())) {
    return <>{clip(`${name.replace(/^metadata\./, "")}: ${value}`)}</>;
  }
  const when = value.includes("T") ? (
    <Time at={time.toISOString()} />
  ) : (
    `${day(value)} ${time.getUTCFullYear()}`
  );
  return (
    <span>
      {name === "from" ? "From" : "Before"} {when}
    </span>
  );
};

const Filters: FC<{ url: URL; rubrics: RubricSummary[] }> = ({ url, rubrics }) => {
  const given = Object.fromEntries(url.searchParams);
  const isFailing = given.passed === "false" && !given.outcome;
  const isFilter = (name: string): boolean => name in historyFields || name.startsWith("metadata.");
  const others = Object.entries(given).filter(
    ([name]) => isFilter(name) && !IN_SIGHT.includes(name) && !(isFailing && name === "passed"),
  );
  const evaluators = listEvaluators().map(({ name }) => name);
  return (
    <form class="stack tight" action="/evaluations" aria-label="Filters">
      {showsAll(url) && <input type="hidden" name="show" value="all" />}
      {others
        .filter(([name]) => !IN_BOXES.includes(name))
        .map(([name, value]) => (
          <input type="hidden" name={name} value={value} />
        ))}
      <div class="fields">
        <RubricField rubrics={rubrics} value={given.rubric} none="Any" />
        <Select
          label="Outcome"
          name="outcome"
          options={[ANY, [NOT_PASSED, "Did not pass"], ...OUTCOMES]}
          value={isFailing ? NOT_PASSED : given.outcome}
        />
        <Select
          label="Status"
          name="status"
          options={[ANY, ...STATUSES]}
          value={isFailing && given.status === "Submitted" ? "" : given.status}
        />
        <Select label="Purpose" name="purpose" options={[ANY, ...PURPOSES]} value={given.purpose} />
        <Select
          label="Evaluator"
          name="evaluator"
          options={[ANY, ...evaluators]}
          value={given.evaluator}
        />
        <button type="submit">Filter</button>
      </div>
      <details>
        <summary>Metadata, subject, model and dates</summary>
        <div class="fields">
          <Input label="Metadata key" name="tag" />
          <Input label="Metadata value" name="tagValue" />
          <Input label="Subject id" name="subjectId" value={given.subjectId} />
          <Input label="Model" name="model" value={given.model} />
          <DayOrTime label="From" name="from" value={given.from} />
          <DayOrTime label="Before" name="to" value={given.to} />
        </div>
      </details>
      {others.length > 0 && (
        <div class="row">
          {others.map(([name, value]) => (
            <a class="chip" href={withQuery(url, { [name]: null, cursor: null })} title="Remove">
              <ChipText name={name} value={value} /> ×
            </a>
          ))}
        </div>
      )}
    </form>
  );
};

export const listPages = [
  page.get("/evaluations", ["read", "evaluate"], async ({ ctx, url, http }) => {
    if (url.searchParams.has("tag")) return http.redirect(tidied(url));
    const query = asShownAt(url, queryOf(http, HistoryQuery));
    const [{ items, nextCursor }, rubrics] = await Promise.all([
      listEvaluations(ctx, query),
      rubricChoices(ctx),
    ]);
    const excerpts = await wordsFor(ctx, items);
    const isFiltered = [...url.searchParams.keys()].some((name) => name !== "show");
    const exportAs = (format: ExportFormat): string =>
      withQuery(`/evaluations/export${url.search}`, { format, cursor: null, limit: null });
    const body = (
      <>
        <Heading title="Evaluations">
          {items.length > 0 && (
            <>
              <ButtonLink to={exportAs("csv")}>Export CSV</ButtonLink>
              <ButtonLink to={exportAs("jsonl")}>JSON Lines</ButtonLink>
            </>
          )}
          {may(ctx.caller, "evaluate") && (
            <a class="button primary" href="/evaluate">
              Evaluate
            </a>
          )}
        </Heading>
        <Filters url={url} rubrics={rubrics} />
        <HiddenNote url={url} filter={query} />
        <Card>
          {items.length > 0 && <EvaluationTable evaluations={items} excerpts={excerpts} />}
          {items.length === 0 && isFiltered && (
            <Empty title="Nothing matches">
              <a href="/evaluations">Clear the filters</a>
            </Empty>
          )}
          {items.length === 0 && !isFiltered && (
            <Empty title={showsAll(url) ? "No evaluations yet" : "No traffic yet"}>
              Every verdict is kept here, whether it came from a page, a command or the API.
            </Empty>
          )}
        </Card>
        <Pager url={url} next={nextCursor} />
      </>
    );
    return { title: "Evaluations", body };
  }),
  page.get("/evaluations/export", ["read", "evaluate"], async ({ ctx, url, http }) => {
    const { format, ...filter } = asShownAt(url, queryOf(http, ExportQuery));
    return download(
      "evaluations",
      format,
      await exportEvaluations(ctx, { subjects: "first", ...filter }, format),
    );
  }),
];
