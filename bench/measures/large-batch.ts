import { batch } from "../support/contestants.ts";
import { atMost, table } from "../support/report.ts";
import { onStage } from "../support/stage.ts";
import { timed } from "../support/timing.ts";
import { serverUsage } from "../support/usage.ts";
import { freshSubjects } from "../support/workload.ts";

function judgeOnNewServer(count: number): Promise<{ seconds: number; peakMiB: number }> {
  return onStage(async (stage) => {
    const subjects = freshSubjects(count);
    const seconds = (await timed(() => batch(stage, {})(subjects))) / 1000;
    const { node, workerd } = serverUsage(stage.server);
    return { seconds, peakMiB: node.peakMiB + workerd.peakMiB };
  });
}

/** The small batch runs before and after the large one, which is held against their mean. */
export async function largeBatch(): Promise<void> {
  const runs = [];
  for (const count of [10_000, 100_000, 10_000]) {
    runs.push({ count, ...(await judgeOnNewServer(count)) });
  }
  table(
    ["Items", "Seconds", "Items a second", "Peak MiB"],
    runs.map(({ count, seconds, peakMiB }) => [count, seconds, count / seconds, peakMiB]),
  );
  const [before, large, after] = runs;
  atMost("times the time", (2 * large.seconds) / (before.seconds + after.seconds), 11);
  atMost("times the peak memory", (2 * large.peakMiB) / (before.peakMiB + after.peakMiB), 1.5);
}
