import { median, quantile } from "simple-statistics";
import { type Contestant, direct, keyed, single } from "../support/contestants.ts";
import { atMost, spread, table } from "../support/report.ts";
import { onStage } from "../support/stage.ts";
import { interleaved, ratio, timed } from "../support/timing.ts";
import { freshSubjects } from "../support/workload.ts";

function timeOfOne(contestant: Contestant): Promise<number> {
  const subjects = freshSubjects(1);
  return timed(() => contestant(subjects));
}

/** One evaluation at a time, less the median of the direct calls made between them. */
export function addedTime(): Promise<void> {
  return onStage(async (stage) => {
    const field = {
      direct: await direct(stage, "judge-0"),
      single: single(stage, {}),
      keyed: keyed(stage, {}),
    };
    await interleaved(field, 100, timeOfOne);
    const { direct: floor, ...times } = await interleaved(field, 1000, timeOfOne);
    const rows = Object.entries(times).map(([name, ms]) => {
      const [middle, p90, p99] = quantile(ms, [0.5, 0.9, 0.99]).map((at) => at - median(floor));
      return [name, middle, p90, p99] as [string, number, number, number];
    });
    table(["Path", "Median ms added", "p90", "p99"], rows);
    for (const [name, middle, , p99] of rows) {
      atMost(`${name}, median ms`, middle, 15);
      atMost(`${name}, p99 ms`, p99, 50);
    }
  });
}

export function fanOut(): Promise<void> {
  return onStage(async (stage) => {
    const model = "judge-200";
    const field = {
      "one direct call": await direct(stage, model),
      "5 criteria by 3 samples": keyed(stage, { model, mode: "PerCriterion", samples: 3 }),
    };
    await interleaved(field, 5, timeOfOne);
    const times = await interleaved(field, 25, timeOfOne);
    table(
      ["", "ms"],
      Object.entries(times).map(([name, ms]) => [name, spread(ms)]),
    );
    const [one, fifteen] = Object.values(times);
    atMost("15 calls, times one", ratio(fifteen, one), 1.5);
  });
}
