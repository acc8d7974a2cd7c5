import { and, desc, eq, getTableColumns, inArray, isNull, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import { contextStandIn, formsOfKey } from "../../core/stand-ins.ts";
import { db } from "../connection.ts";
import { jsonArrays } from "../json-rows.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";

export type { EvaluationRow, Notes, Results, Words } from "../tables/evaluations.ts";

const { seq: _seq, ...columns } = getTableColumns(evaluations);
const FIELDS = Object.keys(columns) as (keyof EvaluationRow)[];
const NAMES = [...FIELDS.map(toSnakeCase), "occasion"];

const INSERT = sql.raw(
  `INSERT INTO evaluations (${NAMES.join(", ")})
   SELECT ${NAMES.map((_, index) => `value ->> ${index}`).join(", ")}`,
);
/** Indexed, and fixed from the start. Setting one, even to its own value, is billed as a write. */
const FIXED: (keyof EvaluationRow)[] = [
  "id",
  "rubricId",
  "subjectType",
  "subjectId",
  "subjectDigest",
  "contextId",
  "agentId",
  "evaluator",
  "idempotencyKey",
];
const OPEN_NAMES = FIELDS.filter((field) => !FIXED.includes(field)).map(toSnakeCase);
const FINISH_OPEN_ROW = sql.raw(
  `ON CONFLICT (id) DO UPDATE
   SET ${OPEN_NAMES.map((name) => `${name} = excluded.${name}`)}
   WHERE status IN ('Pending', 'Draft') AND excluded.status <> 'Pending'`,
);

/** What tells apart records that have equal content and no id. Only SQL reads it, as `record`. */
function occasionOf({ subjectId, subjectDigest, contextId }: EvaluationRow): string | null {
  return contextId && subjectId === subjectDigest ? contextStandIn(contextId, subjectDigest) : null;
}

/**
 * Statements that store evaluations. A Pending or Draft row is finished, and a finished one is
 * left as it is, so they can be repeated.
 */
export function writeEvaluations(rows: readonly EvaluationRow[]): SQL[] {
  return jsonArrays(rows.map((row) => [...FIELDS.map((field) => row[field]), occasionOf(row)])).map(
    (group) => sql`${INSERT} FROM json_each(${group}) WHERE true ${FINISH_OPEN_ROW}`,
  );
}

export function findEvaluation(store: Store, id: string): Promise<EvaluationRow | undefined> {
  return db(store).select(columns).from(evaluations).where(eq(evaluations.id, id)).get();
}

export function findByIdempotencyKey(
  store: Store,
  key: string,
): Promise<EvaluationRow | undefined> {
  return db(store)
    .select(columns)
    .from(evaluations)
    .where(inArray(evaluations.idempotencyKey, formsOfKey(key)))
    .get();
}

/** Keeps SQLite from choosing this column's index, where another narrows the search far more. */
export function unindexed(column: SQL | (typeof columns)[keyof typeof columns]): SQL {
  return sql`+${column}`;
}

/** The newest whole verdict on the same content, by the same version, judge and model. */
export function findReusable(
  store: Store,
  wanted: EvaluationRow,
  model: string | null,
  createdBy?: string,
): Promise<EvaluationRow | undefined> {
  return db(store)
    .select(columns)
    .from(evaluations)
    .where(
      and(
        sql`${evaluations.subjectDigest} = ${wanted.subjectDigest}`,
        eq(evaluations.versionId, wanted.versionId),
        sql`${evaluations.fingerprint} = ${wanted.fingerprint}`,
        sql`${evaluations.passThreshold} IS ${wanted.passThreshold}`,
        sql`${unindexed(evaluations.model)} IS ${model}`,
        eq(unindexed(evaluations.status), "Submitted"),
        eq(evaluations.unjudged, false),
        isNull(evaluations.erasedAt),
        createdBy === undefined ? undefined : eq(evaluations.createdBy, createdBy),
      ),
    )
    .orderBy(desc(evaluations.id))
    .limit(1)
    .get();
}
