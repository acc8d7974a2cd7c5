import { type SQL, sql } from "drizzle-orm";
import type { Caller } from "../../../core/caller.ts";
import type { Rating } from "../../../stats/consensus.ts";
import { db, readValue } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { recallAbout, recallAllAbout } from "../archive/recall.ts";
import { isInContext, sharedContext } from "../erasure/contexts.ts";
import { byStanding } from "../subjects.ts";
import {
  belongs,
  type Cohort,
  IS_JUDGED,
  type Population,
  rowsOf,
  someRecords,
} from "./population.ts";
import { recallForNewest } from "./reach-back.ts";

export interface StoredRating extends Rating {
  evaluationId: string;
  rater: string;
  createdBy: string;
  subject: string;
  criteria: { key: string; score: number | null; notApplicable: boolean }[];
}

interface SubjectRef {
  subjectType: string;
  subjectId: string;
  contextId?: string;
  subjectDigest?: string;
}

/** Some ratings, and how many evaluations beside them could not be judged. */
type Sampled = { ratings: StoredRating[]; failed: number };

type RaterKind = "all" | "human" | "automated";

const IS_HUMAN = sql.raw("e.evaluator = 'Human'");
const RATER = sql.raw("coalesce(e.rater, e.evaluator)");
// A person is known by key and name, in any letter case, and stays apart from a judge with the same name.
const EACH_RATER = sql`iif(${IS_HUMAN}, e.created_by, ''), ${RATER} COLLATE NOCASE`;
// A review's id dates from when its task was opened, so reviews are ordered by when they were finished.
// Beside max(), SQLite gives the columns of the row that has the maximum.
const LATEST = sql`e.id, max(iif(${IS_HUMAN}, coalesce(e.finished_at, ''), '') || e.id)`;
const subjectIn = (context: SQL): SQL => sql`json_array(e.subject_digest, ${context})`;
const IS_SCORED = sql`${IS_JUDGED} AND e.score IS NOT NULL`;

/** The ratings of the evaluations whose ids a query gives. */
async function ratingsOf(
  store: Store,
  ids: SQL,
  context = sql`e.context_id`,
): Promise<StoredRating[]> {
  type Row = Omit<StoredRating, "human" | "criteria"> & { human: number; criteria: string };
  const rows = await db(store).all<Row>(sql`
    SELECT e.id AS evaluationId, ${RATER} AS rater, ${subjectIn(context)} AS subject, e.score,
      ${IS_HUMAN} AS human, e.created_by AS createdBy,
      (SELECT json_group_array(json_array(value ->> 'key', value ->> 'score', value ->> 'notApplicable'))
        FROM json_each(e.results, '$.criteria')) AS criteria
    FROM evaluations AS e WHERE e.id IN (${ids}) ORDER BY e.id`);
  return rows.map((row) => ({
    ...row,
    human: row.human === 1,
    criteria: (JSON.parse(row.criteria) as [string, number | null, number | null][]).map(
      ([key, score, skipped]) => ({ key, score, notApplicable: skipped === 1 }),
    ),
  }));
}

