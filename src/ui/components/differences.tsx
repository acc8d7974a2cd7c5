import type { Child, FC } from "hono/jsx";
import type { Interval } from "../../stats/intervals.ts";
import { Whisker } from "../charts/plot.tsx";
import { decimal, range, signed } from "../format.ts";
import { Badge, type Tone } from "./notices.tsx";
import { Table } from "./table.tsx";

export interface Difference {
  name: Child;
  before: number | null;
  after: number | null;
  /** After minus before. */
  change: number | null;
  interval: Interval | null;
  tone: Tone;
  finding?: string;
  /** How much each figure rests on. */
  basis: string;
}

/** Changes on one scale, so that their sizes and intervals can be compared down the page. */
export const Differences: FC<{ of: string; rows: Difference[] }> = ({ of, rows }) => {
  const ends = rows.flatMap(({ change, interval }) => [change, interval?.low, interval?.high]);
  const reach = Math.max(0.1, ...ends.map((end) => Math.abs(end ?? 0)));
  return (
    <Table
      label={of}
      rows={rows}
      columns={[
        { head: of, class: "name", cell: ({ name }) => <span class="clip">{name}</span> },
        { head: "Before", class: "wide number", cell: ({ before }) => decimal(before) },
        { head: "After", class: "wide number", cell: ({ after }) => decimal(after) },
        {
          head: "Change",
          class: "number",
          cell: ({ change, tone }) => <strong class={tone}>{signed(change)}</strong>,
        },
        { head: "95% interval", class: "muted", cell: ({ interval }) => range(interval, signed) },
        {
          head: "Worse to better",
          class: "wide fill",
          cell: (row) => <Whisker {...row} value={row.change} reach={reach} />,
        },
        { head: "Rests on", class: "wide number muted", cell: ({ basis }) => basis },
        {
          head: "Finding",
          class: "wide",
          cell: ({ tone, finding }) => finding && <Badge tone={tone}>{finding}</Badge>,
        },
      ]}
    />
  );
};
