// Which rows an erasure reaches. The fragments call the evaluations table `e`.
import { type SQL, sql } from "drizzle-orm";
import type { ErasureScope, RetentionPreview } from "../../api/erasures.ts";
import { idAtTime } from "../../core/ids.ts";
import type { Store } from "../store.ts";
import type { ErasureRow } from "../tables/erasures.ts";

type Aged = Extract<ErasureScope, { kind: "retention" }>;

export interface Reach {
  /** The evaluations to walk, by an index that ends in the id. */
  walked: SQL;
  /** Of those, the ones to erase. */
  erased: SQL;
  /** And the ones to remove. */
  removed: SQL;
  /** A condition on `subjects` and `former_subjects`. */
  records?: SQL;
  /** The comparisons to remove. */
  comparisons?: SQL;
}

const NONE = sql`false`;
const IS_FINISHED = sql`+e.status NOT IN ('Pending', 'Draft')`;

/** Calibration needs a label and the verdicts on the same content; a run's report, its items. */
const IS_RELIED_ON = sql`(
  EXISTS (SELECT 1 FROM evaluations AS label
    WHERE label.subject_digest = e.subject_digest AND +label.rubric_id = e.rubric_id
      AND label.evaluator_type = 'Human')
  OR EXISTS (SELECT 1 FROM batches WHERE id = e.batch_id AND status = 'Running')
  OR (e.batch_id IS NOT NULL AND e.batch_id IN (
    SELECT atom FROM runs, json_tree(judgings) WHERE key IN ('batchId', 'baselineBatchId')
      AND atom IS NOT NULL)))`;

function isOlder(time: string | null): SQL {
  return time === null ? NONE : sql`e.id < ${idAtTime(time)}`;
}

function reachByAge({ eraseBefore, removeBefore }: Aged): Required<Reach> {
  return {
    walked: isOlder(eraseBefore),
    erased: sql`${IS_FINISHED} AND e.erased_at IS NULL`,
    removed: sql`${isOlder(removeBefore)} AND ${IS_FINISHED} AND NOT ${IS_RELIED_ON}`,
    records: sql`stored_at < ${eraseBefore} AND type <> 'stored-test'`,
    comparisons: sql`id < ${idAtTime(eraseBefore)}`,
  };
}

/** An erasure covers what began before it. What is sent afterwards is new data. */
export function reachOf({ scope, createdAt }: ErasureRow): Reach {
  if (scope.kind === "retention") return reachByAge(scope);
  if (scope.kind === "subject") {
    const { subjectType, subjectId } = scope;
    return {
      walked: sql`e.subject_id = ${subjectId}`,
      erased: sql`e.subject_type = ${subjectType} AND e.created_at <= ${createdAt}`,
      removed: NONE,
      records: sql`type = ${subjectType} AND id = ${subjectId} AND +stored_at <= ${createdAt}`,
    };
  }
  return {
    walked: sql`true`,
    erased: sql`e.calls_key IS NOT NULL AND e.prompts ->> '$.judge.name' = ${scope.prompt}
      AND e.prompts ->> '$.judge.revision' = ${scope.revision}`,
    removed: NONE,
  };
}

/** What retention would do now. Nothing is changed. */
export function previewByAge({ db }: Store, scope: Aged): Promise<RetentionPreview> {
  const { walked, erased, removed, records, comparisons } = reachByAge(scope);
  return db.get<RetentionPreview>(sql`
    SELECT count(*) FILTER (WHERE erased) AS erased, count(*) FILTER (WHERE removed) AS removed,
      count(*) FILTER (WHERE expired AND NOT removed) AS kept,
      (SELECT count(*) FROM (SELECT type, id, digest FROM subjects WHERE ${records}
        UNION SELECT type, id, digest FROM former_subjects WHERE ${records})) AS records,
      (SELECT count(*) FROM comparisons WHERE ${comparisons}) AS comparisons
    FROM (SELECT ${erased} AS erased, ${removed} AS removed,
        ${isOlder(scope.removeBefore)} AND ${IS_FINISHED} AS expired
      FROM evaluations AS e WHERE ${walked})`);
}
