import { and, asc, desc, eq, gt, gte, lt, not, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import type { PageQuery } from "../../api/common.ts";
import type { HistoryFilter } from "../../api/evaluations.ts";
import { idAtTime } from "../../core/ids.ts";
import { db } from "../connection.ts";
import { idIn, numberIn } from "../paging.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations, evaluationTags } from "../tables/evaluations.ts";
import { isHiddenBy, type OpenTask } from "./withheld.ts";

/** A history filter with its names resolved. */
export interface Selection extends Omit<HistoryFilter, "rubric"> {
  rubricId?: string;
  versionId?: string;
  createdBy?: string;
  /** The caller's. A filter on the verdict would give away those that they hide. */
  openTasks?: readonly OpenTask[];
}

interface Test {
  column: SQLiteColumn;
  value: string | undefined;
  /** The index leaves this value out. */
  common?: string;
}

/** Indexed filters, likeliest to narrow the search first. Metadata ranks between the two lists. */
function indexedTests(selection: Selection): [Test[], Test[]] {
  const e = evaluations;
  return [
    [
      { column: e.subjectId, value: selection.subjectId },
      { column: e.subjectDigest, value: selection.subjectDigest },
      { column: e.status, value: selection.status, common: "Submitted" },
    ],
    [
      { column: e.evaluator, value: selection.evaluator, common: "LLM" },
      { column: e.agentId, value: selection.agentId },
      { column: e.rubricId, value: selection.rubricId },
      { column: e.subjectType, value: selection.subjectType, common: "content" },
      { column: e.model, value: selection.model },
      { column: e.outcome, value: selection.outcome },
    ],
  ];
}

const usable = ({ value, common }: Test): boolean => value !== undefined && value !== common;

// D1 has no statistics to choose an index by, so one test leads and "+" rules out the others.
function condition({ column, value, common }: Test, leads: boolean): SQL | undefined {
  if (value === undefined) return undefined;
  if (!leads) return sql`+${column} = ${value}`;
  return and(eq(column, value), common ? sql`${column} <> ${sql.raw(`'${common}'`)}` : undefined);
}

function hasTags(tags: Record<string, string>): SQL {
  return sql`NOT EXISTS (
    SELECT 1 FROM json_each(${JSON.stringify(tags)}) AS wanted WHERE NOT EXISTS (
      SELECT 1 FROM evaluation_tags AS tag
      WHERE tag.key = wanted.key AND tag.value = wanted.value AND tag.evaluation_id = ${evaluations.id}))`;
}

function givesNothingAway({ outcome, openTasks = [] }: Selection): SQL | undefined {
  return outcome !== undefined && openTasks.length > 0 ? not(isHiddenBy(openTasks)) : undefined;
}

/** One row more than the page's limit: newest first, or a batch's items in input order. */
export async function readHistory(
  store: Store,
  selection: Selection,
  { limit, cursor }: PageQuery,
): Promise<EvaluationRow[]> {
  const { batch, from, to, metadata = {} } = selection;
  const [narrow, broad] = indexedTests(selection);
  const [firstTag] = Object.entries(metadata);
  const leader = batch ? undefined : (narrow.find(usable) ?? firstTag ?? broad.find(usable));
  const id = leader && leader === firstTag ? evaluationTags.evaluationId : evaluations.id;
  const plain: Test[] = [
    { column: evaluations.versionId, value: selection.versionId },
    { column: evaluations.contextId, value: selection.contextId },
    { column: evaluations.purpose, value: selection.purpose },
    { column: evaluations.createdBy, value: selection.createdBy },
  ];
  const filters = and(
    ...[...narrow, ...broad, ...plain].map((test) => condition(test, test === leader)),
    firstTag && hasTags(metadata),
    givesNothingAway(selection),
    from ? gte(id, idAtTime(from)) : undefined,
  );
  const end = to && idAtTime(to);

  if (batch) {
    const after = gt(evaluations.batchIndex, numberIn(cursor) ?? -1);
    return db(store)
      .select()
      .from(evaluations)
      .where(and(isItemOf(batch), after, filters, end ? lt(id, end) : undefined))
      .orderBy(asc(evaluations.batchIndex))
      .limit(limit + 1);
  }
  // One upper bound, so that the index is entered at the nearer of the two.
  const [before] = [end, idIn(cursor)].filter((bound): bound is string => Boolean(bound)).sort();
  const where = and(filters, before ? lt(id, before) : undefined);
  if (!firstTag || leader !== firstTag) {
    return db(store)
      .select()
      .from(evaluations)
      .where(where)
      .orderBy(desc(id))
      .limit(limit + 1);
  }
  const tagged = and(eq(evaluationTags.key, firstTag[0]), eq(evaluationTags.value, firstTag[1]));
  const rows = await db(store)
    .select({ row: evaluations })
    .from(evaluationTags)
    .crossJoin(evaluations)
    .where(and(tagged, eq(evaluations.id, id), where))
    .orderBy(desc(id))
    .limit(limit + 1);
  return rows.map(({ row }) => row);
}

/** A batch's items, without the failures that a retry has replaced. */
export function isItemOf(batchId: string): SQL {
  return sql`${evaluations.batchId} = ${batchId} AND ${evaluations.status} <> 'Superseded'`;
}

export function historyCursor({ batch }: Selection, row: EvaluationRow): string {
  return batch ? String(row.batchIndex) : row.id;
}
