import type { FC } from "hono/jsx";
import { DAY_MS } from "../../core/periods.ts";
import type { Summary } from "../../stats/summary.ts";
import { count, day, decimal, type Format, percent, range } from "../format.ts";
import {
  across,
  Guide,
  Legend,
  Plot,
  type Point,
  pathThrough,
  Stretched,
  type Tick,
  ticks,
  up,
} from "./plot.tsx";

export interface Series {
  from: string;
  to: string;
  days: (Summary & { day: string })[];
}

/** Each day's slot across the plot. */
function slotsOf({ from, to }: Series): { width: number; left(day: string): number; x: Tick[] } {
  const [start, end] = [Date.parse(from), Date.parse(to)];
  return {
    width: DAY_MS / (end - start),
    left: (date) => (Date.parse(date) - start) / (end - start),
    x: ticks((at) => day(start + at * (end - start - 1))),
  };
}

/** Runs of consecutive days. A line drawn across a gap would invent data. */
function unbroken(days: Series["days"]): Series["days"][] {
  const numbered = Map.groupBy(days, (one, index) => Date.parse(one.day) / DAY_MS - index);
  return [...numbered.values()];
}

interface LineProps {
  series: Series;
  title: string;
  measure: "passRate" | "meanScore";
  format: Format;
  threshold?: number;
}

const DayLine: FC<LineProps> = ({ series, title, measure, format, threshold }) => {
  const { width, left, x } = slotsOf(series);
  const days = series.days.filter((one) => one[measure] !== null);
  const middle = (one: { day: string }): number => left(one.day) + width / 2;
  const edge = (run: typeof days, side: "low" | "high"): Point[] => {
    const points = run.map((one): Point => [middle(one), one.intervals[measure]?.[side] ?? 0]);
    const [[firstX, firstY], [lastX, lastY]] = [points[0], points.at(-1)] as [Point, Point];
    return [[firstX - width / 2, firstY], ...points, [lastX + width / 2, lastY]];
  };
  const label = `${title} by day, with its 95% interval. The Trend tab has the figures.`;
  return (
    <Plot title={title} label={label} x={x} y={ticks(format)}>
      <Stretched>
        {unbroken(days.filter((one) => one.intervals[measure])).map((run) => (
          <path
            class="band"
            d={pathThrough([...edge(run, "high"), ...edge(run, "low").reverse()])}
          />
        ))}
        {unbroken(days).map((run) => (
          <path class="line" d={pathThrough(run.map((one) => [middle(one), one[measure] ?? 0]))} />
        ))}
      </Stretched>
      {threshold !== undefined && <Guide from={[0, threshold]} to={[1, threshold]} />}
      {days.map((one) => (
        <circle class="dot" cx={across(middle(one))} cy={up(one[measure] ?? 0)} r="2">
          <title>{`${day(one.day)}: ${format(one[measure])} (${range(one.intervals[measure], format)}), n = ${count(one.n[measure])}`}</title>
        </circle>
      ))}
    </Plot>
  );
};

const compact = new Intl.NumberFormat("en-US", { notation: "compact" });

const Volume: FC<{ series: Series }> = ({ series }) => {
  const { width, left, x } = slotsOf(series);
  const most = Math.max(1, ...series.days.map((one) => one.count + one.failed));
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  const top = Math.ceil(most / step) * step;
  const title = ["Evaluations", <Legend entries={[["unjudged", "Could not judge"]]} />];
  return (
    <Plot
      title={title}
      label="Evaluations by day"
      x={x}
      y={ticks((at) => compact.format(at * top))}
    >
      {series.days.map(({ day: date, count: judged, failed }) => {
        const bar = (kind: string, size: number, reaching: number) => (
          <rect
            class={kind}
            x={across(left(date) + width * 0.15)}
            width={across(width * 0.7)}
            y={up(reaching / top)}
            height={across(size / top)}
          />
        );
        return (
          <g>
            <title>{`${day(date)}: ${count(judged)} judged, ${count(failed)} could not be`}</title>
            {bar("column", judged, judged)}
            {failed > 0 && bar("fill unjudged", failed, judged + failed)}
          </g>
        );
      })}
    </Plot>
  );
};

export const DayCharts: FC<{ series: Series; threshold?: number }> = ({ series, threshold }) => (
  <div class="plots">
    <DayLine series={series} title="Pass rate" measure="passRate" format={percent} />
    <DayLine
      series={series}
      title="Mean score"
      measure="meanScore"
      format={decimal}
      threshold={threshold}
    />
    <Volume series={series} />
  </div>
);
