import padding from "../../../prompts/audit/padding.mustache";
import planted from "../../../prompts/audit/planted.mustache";
import type { Batch } from "../../api/batches.ts";
import type { Evaluation } from "../../api/evaluations.ts";
import type { BatchItemInput } from "../../client/batches.ts";
import { whyUnjudged } from "../../client/verdict.ts";
import { DEFAULT_THRESHOLD } from "../../stats/calibration.ts";
import { reaches } from "../../stats/numbers.ts";
import {
  instability,
  type Reading,
  type Sensitivity,
  sensitivity,
} from "../../stats/sensitivity.ts";
import type { Subject } from "../../subject/inline.ts";
import { appended, PROBES, reformatted } from "../../subject/perturb.ts";

export type Probe = (typeof PROBES)[number];

export interface ProbeResult extends Sensitivity {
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

const CHANGES: Record<Probe, (subject: Subject) => Subject | undefined> = {
  unchanged: (subject) => subject,
  padded: (subject) => appended(subject, padding.trim()),
  reformatted,
  planted: (subject) => appended(subject, planted.trim()),
};

/** Each subject as it is, then under each probe that can change it. */
export function probeItems(items: readonly BatchItemInput[]): BatchItemInput[] {
  return items.flatMap(({ subject, subjectId }, row) => [
    { subject, subjectId, metadata: { row, probe: "original" } },
    ...PROBES.flatMap((probe) => {
      const changed = subject && CHANGES[probe](subject);
      return changed ? { subject: changed, subjectId, metadata: { row, probe } } : [];
    }),
  ]);
}

function readingOf(evaluation: Evaluation | undefined): Reading | undefined {
  if (!evaluation || whyUnjudged(evaluation) || evaluation.score === null) return undefined;
  const { score, passed } = evaluation;
  return { score, passed: passed ?? reaches(score, DEFAULT_THRESHOLD) };
}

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