/** Each rater's latest verdict on one subject: by default, on the content that its name stands for. */
export async function subjectRatings(
  store: Store & { caller: Caller },
  cohort: Cohort,
  { subjectType, subjectId, contextId, subjectDigest }: SubjectRef,
): Promise<{ subjectDigest: string | null; failed: number; ratings: StoredRating[] }> {
  await recallAllAbout(store, cohort.rubricId, "subject_id", [subjectId]);
  // Who owns the name, and so which content it stands for, may have been settled under another rubric.
  await recallAbout(store, "subject_id", [subjectId]);
  const ofSubject = sql`evaluations AS e INDEXED BY evaluations_by_subject
    WHERE e.subject_id = ${subjectId} AND e.subject_type = ${subjectType}
      AND ${await isInContext(store, subjectId, contextId)} AND ${belongs(cohort)}`;
  const latest = sql`(SELECT e.subject_digest FROM ${ofSubject}
    AND e.status IN ('Submitted', 'Failed')
    ORDER BY ${byStanding({ type: subjectType, id: subjectId }, store.caller)} LIMIT 1)`;
  const ofContent = sql`${ofSubject} AND e.subject_digest = ${subjectDigest ?? latest}`;
  const [counts, ratings] = await Promise.all([
    db(store).get<{ subjectDigest: string | null; failed: number }>(sql`
      SELECT max(e.subject_digest) AS subjectDigest,
        count(*) FILTER (WHERE e.status = 'Failed' OR (e.status = 'Submitted' AND e.unjudged)) AS failed
      FROM ${ofContent}`),
    ratingsOf(
      store,
      sql`SELECT id FROM (SELECT ${LATEST} FROM ${ofContent} AND ${IS_SCORED} GROUP BY ${EACH_RATER})`,
    ),
  ]);
  return { ...counts, ratings };
}

/**
 * Each rater's latest verdict on the subjects that have several raters. The subjects are those of
 * the `recent` newest verdicts, and of as many by people, which traffic would otherwise bury.
 */
export async function sharedRatings(
  store: Store,
  cohort: Cohort,
  raters: RaterKind,
  recent: number,
): Promise<Sampled> {
  await recallForNewest(store, cohort, recent);
  const ofKind = { all: sql`true`, human: IS_HUMAN, automated: sql`NOT ${IS_HUMAN}` }[raters];
  const newest = (rows: SQL): SQL =>
    sql`SELECT * FROM (SELECT e.subject_digest FROM ${rows} ORDER BY e.id DESC LIMIT ${recent})`;
  const byPeople = sql`evaluations AS e INDEXED BY evaluations_by_evaluator
    WHERE ${IS_HUMAN} AND e.evaluator <> 'LLM' AND ${belongs(cohort)}`;
  const digests = sql`${newest(rowsOf(cohort))} UNION ${newest(byPeople)}`;
  await recallAllAbout(store, cohort.rubricId, "subject_digest", digests);
  const context = await sharedContext(store, digests);
  const ratings = await ratingsOf(
    store,
    sql`SELECT id FROM (
      SELECT id, count(*) OVER (PARTITION BY subject) AS raters FROM (
        SELECT ${LATEST}, ${subjectIn(context)} AS subject
        FROM evaluations AS e INDEXED BY evaluations_by_digest
        WHERE e.subject_digest IN (${digests})
          AND ${belongs(cohort)} AND ${IS_SCORED} AND ${ofKind}
        GROUP BY subject, ${EACH_RATER})
    ) WHERE raters > 1`,
    context,
  );
  return { ratings, failed: await recentFailures(store, rowsOf(cohort), recent) };
}

/** The verdicts of a population's newest records, without reused ones, with or without a score. */
export async function newestRatings(
  store: Store,
  population: Population,
  limit: number,
): Promise<Sampled> {
  await recallForNewest(store, population, limit);
  const rows = sql`evaluations AS e WHERE e.seq IN (${someRecords(population, sql`e.id DESC`, limit)})`;
  const [ratings, failed] = await Promise.all([
    ratingsOf(store, sql`SELECT e.id FROM ${rows} AND ${IS_JUDGED} AND e.reused_from IS NULL`),
    recentFailures(store, rows, limit),
  ]);
  return { ratings, failed };
}

/** How many of the `limit` newest of some rows could not be judged. */
function recentFailures(store: Store, rows: SQL, limit: number): Promise<number> {
  const failures = sql`
    SELECT count(*) AS failed
    FROM (SELECT e.status, e.unjudged FROM ${rows} ORDER BY e.id DESC LIMIT ${limit})
    WHERE status = 'Failed' OR (status = 'Submitted' AND unjudged)`;
  return readValue(store, failures);
}
