import type { FC } from "hono/jsx";
import type { Interval } from "../../stats/intervals.ts";
import type { Tone } from "../components/notices.tsx";
import { across } from "./plot.tsx";

interface Props {
  value: number | null;
  interval: Interval | null;
  /** For a difference: the scale runs this far either side of zero. Otherwise from 0 to 1. */
  reach?: number;
  tone?: Tone;
}

/** A figure and its interval, drawn beside the same in numbers. */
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
