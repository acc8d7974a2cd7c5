import type { FC } from "hono/jsx";
import type { Evaluation, RubricPin } from "../../api/evaluations.ts";
import { causeOfUnjudged } from "../../rubric/unjudged.ts";
import { clip, subjectName } from "../format.ts";
import { at } from "../page.ts";
import { Time } from "./facts.tsx";
import { RowLink, Table } from "./table.tsx";
import { Score, toneOf, Verdict } from "./verdict.tsx";

export function pinName({ key, version }: Pick<RubricPin, "key" | "version">): string {
  return key.startsWith("inline:") ? "Inline rubric" : `${key} ${version ?? "draft"}`;
}

/** A test's output has an id of Assay's making, and is better known by its case. */
export function titleOf({ purpose, contextId, subjectId }: Evaluation): string {
  return (purpose === "Test" && contextId) || subjectName(subjectId);
}

/** Why an evaluation did not pass, in a few words. */
function remarkOn({ error, criteria, passed, unjudged, warnings }: Evaluation): string {
  if (error) return error.message;
  if (unjudged) return causeOfUnjudged(warnings).message;
  if (passed !== false) return "";
  const gates = criteria.filter(({ gateFailed }) => gateFailed);
  const weak = criteria.filter(
    ({ score, level, value, weightShare }) =>
      (level ?? value) != null && weightShare !== null && score !== null && score <= 0.5,
  );
  return (gates.length > 0 ? gates : weak).map(({ key }) => key).join(", ");
}

export const EvaluationTable: FC<{ evaluations: Evaluation[]; oneRubric?: boolean }> = ({
  evaluations,
  oneRubric,
}) => (
  <Table
    label="Evaluations"
    rows={evaluations}
    columns={[
      {
        head: "Subject",
        cell: (one) => <RowLink to={at`/evaluations/${one.id}`}>{titleOf(one)}</RowLink>,
      },
      { head: "Verdict", cell: (one) => <Verdict of={one} /> },
      {
        head: "Score",
        cell: (one) => <Score value={one.score} tone={toneOf(one)} mark={one.passThreshold} />,
      },
      {
        head: "Fell short on",
        class: "wide fill",
        cell: (one) => <span class="clip muted">{clip(remarkOn(one), 200)}</span>,
      },
      !oneRubric && {
        head: "Rubric",
        class: "wide",
        cell: ({ rubric }) => <span class="clip">{pinName(rubric)}</span>,
      },
      {
        head: "Judge",
        class: "wide",
        cell: ({ evaluator, rater, model }) => (
          <span class="clip">{(evaluator.type === "Human" ? rater : model) ?? evaluator.name}</span>
        ),
      },
      { head: "When", class: "wide number", cell: ({ createdAt }) => <Time at={createdAt} /> },
    ]}
  />
);
