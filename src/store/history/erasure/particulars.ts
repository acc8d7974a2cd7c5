import type { Metadata } from "../../../api/common.ts";
import { contextStandIn, keyStandIn } from "../../../core/stand-ins.ts";
import { PROBES } from "../../../subject/audit.ts";
import { testRun } from "../../../subject/providers.ts";
import type { EvaluationRow } from "../../tables/evaluations.ts";
import type { Particulars } from "./statements.ts";

// What is left of the things that a caller says about a subject, once the subject is erased.

export type Described = Pick<
  EvaluationRow,
  "purpose" | "subjectType" | "subjectId" | "subjectDigest" | "metadata"
> &
  Partial<Particulars>;

const PROBE_NAMES: unknown[] = ["original", ...PROBES];

function isRunsOutput({ subjectType, subjectId, metadata: { run } }: Described): boolean {
  return subjectType === testRun.type && typeof run === "string" && subjectId.startsWith(`${run}:`);
}

/** The keys that Assay wrote and reads back. The same name in a caller's hands is not among them. */
function ownKeys(of: Described): string[] {
  const { purpose, idempotencyKey, metadata } = of;
  if (isRunsOutput(of)) return ["run"];
  if (idempotencyKey?.trimStart().startsWith("source:")) return ["source"];
  const isProbe = PROBE_NAMES.includes(metadata.probe) && Number.isInteger(metadata.row);
  return purpose === "Experiment" && isProbe ? ["row", "probe"] : [];
}

export function onlyKeys(metadata: Metadata, keys: readonly string[]): Metadata {
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => keys.includes(key)));
}

/** It changes nothing when it is applied again. A run's context is the name of its case. */
export function erasedParticulars(of: Described, safeKeys: readonly string[]): Particulars {
  const { contextId = null, idempotencyKey = null, subjectDigest } = of;
  return {
    metadata: onlyKeys(of.metadata, [...safeKeys, ...ownKeys(of)]),
    contextId:
      contextId === null || isRunsOutput(of) ? contextId : contextStandIn(contextId, subjectDigest),
    idempotencyKey: idempotencyKey && keyStandIn(idempotencyKey),
  };
}
