import type { FC } from "hono/jsx";
import type { Interval } from "../../stats/intervals.ts";
import type { Tone } from "../components/notices.tsx";
import { count } from "../format.ts";
import { across } from "./plot.tsx";

/** How much of `total` is finished, as a bar with a stretch for each kind of ending. */
export const Progress: FC<{ total: number; parts: Partial<Record<Tone | "spent", number>> }> = ({
  total,
  parts,
}) => {
  const share = (n: number): string => `${(100 * n) / (total || 1)}%`;
  let done = 0;
  const stretches = Object.entries(parts).map(([tone, n]) => {
    done += n;
    return <rect class={`fill ${tone}`} x={share(done - n)} width={share(n)} height="100%" />;
  });
  return (
    <svg class="progress" role="img" aria-label={`${count(done)} of ${count(total)} finished`}>
      {stretches}
    </svg>
  );
};

interface Props {
  value: number | null;
  interval: Interval | null;
  /** For a difference: the scale runs this far either side of zero. Otherwise from 0 to 1. */
  reach?: number;
  tone?: Tone;
}

/** A figure and its interval as a drawing, shown beside the numbers. */
export const Whisker: FC<Props> = ({ value, interval, reach, tone = "info" }) => {
  if (value === null) return null;
  const place = (at: number): string => across(reach ? (at / reach + 1) / 2 : at);
  return (
    <svg class={`whisker ${tone}`} aria-hidden="true">
      <line class="grid" x2="100%" y1="8" y2="8" />
      {reach && <line class="zero" x1="50%" x2="50%" y2="16" />}
      {interval && (
        <line class="span" x1={place(interval.low)} x2={place(interval.high)} y1="8" y2="8" />
      )}
      <circle class="fill" cx={place(value)} cy="8" r="3.5" />
    </svg>
  );
};
