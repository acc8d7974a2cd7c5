import type { FC } from "hono/jsx";
import type { Excerpts } from "../../actions/excerpts.ts";
import type { Evaluation, RubricPin, Status } from "../../api/evaluations.ts";
import { isMadeKey } from "../../rubric/own-criteria.ts";
import type { Outcome } from "../../rubric/result.ts";
import { causeOfUnjudged } from "../../rubric/unjudged.ts";
import { clip, decimalBeside, NONE, words } from "../format.ts";
import { at } from "../page.tsx";
import { Badge, type Tone } from "./notices.tsx";
import { SubjectLink } from "./subject-link.tsx";
import { remarkColumn, Table, timeColumn } from "./table.tsx";

const TONES: Record<Outcome, Tone> = {
  Passed: "good",
  BelowThreshold: "bad",
  GateFailed: "bad",
  NotApplicableFailure: "bad",
  Incomplete: "warn",
  Scored: "plain",
};

type Judged = Pick<Evaluation, "status" | "outcome" | "unjudged" | "withheld">;

export function toneOf({ status, outcome, unjudged, withheld }: Judged): Tone {
  if (withheld) return "plain";
  if (status === "Failed" || unjudged) return "unjudged";
  return status === "Submitted" && outcome ? TONES[outcome] : "plain";
}

export function statusName(status: Status): string {
  if (status === "Failed") return "Could not judge";
  return status === "Draft" ? "Awaiting review" : status;
}

export const Verdict: FC<{ of: Judged }> = ({ of }) => {
  const { status, outcome, unjudged, withheld } = of;
  if (withheld) return <Badge tone="plain">Hidden while you review</Badge>;
  const judged = unjudged ? "Partly unjudged" : words(outcome ?? status);
  return <Badge tone={toneOf(of)}>{status === "Submitted" ? judged : statusName(status)}</Badge>;
};

/** A score with its bar. No score has no bar, so that it can never be read as a low one. */
export const Score: FC<{ value: number | null; tone?: Tone; mark?: number | null }> = ({
  value,
  tone = "info",
  mark,
}) => {
  if (value === null) return <span class="score muted">{NONE}</span>;
  return (
    <span class={`score ${tone}`}>
      {decimalBeside(value, mark)(value)}
      <svg class="meter" aria-hidden="true">
        <rect class="track" y="3" width="100%" height="6" rx="3" />
        <rect class="fill" y="3" width={`${Math.max(value * 100, 4)}%`} height="6" rx="3" />
        {mark != null && <line x1={`${mark * 100}%`} x2={`${mark * 100}%`} y2="12" />}
      </svg>
    </span>
  );
};

export function pinName({ key, version }: Pick<RubricPin, "key" | "version">): string {
  return key.startsWith("inline:") ? "Inline rubric" : `${key} ${version ?? "draft"}`;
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
  return (gates.length > 0 ? gates : weak)
    .map(({ key, description }) => (description && isMadeKey(key) ? description : key))
    .join(", ");
}

export const EvaluationTable: FC<{
  evaluations: Evaluation[];
  oneRubric?: boolean;
  excerpts?: Excerpts;
}> = ({ evaluations, excerpts, oneRubric }) => (
  <Table<Evaluation>
    label="Evaluations"
    rows={evaluations}
    columns={[
      {
        head: "Subject",
        cell: (one) => <SubjectLink to={at`/evaluations/${one.id}`} of={one} excerpts={excerpts} />,
      },
      { head: "Verdict", cell: (one) => <Verdict of={one} /> },
      {
        head: "Score",
        cell: (one) => <Score value={one.score} tone={toneOf(one)} mark={one.passThreshold} />,
      },
      remarkColumn("Fell short on", (one) => clip(remarkOn(one), 200)),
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
      timeColumn("When", ({ createdAt }) => createdAt),
    ]}
  />
);
