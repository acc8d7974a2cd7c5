import type { FC } from "hono/jsx";
import type { RunCase, RunComparisonReply } from "../../../api/runs.ts";
import { Badge } from "../../components/notices.tsx";
import { RowLink, Table } from "../../components/table.tsx";
import { Score } from "../../components/verdict.tsx";
import { decimal, NONE, signed, words } from "../../format.ts";
import { at } from "../../links.ts";
import { StateBadge, TONES } from "./outcome.tsx";

/** A case leads to its worst verdict, which is the one that someone will want to read. */
const Name: FC<{ of: RunCase }> = ({ of: { name, verdicts } }) => {
  const [worst] = verdicts.toSorted((a, b) => (a.score ?? -1) - (b.score ?? -1));
  if (!worst) return <span class="clip">{name}</span>;
  return <RowLink to={at`/evaluations/${worst.evaluationId}`}>{name}</RowLink>;
};

export const Cases: FC<{ cases: RunCase[]; comparison?: RunComparisonReply }> = ({
  cases,
  comparison,
}) => {
  const moved = new Map(comparison?.moved.map((one) => [one.id, one]));
  const apart = new Set([comparison?.unpaired ?? [], comparison?.incomparable ?? []].flat());
  const changeIn = ({ name }: RunCase): number => moved.get(name)?.difference ?? 0;
  const before = ({ name, score }: RunCase): number | null =>
    apart.has(name) ? null : (moved.get(name)?.baseline ?? score);
  return (
    <Table
      label="Cases"
      rows={cases.toSorted((a, b) => changeIn(a) - changeIn(b))}
      columns={[
        { head: "Case", class: "name", cell: (one) => <Name of={one} /> },
        { head: "Result", cell: ({ status }) => <StateBadge state={status} /> },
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
              </span>
            );
          },
        },
      ]}
    />
  );
};
