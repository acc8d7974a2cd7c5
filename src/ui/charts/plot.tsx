import type { Child, FC, PropsWithChildren } from "hono/jsx";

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

interface Props {
  title?: Child;
  /** What the plot shows, for screen readers. */
  label: string;
  x: Tick[];
  y: Tick[];
  xName?: string;
  tall?: boolean;
}

/** Axes around marks. Everything is placed in percentages, so text keeps its size at any width. */
export const Plot: FC<PropsWithChildren<Props>> = ({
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
