import { type SQL, sql } from "drizzle-orm";
import type { ErasureScope, RetentionPreview } from "../../api/erasures.ts";
import { idAtTime } from "../../core/ids.ts";
import { testRun } from "../../subject/providers.ts";
import { db } from "../connection.ts";
import { isFirst, isOfKind, SAME_RECORD } from "../history/statistics/population.ts";
import type { Store } from "../store.ts";
import { TEST_SUBJECT_TYPE } from "../subjects.ts";
import type { ErasureRow } from "../tables/erasures.ts";
import { IS_LIVE } from "../uploads.ts";
import { copiedComparisons, copiedEvaluations, type Original } from "./copies.ts";

// Which rows an erasure reaches. The fragments call the evaluations table `e`.

type Aged = Extract<ErasureScope, { kind: "retention" }>;
export type Requested = Extract<ErasureScope, { kind: "subject" }>;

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
  /** A condition on `unclaimed_payloads`. */
  unclaimed?: SQL;
  agentRuns?: SQL;
  /** The batches `b` and the runs `r` that may have lost their last item. */
  batches?: SQL;
  runs?: SQL;
  strays?: Strays;
  /** The subject whose copies go too. */
  original?: Original;
}

/** A search of R2 for objects that nothing refers to. */
export interface Strays {
  /** Only objects from before this time are looked at. */
  before: string;
  /** Every evaluation from before then has been erased, so no row needs raw calls of that age. */
  allErased: boolean;
}

const HOUR_MS = 3_600_000;
/** A time that sorts after every other. */
const FOR_EVER = "9999";
const NONE = sql`false`;
const IS_FINISHED = sql`+e.status NOT IN ('Pending', 'Draft')`;

/** Calibration needs a label and the verdicts on the same content; a run's report, its items. */
const IS_RELIED_ON = sql`(
  EXISTS (SELECT 1 FROM evaluations AS label
    WHERE label.subject_digest = e.subject_digest AND +label.rubric_id = e.rubric_id
      AND label.evaluator_type = 'Human')
  OR EXISTS (SELECT 1 FROM batches WHERE id = e.batch_id AND ${IS_LIVE})
  OR (e.batch_id IS NOT NULL AND e.batch_id IN (
    SELECT atom FROM runs, json_tree(judgings) WHERE key IN ('batchId', 'baselineBatchId')
      AND atom IS NOT NULL)))`;

/** Without its first verdict, a record that was judged again since would count as new traffic. */
function isJudgedAgainSince(time: string | null): SQL {
  const alike = sql`other.major IS e.major AND ${isOfKind({}, "other")}`;
  return sql`(${isOfKind({}, "e")} AND ${isFirst(alike)}
    AND EXISTS (SELECT 1 FROM ${SAME_RECORD} AND ${alike} AND +other.id >= ${time && idAtTime(time)}))`;
}

function isOlder(time: string | null): SQL {
  return time === null ? NONE : sql`e.id < ${idAtTime(time)}`;
}

function reachByAge({ eraseBefore, removeBefore }: Aged): Required<Omit<Reach, "original">> {
  return {
    walked: isOlder(eraseBefore),
    erased: sql`${IS_FINISHED} AND e.erased_at IS NULL`,
    removed: sql`${isOlder(removeBefore)} AND ${IS_FINISHED} AND NOT ${IS_RELIED_ON}
      AND NOT ${isJudgedAgainSince(removeBefore)}`,
    records: sql`stored_at < ${eraseBefore} AND type <> 'stored-test'`,
    comparisons: sql`id < ${idAtTime(eraseBefore)}`,
    unclaimed: sql`noted_at < ${eraseBefore}`,
    agentRuns: sql`stored_at < ${eraseBefore}`,
    batches: sql`b.id < ${idAtTime(eraseBefore)}`,
    runs: sql`r.id < ${idAtTime(eraseBefore)}`,
    strays: { before: eraseBefore, allErased: true },
  };
}

type Times = Pick<ErasureRow, "createdAt" | "coversUntil">;

/** A run that did not record it was of stored tests if its case had no suite, or a stored one. */
const IS_OF_STORED_TESTS = sql`coalesce(runs.of_stored_tests, run_cases.suite IS NULL
  OR run_cases.suite IN (SELECT target FROM audit_events WHERE action = 'suite.save'))`;

/** A case that judged the test's outputs again, from a baseline, holds its text too. */
function casesOfTest(name: string, until: string): SQL {
  const named = sql`FROM run_cases CROSS JOIN runs ON runs.id = run_id
    WHERE run_cases.name = ${name} AND runs.created_at <= ${until}`;
  return sql`${named} AND (${IS_OF_STORED_TESTS} OR (rejudged > 0
    AND input_digest IN (SELECT input_digest ${named} AND ${IS_OF_STORED_TESTS})))`;
}

/**
 * The names that an erasure covers, as `subjectType`, `subjectId` and `until`. What is sent
 * afterwards is new data, but the outputs of a run that had begun are covered whenever they come.
 */
