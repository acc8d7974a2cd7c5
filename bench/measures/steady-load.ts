import { max } from "simple-statistics";
import { batch, keyed, single } from "../support/contestants.ts";
import { atMost, table } from "../support/report.ts";
import { onStage } from "../support/stage.ts";
import { serverUsage } from "../support/usage.ts";
import { freshSubjects, SUBJECTS } from "../support/workload.ts";

const MINUTES = 10;

interface Sample {
  minute: number;
  judged: number;
  workerd: number;
  node: number;
  descriptors: number;
}

/** The workload over and over, by each path in turn, on the 200 ms model. */
export function steadyLoad(): Promise<void> {
  return onStage(async (stage) => {
    const paths = [single, keyed, batch].map((path) => path(stage, { model: "judge-200" }));
    const samples: Sample[] = [];
    const start = performance.now();
    for (let round = 0, minute = 1; minute <= MINUTES; round++) {
      await paths[round % paths.length](freshSubjects(SUBJECTS));
      const { node, workerd } = serverUsage(stage.server);
      samples.push({
        minute,
        judged: (round + 1) * SUBJECTS,
        workerd: workerd.memoryMiB,
        node: node.memoryMiB,
        descriptors: node.descriptors + workerd.descriptors,
      });
      minute = Math.ceil((performance.now() - start) / 60_000);
    }
    const most = (field: keyof Sample, from: number, to = from): number =>
      max(samples.filter(({ minute }) => minute >= from && minute <= to).map((at) => at[field]));
    const fields = ["judged", "workerd", "node", "descriptors"] as const;
    table(
      ["Minute", "Evaluations", "workerd MiB", "Node MiB", "Descriptors"],
      [1, 2, 4, 6, 8, 10].map((minute) => [minute, ...fields.map((field) => most(field, minute))]),
    );
    for (const field of fields.slice(1)) {
      atMost(`${field}, minutes 8 to 10 over 5 to 7`, most(field, 8, 10) / most(field, 5, 7), 1.05);
    }
  });
}
