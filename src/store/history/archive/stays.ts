// Which evaluations D1 keeps whatever their age. The fragments call the evaluations table `e`.
import { sql } from "drizzle-orm";
import { AUDIT_SUBJECT_TYPE } from "../../../subject/audit.ts";
import { testRun } from "../../../subject/providers.ts";
import { IS_LIVE } from "../../batches.ts";
import { REPLAY_PREFIX } from "../traffic.ts";

export const IS_FINISHED = sql`+e.status NOT IN ('Pending', 'Draft')`;

/** Calibration needs a label and the verdicts on the same content; a run's report, its items. */
export const IS_RELIED_ON = sql`(
  EXISTS (SELECT 1 FROM evaluations AS label INDEXED BY evaluations_human
    WHERE label.rubric_id = e.rubric_id AND label.subject_digest = e.subject_digest
      AND label.evaluator_type = 'Human')
  OR EXISTS (SELECT 1 FROM batches WHERE id = e.batch_id AND ${IS_LIVE})
  OR (e.batch_id IS NOT NULL AND e.batch_id IN (
    SELECT atom FROM runs, json_tree(judgings) WHERE key IN ('batchId', 'baselineBatchId')
      AND atom IS NOT NULL)))`;

/** A source counts the failures that it may still replay, and knows them by their replays' absence. */
const IS_FOR_REPLAY = sql`(substr(coalesce(e.idempotency_key, ''), 1, 7) = 'source:'
  AND (+e.status = 'Failed' OR instr(e.idempotency_key, ${`:${REPLAY_PREFIX}`}) > 0))`;

/** Erasure follows audits and test runs from one row to another, which needs them all at hand. */
export const STAYS_IN_D1 = sql`(NOT ${IS_FINISHED} OR +e.evaluator_type = 'Human'
  OR +e.subject_type IN (${AUDIT_SUBJECT_TYPE}, ${testRun.type})
  OR ${IS_FOR_REPLAY} OR ${IS_RELIED_ON})`;
