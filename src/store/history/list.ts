import { and, asc, desc, eq, gt, gte, lt, max, not, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import type { Page, PageQuery } from "../../api/common.ts";
import type { HistoryFilter } from "../../api/evaluations.ts";
import { idAtTime } from "../../core/ids.ts";
import { type Outcome, VETOES } from "../../rubric/result.ts";
import { db } from "../connection.ts";
import { idIn, numberIn } from "../paging.ts";
import type { Store } from "../store.ts";
import { archiveSegments } from "../tables/archive.ts";
import { type EvaluationRow, evaluations as e, evaluationTags } from "../tables/evaluations.ts";
import { fillPage, inInputOrder, newestFirst } from "./archive/pages.ts";
import type { IdRange } from "./archive/segments.ts";
import { termsFor } from "./archive/terms.ts";
import { hasNoneOf, type NotTraffic, segmentsToRead, withoutAny } from "./not-traffic.ts";
import { columns } from "./row.ts";
import { isHiddenBy, type OpenTask } from "./withheld.ts";

/** A history filter with its names resolved. */
export interface Selection extends Omit<HistoryFilter, "rubric" | "passed"> {
  without?: readonly NotTraffic[];
  passed?: boolean;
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
  return [
    [
      { column: e.subjectId, value: selection.subjectId },
      { column: e.subjectDigest, value: selection.subjectDigest },
      { column: e.contextId, value: selection.contextId },
      { column: e.status, value: selection.status, common: "Submitted" },
    ],
    [
      { column: e.evaluator, value: selection.evaluator, common: "LLM" },
      { column: e.agentId, value: selection.agentId },
      { column: e.rubricId, value: selection.rubricId },
      { column: e.purpose, value: selection.purpose, common: "Evaluation" },
      { column: e.createdBy, value: selection.createdBy, common: "admin" },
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
      WHERE tag.key = wanted.key AND tag.value = wanted.value AND tag.evaluation_id = ${e.id}))`;
}

/** The tasks whose hidden verdicts the selection must leave out, as it filters on the verdict. */
function hidingTasks({ outcome, passed, openTasks = [] }: Selection): readonly OpenTask[] {
  return (outcome ?? passed) === undefined ? [] : openTasks;
}

/** `passed` has no index, so each outcome that can go with it is searched by its own. */
function outcomesOf({ outcome, passed }: Selection): (Outcome | undefined)[] {
  if (outcome || passed === undefined) return [outcome];
  return passed ? ["Passed"] : ["BelowThreshold", ...VETOES];
}

/** A batch's items, without the failures that a retry has replaced. */
export function isItemOf(batchId: string): SQL {
  return sql`${e.batchId} = ${batchId} AND ${e.status} <> 'Superseded'`;
}

function queryOf(store: Store, selection: Selection, range: IdRange, after: number, limit: number) {
  const { batch, passed, metadata = {} } = selection;
  const [narrow, broad] = indexedTests(selection);
  const [firstTag] = Object.entries(metadata);
  const leader = batch ? undefined : (narrow.find(usable) ?? firstTag ?? broad.find(usable));
  const isByRubric = broad.some((test) => test === leader && test.column === e.rubricId);
  const leads = (test: Test): boolean =>
    test === leader || (isByRubric && test.column === e.outcome);
  const tag = leader === firstTag ? firstTag : undefined;
  const id = tag ? evaluationTags.evaluationId : e.id;
  const tasks = hidingTasks(selection);
  const where = and(
    ...[...narrow, ...broad].map((test) => condition(test, leads(test))),
    condition({ column: e.versionId, value: selection.versionId }, false),
    passed === undefined ? undefined : eq(e.passed, passed),
    withoutAny(selection.without),
    firstTag && hasTags(metadata),
    tasks.length > 0 ? not(isHiddenBy(tasks)) : undefined,
    range.from ? gte(id, range.from) : undefined,
    range.before ? lt(id, range.before) : undefined,
    batch ? and(isItemOf(batch), gt(e.batchIndex, after)) : undefined,
    tag && and(eq(evaluationTags.key, tag[0]), eq(evaluationTags.value, tag[1]), eq(e.id, id)),
  );
  const select = db(store).select(columns);
  return (tag ? select.from(evaluationTags).crossJoin(e) : select.from(e))
    .where(where)
    .orderBy(batch ? asc(e.batchIndex) : desc(id))
    .limit(limit + 1);
}

function termsOf(selection: Selection): string[] {
  const values = {
    subject_id: selection.subjectId,
    subject_digest: selection.subjectDigest,
    context_id: selection.contextId,
    batch_id: selection.batch || undefined,
    status: selection.status,
    evaluator: selection.evaluator,
    agent_id: selection.agentId,
    version_id: selection.versionId,
    rubric_id: selection.rubricId,
    purpose: selection.purpose,
    created_by: selection.createdBy,
    subject_type: selection.subjectType,
    model: selection.model,
    outcome: selection.outcome,
    passed: selection.passed === undefined ? undefined : Number(selection.passed),
  };
  return termsFor(values, selection.metadata);
}

/** A page of live and archived evaluations: newest first, or a batch's items in input order. */
export async function readHistory(
  store: Store,
  selection: Selection,
  { limit, cursor }: PageQuery,
): Promise<Page<EvaluationRow>> {
  const { batch, from, to, without } = selection;
  const after = (batch ? numberIn(cursor) : undefined) ?? -1;
  // One upper bound, so that the index is entered at the nearer of the two.
  const [before] = [to && idAtTime(to), batch ? undefined : idIn(cursor)].filter(Boolean).sort();
  const search = { from: from && idAtTime(from), before, terms: termsOf(selection) };
  const order = batch ? inInputOrder(store, search, batch, after) : newestFirst(store, search);
  const [[archive], ...found] = await db(store).batch([
    db(store)
      .select({
        newest: max(archiveSegments.lastId),
        changed: sql<string>`(SELECT json_group_array(id) FROM archive_changes)`,
      })
      .from(archiveSegments),
    ...outcomesOf(selection).map((outcome) =>
      queryOf(store, { ...selection, outcome }, search, after, limit),
    ),
  ]);
  const inD1 = (found.flat() as EvaluationRow[]).sort(order.compare).slice(0, limit + 1);
  const changed = new Set(JSON.parse(archive?.changed ?? "[]"));
  const hidden = new Set<unknown>(hidingTasks(selection).map((task) => task.subjectDigest));
  const isSettled = !archive?.newest || (!batch && (inD1[limit]?.id ?? "") > archive.newest);
  const { rows, more } = isSettled
    ? { rows: inD1.slice(0, limit), more: inD1.length > limit }
    : await fillPage(store, {
        search,
        order,
        limit,
        inD1,
        only: await segmentsToRead(store, without),
        skips: (row) =>
          changed.has(row.id) || hidden.has(row.subject_digest) || !hasNoneOf(row, without),
      });
  const last = more ? rows.at(-1) : undefined;
  return { items: rows, nextCursor: last ? String(batch ? last.batchIndex : last.id) : null };
}

type FailedItem = Pick<
  EvaluationRow,
  "id" | "batchIndex" | "subjectId" | "subjectDigest" | "contextId" | "metadata"
>;

/** The next failed items whose subjects are there to be judged again. */
export async function failedItems(
  store: Store,
  batch: string,
  afterIndex: number,
  limit: number,
): Promise<FailedItem[]> {
  const found: FailedItem[] = [];
  let cursor: string | null = afterIndex < 0 ? "" : String(afterIndex);
  while (cursor !== null && found.length < limit) {
    const page = await readHistory(store, { batch, status: "Failed" }, { limit, cursor });
    for (const row of page.items.filter((item) => item.subjectDigest && !item.erasedAt)) {
      const { id, batchIndex, subjectId, subjectDigest, contextId, metadata } = row;
      found.push({ id, batchIndex, subjectId, subjectDigest, contextId, metadata });
    }
    cursor = page.nextCursor;
  }
  return found.slice(0, limit);
}
