import type { Child, FC, PropsWithChildren } from "hono/jsx";
import type { Interval } from "../../stats/intervals.ts";
import type { Tone } from "../components/notices.tsx";
import { count } from "../format.ts";

/** Places in a plot run from 0 to 1, rightwards and upwards. */
export type Point = [x: number, y: number];
export type Tick = [at: number, label: string];

const hundredths = (share: number): number => Math.round(share * 1e4) / 100;
export const across = (x: number): string => `${hundredths(x)}%`;
export const up = (y: number): string => across(1 - y);

export function pathThrough(points: Point[]): string {
  return `M${points.map(([x, y]) => `${hundredths(x)} ${hundredths(1 - y)}`).join("L")}`;
}

/** A path cannot be written in percentages, so it gets a canvas that stretches. */
export const Stretched: FC<PropsWithChildren> = ({ children }) => (
  <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
    {children}
  </svg>
);

interface PlotProps {
  title?: Child;
  /** What the plot shows, for screen readers. */
  label: string;
  x: Tick[];
  y: Tick[];
  xName?: string;
  tall?: boolean;
}

/** Axes around marks. Everything is placed in percentages, so text keeps its size at any width. */
export const Plot: FC<PropsWithChildren<PlotProps>> = ({
  title,
  label,
  x,
  y,
  xName,
  tall,
  children,
}) => (
  <figure class={tall ? "plot tall" : "plot"}>
    {title && <figcaption>{title}</figcaption>}
    <div>
      <svg role="img" aria-label={label}>
        {y.map(([at, text]) => (
          <>
            <line class="grid" x2="100%" y1={up(at)} y2={up(at)} />
            <text x="-8" y={up(at)} dy="4" text-anchor="end">
              {text}
            </text>
          </>
        ))}
        {x.map(([at, text]) => (
          <text x={across(at)} y="100%" dy="18" text-anchor={["start", "end"][at] ?? "middle"}>
            {text}
          </text>
        ))}
        {children}
      </svg>
    </div>
    {xName && <p class="note">{xName}</p>}
  </figure>
);

export const Guide: FC<{ from: Point; to: Point }> = ({ from, to }) => (
  <line class="guide" x1={across(from[0])} y1={up(from[1])} x2={across(to[0])} y2={up(to[1])} />
);

export const Legend: FC<{ entries: [tone: string, name: string][] }> = ({ entries }) => (
  <span class="legend">
    {entries.map(([tone, name]) => (
      <span class={tone}>{name}</span>
    ))}
  </span>
);

export function ticks(format: (value: number) => string, places = [0, 0.5, 1]): Tick[] {
  return places.map((at) => [at, format(at)]);
}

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

interface WhiskerProps {
  value: number | null;
  interval: Interval | null;
  /** For a difference: the scale runs this far either side of zero. Otherwise from 0 to 1. */
  reach?: number;
  tone?: Tone;
}

/** A figure and its interval as a drawing, shown beside the numbers. */
export const Whisker: FC<WhiskerProps> = ({ value, interval, reach, tone = "info" }) => {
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
