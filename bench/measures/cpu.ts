import { batch, keyed, single } from "../support/contestants.ts";
import { spread, table } from "../support/report.ts";
import { onStage } from "../support/stage.ts";
import { interleaved } from "../support/timing.ts";
import { serverUsage } from "../support/usage.ts";
import { freshSubjects, SUBJECTS } from "../support/workload.ts";

/** workerd's own time, which includes its emulation of D1 and R2. */
export function cpu(): Promise<void> {
  return onStage(async (stage) => {
    const paths = { single: single(stage, {}), keyed: keyed(stage, {}), batch: batch(stage, {}) };
    const used = (): number => serverUsage(stage.server).workerd.cpuMs;
    for (const path of Object.values(paths)) await path(freshSubjects(SUBJECTS));
    const times = await interleaved(paths, 5, async (path) => {
      const before = used();
      await path(freshSubjects(SUBJECTS));
      return (used() - before) / SUBJECTS;
    });
    table(
      ["Path", "CPU ms an evaluation"],
      Object.entries(times).map(([name, ms]) => [name, spread(ms)]),
    );
  });
}
