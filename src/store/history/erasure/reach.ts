import { type SQL, sql } from "drizzle-orm";
import type { ErasureScope } from "../../../api/erasures.ts";
import { idAtTime } from "../../../core/ids.ts";
import { HOUR_MS } from "../../../core/periods.ts";
import { testRun } from "../../../subject/providers.ts";
import { TEST_SUBJECT_TYPE } from "../../subjects.ts";
import type { ErasureRow } from "../../tables/erasures.ts";
import { IS_FINISHED, IS_RELIED_ON } from "../archive/stays.ts";
import { isFirst, isOfKind, SAME_RECORD } from "../statistics/population.ts";
import { copiedComparisons, copiedEvaluations, type Original } from "./copies.ts";

// Which rows an erasure reaches. The fragments call the evaluations table `e`.

export type Aged = Extract<ErasureScope, { kind: "retention" }>;
export type Requested = Extract<ErasureScope, { kind: "subject" }>;

export interface Reach {
  /** The evaluations to walk, by an index that ends in the id. */
  walked: SQL;
  /** From this id on, the walk passes over what has been erased, by an index that leaves that out. */
  onlyUnerasedFrom?: string;
  /** Of the evaluations walked, the ones to erase. */
  erased: SQL;
  /** Of the evaluations walked, the ones to remove. */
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

/** A time that sorts after every other. */
const FOR_EVER = "9999";
const NONE = sql`false`;
/** Without its first verdict, a record that was judged again since would count as new traffic. */
function isJudgedAgainSince(time: string | null): SQL {
  const alike = sql`other.major IS e.major AND ${isOfKind({}, "other")}`;
  return sql`(${isOfKind({}, "e")} AND ${isFirst(alike)}
    AND EXISTS (SELECT 1 FROM ${SAME_RECORD} AND ${alike} AND +other.id >= ${time && idAtTime(time)}))`;
}

export function isOlder(time: string | null): SQL {
  return time === null ? NONE : sql`e.id < ${idAtTime(time)}`;
}

export function reachByAge({ eraseBefore, removeBefore }: Aged): Required<Omit<Reach, "original">> {
  return {
    walked: isOlder(eraseBefore),
    onlyUnerasedFrom: removeBefore === null ? "" : idAtTime(removeBefore),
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

/** 0.1.0 did not record whether a run was of stored tests. It was if its case had no suite, or a stored suite. */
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
): Required<Omit<Reach, "agentRuns" | "strays" | "onlyUnerasedFrom">> {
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
  if (scope.kind === "archive") return { walked: NONE, erased: NONE, removed: NONE };
  return {
    walked: sql`true`,
    erased: sql`e.calls_key IS NOT NULL AND e.prompts ->> '$.judge.name' = ${scope.prompt}
      AND e.prompts ->> '$.judge.revision' = ${scope.revision}`,
    removed: NONE,
  };
}
