import { sum } from "simple-statistics";

const FINAL = ["Submitted", "Failed"];

const EVALUATIONS = `SELECT id, status, score, subject_id, 'payloads/' || subject_digest AS payload,
  calls, calls_key, batch_id, notes, error ->> 'code' AS code FROM evaluations WHERE segment IS NULL`;
const ARCHIVING = `SELECT 1 FROM erasures WHERE finished_at IS NULL UNION ALL SELECT 1 FROM archive_changes
  UNION ALL SELECT 1 FROM discarded_segments UNION ALL SELECT 1 FROM archive_progress WHERE move_before > ''`;
/** In the shape of an evaluation. A comparison's notes are in R2. */
const COMPARISONS = `SELECT id, summary ->> 'status' AS status, summary ->> 'score' AS score,
  summary ->> '$.metadata.pairId' AS subject_id, 'comparisons/' || id AS payload,
  summary ->> '$.usage.calls' AS calls, calls_key, summary ->> '$.error.code' AS code FROM comparisons`;

/** All that the installation holds, read past the product. */
export async function readEverything(control) {
  const isArchiving = (await control("query", { sql: ARCHIVING })).length > 0;
  const segments = await control("query", { sql: "SELECT key FROM archive_segments" });
  const archived = [];
  for (const segment of segments) {
    for (const row of await control("segment", segment)) {
      archived.push({
        ...row,
        payload: `payloads/${row.subject_digest}`,
        code: JSON.parse(row.error)?.code,
      });
    }
  }
  const keys = new Set();
  for (let page = {}, first = true; first || page.cursor; first = false) {
    page = await control("objects", { cursor: page.cursor });
    for (const key of page.keys) keys.add(key);
  }
  return {
    keys,
    isArchiving,
    segments,
    archived: archived.length,
    batches: await control("query", { sql: "SELECT * FROM batches" }),
    rows: [
      ...archived,
      ...(await control("query", { sql: EVALUATIONS })),
      ...(await control("query", { sql: COMPARISONS })),
    ],
  };
}

/** What is yet to end. Empty once the server has nothing left to do. */
export function unfinished({ rows, batches, isArchiving }, subjects) {
  const seen = new Set(rows.map((row) => row.subject_id));
  return [
    ...(isArchiving ? ["evaluations are still being archived"] : []),
    ...rows.filter(({ status }) => status === "Pending").map(({ id }) => `${id} is Pending`),
    ...batches.filter(({ status }) => status !== "Done").map(({ id }) => `${id} is not Done`),
    ...[...subjects.values()]
      .filter(({ name, acknowledged }) => acknowledged && !seen.has(name))
      .map(({ name }) => `${name} was acknowledged, and is lost`),
  ];
}

function* brokenByRow(row, { score }, calls, keys) {
  if (!keys.has(row.payload)) yield "its payload is missing";
  if (row.calls_key && !keys.has(row.calls_key)) yield "its raw calls are missing";
  if (row.status !== "Submitted") {
    if (row.score !== null) yield `it is ${row.status} with a score`;
    if (!/^(model_|judge_|reply_)/.test(row.code)) yield `it failed by ${row.code}, not by a model`;
    return;
  }
  if (row.score !== score || calls.every(({ faulty }) => faulty)) yield "a fault became a score";
  if ("notes" in row && !row.notes.includes(`About ${row.subject_id}.`))
    yield "it holds another's reply";
}

function* brokenBySubject(subject, rows, calls, keys) {
  const current = rows.filter(({ status }) => status !== "Superseded");
  if (current.length > 1) yield `it has ${current.length} evaluations`;
  const { id, status } = subject.acknowledged ?? {};
  if (id && current[0]?.id !== id) yield "the evaluation that was acknowledged is not stored";
  if (FINAL.includes(status) && current[0]?.status !== status) yield "its result changed";
  for (const row of rows) yield* brokenByRow(row, subject, calls, keys);
  const metAKill = new Set(calls.map(({ life }) => life)).size > 1;
  if (repeatedCalls(rows, calls) > 0 && !metAKill) yield "a call was repeated without a kill";
}

/** The attempts that led to a pause are on no record, so an outage is not counted as a repeat. */
export function repeatedCalls(rows, calls) {
  const answered = calls.filter(({ outage }) => !outage).length;
  return rows.length === 0 ? 0 : Math.max(0, answered - sum(rows.map((row) => row.calls)));
}

/** Each promise that was broken, in words. */
export function brokenPromises({ rows, batches, keys, segments, stats }, subjects, calls) {
  const bySubject = Map.groupBy(rows, (row) => row.subject_id);
  const broken = [...subjects].flatMap(([name, subject]) =>
    [...brokenBySubject(subject, bySubject.get(name) ?? [], calls.get(name) ?? [], keys)].map(
      (cause) => `${name}: ${cause}`,
    ),
  );
  const objects = [...keys].filter((key) => key.startsWith("archive/")).length;
  if (objects !== segments.length)
    broken.push(`R2 has ${objects} segments, not ${segments.length}`);
  const verdicts = rows.filter((row) => "notes" in row && row.status === "Submitted").length;
  if (stats.count + stats.unjudged !== verdicts)
    broken.push(`statistics count ${stats.count}, not ${verdicts}`);
  for (const batch of batches) {
    const own = rows.filter((row) => row.batch_id === batch.id);
    const count = (wanted) => own.filter(({ status }) => status === wanted).length;
    const stated = [batch.submitted, batch.failed, batch.calls, batch.total];
    const [submitted, failed] = FINAL.map(count);
    const counted = [submitted, failed, sum(own.map((row) => row.calls)), submitted + failed];
    if (`${stated}` !== `${counted}`) broken.push(`${batch.id} counts ${stated}, not ${counted}`);
  }
  return broken;
}
