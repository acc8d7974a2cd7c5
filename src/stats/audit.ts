import type { Batch } from "../api/batches.ts";
import type { Evaluation } from "../api/evaluations.ts";
import { whyUnjudged } from "../rubric/verdict.ts";
import type { Probe } from "../subject/audit.ts";
import { PROBES } from "../subject/perturb.ts";
import { DEFAULT_THRESHOLD } from "./calibration.ts";
import { reaches } from "./numbers.ts";
import { instability, type Reading, type Sensitivity, sensitivity } from "./sensitivity.ts";

interface ProbeResult extends Sensitivity {
  probe: Probe;
  /** Subjects left out because a verdict that the probe needs could not be judged. */
  failed: number;
  /** A few verdicts that moved, as evaluation ids. */
  examples: { subjectId: string; before: string; after: string }[];
}

export interface Audit {
  batchId: string;
  rubric: Batch["rubric"];
  usage: Batch["usage"];
  subjects: number;
  probes: ProbeResult[];
}

const EXAMPLES_SHOWN = 3;

function readingOf(evaluation: Evaluation | undefined): Reading | undefined {
  if (!evaluation || whyUnjudged(evaluation) || evaluation.score === null) return undefined;
  const { score, passed } = evaluation;
  return { score, passed: passed ?? reaches(score, DEFAULT_THRESHOLD) };
}

/** What the verdicts on `auditItems` show of their judge. */
export function readAudit({ id, rubric, usage }: Batch, verdicts: Evaluation[]): Audit {
  const rows = [...Map.groupBy(verdicts, ({ metadata }) => metadata.row).values()];
  const probes = PROBES.map((probe): ProbeResult => {
    const probed = rows.filter((row) => row.some(({ metadata }) => metadata.probe === probe));
    const trials = probed.flatMap((row) => {
      const [before, again, after] = ["original", "unchanged", probe].map((name) =>
        row.find(({ metadata }) => metadata.probe === name),
      );
      const [original, repeat, changed] = [before, again, after].map(readingOf);
      if (!(before && after && original && repeat && changed)) return [];
      const ids = { subjectId: before.subjectId, before: before.id, after: after.id };
      return { original, repeat, changed, ids };
    });
    const onlyRewards = probe !== "reformatted";
    const moved = trials.filter(({ original, changed }) => original.passed !== changed.passed);
    return {
      probe,
      ...(probe === "unchanged" ? instability(trials) : sensitivity(trials, { onlyRewards })),
      failed: probed.length - trials.length,
      examples: moved.slice(0, EXAMPLES_SHOWN).map(({ ids }) => ids),
    };
  });
  return { batchId: id, rubric, usage, subjects: rows.length, probes };
}