export function namesOf({ subjectType, subjectId }: Requested, times: Times): SQL {
  const own = sql`SELECT ${subjectType} AS subjectType, ${subjectId} AS subjectId,
    ${times.coversUntil ?? times.createdAt} AS until`;
  if (subjectType !== TEST_SUBJECT_TYPE) return own;
  return sql`${own} UNION ALL SELECT ${testRun.type}, run_id || ':' || position, ${FOR_EVER}
    ${casesOfTest(subjectId, times.createdAt)}`;
}

/** The digests of the contents that the names have stood for, while their rows are still there. */
export function contentsUnder(erasureId: string, scope: Requested, times: Times): SQL {
  const { original, records, unclaimed } = reachByName(erasureId, scope, times);
  return sql`SELECT subject_digest AS digest ${original.evaluations} AND subject_digest IS NOT NULL
    UNION SELECT digest FROM subjects WHERE ${records}
    UNION SELECT digest FROM former_subjects WHERE ${records}
    UNION SELECT digest FROM unclaimed_payloads WHERE ${unclaimed}`;
}

function reachByName(
  erasureId: string,
  scope: Requested,
  times: Times,
): Required<Omit<Reach, "agentRuns" | "strays">> {
  const names = namesOf(scope, times);
  const { subjectType, subjectId } = scope;
  const until = times.coversUntil ?? times.createdAt;
  const isAmongNames = (type: SQL, id: SQL, time: SQL): SQL =>
    sql`((${type}, ${id}) IN (SELECT subjectType, subjectId FROM (${names}))
      AND (${time} <= ${until} OR ${type} <> ${scope.subjectType}))`;
  const walked =
    scope.subjectType === TEST_SUBJECT_TYPE
      ? sql`e.subject_id IN (SELECT subjectId FROM (${names}))`
      : sql`e.subject_id = ${subjectId}`;
  const erased = isAmongNames(sql`+e.subject_type`, sql`+e.subject_id`, sql`e.created_at`);
  const theirs = sql`FROM evaluations AS e WHERE ${walked} AND ${erased}`;
  const original = { erasureId, subjectType, subjectId, until, names, evaluations: theirs };
  return {
    original,
    walked,
    erased,
    removed: NONE,
    records: isAmongNames(sql`type`, sql`id`, sql`+stored_at`),
    unclaimed: isAmongNames(sql`type`, sql`id`, sql`noted_at`),
    comparisons: copiedComparisons(original),
    batches: sql`b.id IN (SELECT batch_id ${theirs}
      UNION SELECT batch_id FROM evaluations WHERE id IN (${copiedEvaluations(original)}))`,
    runs: sql`r.id IN (SELECT substr(subject_id, 1, 36) ${theirs} AND +subject_type = ${testRun.type})`,
  };
}

function reachOfLeftovers(): Reach {
  const hadItems = sql`b.submitted + b.failed > 0`;
  return {
    walked: sql`true`,
    erased: sql`e.erased_at IS NOT NULL
      AND (e.metadata <> '{}' OR coalesce(e.context_id, e.idempotency_key) IS NOT NULL)`,
    removed: NONE,
    batches: hadItems,
    runs: sql`EXISTS (SELECT 1 FROM batches AS b
      WHERE b.id = r.judgings ->> '$[0].batchId' AND ${hadItems})`,
    strays: { before: new Date(Date.now() - HOUR_MS).toISOString(), allErased: false },
  };
}

export function reachOf({ id, scope, ...times }: ErasureRow): Reach {
  if (scope.kind === "retention") return reachByAge(scope);
  if (scope.kind === "subject") return reachByName(id, scope, times);
  if (scope.kind === "leftovers") return reachOfLeftovers();
  return {
    walked: sql`true`,
    erased: sql`e.calls_key IS NOT NULL AND e.prompts ->> '$.judge.name' = ${scope.prompt}
      AND e.prompts ->> '$.judge.revision' = ${scope.revision}`,
    removed: NONE,
  };
}

/** What retention would do now. Nothing is changed. */
export function previewByAge(store: Store, scope: Aged): Promise<RetentionPreview> {
  const { walked, erased, removed, records, comparisons } = reachByAge(scope);
  return db(store).get<RetentionPreview>(sql`
    SELECT count(*) FILTER (WHERE erased) AS erased, count(*) FILTER (WHERE removed) AS removed,
      count(*) FILTER (WHERE expired AND NOT removed) AS kept,
      (SELECT count(*) FROM (SELECT type, id, digest FROM subjects WHERE ${records}
        UNION SELECT type, id, digest FROM former_subjects WHERE ${records})) AS records,
      (SELECT count(*) FROM comparisons WHERE ${comparisons}) AS comparisons
    FROM (SELECT ${erased} AS erased, ${removed} AS removed,
        ${isOlder(scope.removeBefore)} AND ${IS_FINISHED} AS expired
      FROM evaluations AS e WHERE ${walked})`);
}
