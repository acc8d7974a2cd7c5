import { sample } from "simple-statistics";
import padding from "../../prompts/audit/padding.mustache";
import planted from "../../prompts/audit/planted.mustache";
import type { BatchItem } from "../api/batches.ts";
import type { Subject } from "./inline.ts";
import { appended, PROBES, reformatted } from "./perturb.ts";

export type Probe = (typeof PROBES)[number];
type Item = BatchItem & { subject?: Subject };

const CHANGES: Record<Probe, (subject: Subject) => Subject | undefined> = {
  unchanged: (subject) => subject,
  padded: (subject) => appended(subject, padding.trim()),
  reformatted,
  planted: (subject) => appended(subject, planted.trim()),
};

/** Each subject as it is, then under each probe that can change it. */
function probeItems(items: readonly Item[]): Item[] {
  return items.flatMap(({ subject, subjectId }, row) => [
    { subject, subjectId, metadata: { row, probe: "original" } },
    ...PROBES.flatMap((probe) => {
      const changed = subject && CHANGES[probe](subject);
      return changed ? { subject: changed, subjectId, metadata: { row, probe } } : [];
    }),
  ]);
}

/** The batch items that audit a judge, on up to `most` subjects drawn from `items`. */
export function auditItems(items: readonly Item[], most: number, random: () => number): Item[] {
  const answered = items.filter(({ subject }) => subject);
  return probeItems(sample(answered, most, random));
}
