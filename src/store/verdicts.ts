import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { RubricPin } from "../api/evaluations.ts";
import type { Answer } from "../rubric/result.ts";
import { unindexed } from "./evaluations.ts";
import { isItemOf } from "./history.ts";
import { aboutSubjects, answersOf, byDigest, isJudges, isScored, listed } from "./labels.ts";
import type { Store } from "./store.ts";
import { type EvaluationRow, evaluations as e } from "./tables/evaluations.ts";

const MOST_VERDICTS = 50_000;
const TRAFFIC_SAMPLE = 20_000;
const TRAFFIC_SEARCHED = 100_000;

/** The newest of a judge's evaluations of one subject under one version, scored or not. */
export interface VerdictRow
  extends Pick<
    EvaluationRow,
    "id" | "versionId" | "evaluator" | "model" | "prompts" | "fingerprint"
  > {
  digest: string;
  scored: boolean;
  /** Its score is on the same footing as those of the version asked about. */
  comparable: boolean;
  /** How many evaluations it is the newest of. */
  count: number;
  answers: Answer[];
}

function comparableWith({ version, versionId }: RubricPin): SQL {
  const major = version === null ? null : Number.parseInt(version, 10);
  return sql`(${e.versionId} = ${versionId} OR coalesce(${e.major} = ${major}, false))`;
}

function readNewest({ db }: Store, pin: RubricPin, where: SQL | undefined): Promise<VerdictRow[]> {
  const { versionId, evaluator, model, prompts, fingerprint } = e;
  const hasEnded = sql`${unindexed(e.status)} IN ('Submitted', 'Failed')`;
  return db
    .select({
      // Beside max(), SQLite takes the other columns from the row that has the maximum.
      id: sql<string>`max(${e.id})`,
      ...{ versionId, evaluator, model, prompts, fingerprint },
      digest: sql<string>`${e.subjectDigest}`,
      scored: sql`(${isScored})`.mapWith(Boolean),
      comparable: comparableWith(pin).mapWith(Boolean),
      count: sql<number>`count(*)`,
      answers: answersOf,
    })
    .from(e)
    .where(and(where, hasEnded))
    .groupBy(unindexed(e.subjectDigest), fingerprint, versionId, sql`(${isScored})`)
    .orderBy(desc(sql`max(${e.id})`))
    .limit(MOST_VERDICTS);
}

/** Judges' verdicts on these subjects, newest first. One on a draft counts for that draft alone. */
export function readVerdicts(
  store: Store,
  pin: RubricPin,
  digests: string[],
): Promise<VerdictRow[]> {
  const inEarnest = sql`(${e.major} IS NOT NULL OR ${e.versionId} = ${pin.versionId})`;
  return readNewest(store, pin, and(aboutSubjects(pin.id, digests), isJudges, inEarnest));
}

export function readBatchVerdicts(
  store: Store,
  pin: RubricPin,
  batchId: string,
): Promise<VerdictRow[]> {
  return readNewest(store, pin, isItemOf(batchId));
}

/** One judge's newest scores for a uniform sample of a rubric's subjects, by criterion key. */
export async function readTraffic(
  { db }: Store,
  pin: RubricPin,
  fingerprint: string | null,
  without: string[],
): Promise<{ overall: number[]; criteria: Map<string, number[]> }> {
  const counts = await db.all<{ key: string | null; score: number; count: number }>(sql`
    WITH searched AS MATERIALIZED (
      SELECT seq FROM evaluations WHERE ${byDigest(pin.id)}
      ORDER BY subject_digest LIMIT ${TRAFFIC_SEARCHED}
    ), sampled AS MATERIALIZED (
      SELECT max(${e.id}), ${e.seq} AS seq FROM searched CROSS JOIN evaluations USING (seq)
      WHERE ${and(isJudges, isScored, comparableWith(pin), eq(e.fingerprint, fingerprint ?? ""))}
        AND +${e.subjectDigest} NOT IN ${listed(without)}
      GROUP BY +${e.subjectDigest} ORDER BY +${e.subjectDigest} LIMIT ${TRAFFIC_SAMPLE}
    ), scores AS (
      SELECT NULL AS key, score FROM sampled CROSS JOIN evaluations USING (seq)
      UNION ALL
      SELECT node.value ->> 'key', node.value ->> 'score'
      FROM sampled CROSS JOIN evaluations USING (seq), json_each(results, '$.criteria') AS node
    )
    SELECT key, score, count(*) AS count FROM scores WHERE score IS NOT NULL GROUP BY key, score`);
  const byKey = Map.groupBy(counts, ({ key }) => key);
  const scoresOf = (key: string | null): number[] =>
    (byKey.get(key) ?? []).flatMap(({ score, count }) => Array<number>(count).fill(score));
  const keys = [...byKey.keys()].filter((key) => key !== null);
  return { overall: scoresOf(null), criteria: new Map(keys.map((key) => [key, scoresOf(key)])) };
}
