import { type SQL, sql } from "drizzle-orm";
import { ADMIN, type Caller, may, onlyMadeBy, SYSTEM } from "../../core/caller.ts";
import { now } from "../../core/ids.ts";
import { chunks } from "../../core/values.ts";
import { listed, readColumn, readValue, rowsIn, transact } from "../connection.ts";
import type { Store } from "../store.ts";
import { type SubjectName, TEST_SUBJECT_TYPE } from "../subjects.ts";
import { recallAbout } from "./archive/recall.ts";
import { hasArchive } from "./archive/segments.ts";

// What a subject's name stands for, and whose name it is. The fragments call evaluations `e`.

const IS_REVIEW = sql.raw("e.evaluator_type = 'Human'");
const IN_USE = sql`(SELECT coalesce(acts_as, id) FROM api_keys WHERE revoked_at IS NULL
  UNION ALL VALUES (${ADMIN.id}), (${SYSTEM.id}))`;

function recordOf({ type, id }: SubjectName): SQL {
  return sql`subjects WHERE type = ${type} AND id = ${id}`;
}

function judgedAs({ type, id }: SubjectName): SQL {
  return sql`evaluations AS e INDEXED BY evaluations_by_subject
    WHERE e.subject_id = ${id} AND e.subject_type = ${type}
      AND e.subject_digest IS NOT NULL AND e.erased_at IS NULL`;
}

/** The key that stored the record, or else the first to judge under the name. Not a revoked one. */
function ownerOf(name: SubjectName): SQL {
  return sql`coalesce(
    (SELECT stored_by FROM ${recordOf(name)} AND stored_by IN ${IN_USE}),
    (SELECT e.created_by FROM ${judgedAs(name)} AND NOT ${IS_REVIEW} AND e.created_by IN ${IN_USE}
      AND NOT EXISTS (SELECT 1 FROM ${recordOf(name)}) ORDER BY e.id LIMIT 1))`;
}

/**
 * Orders the evaluations under a name so that the first has the content which the name stands for:
 * the newest by its owner or the caller. A review counts only where no judge has used the name,
 * and then the first one does, so that no review changes what a name stands for.
 */
export function byStanding(name: SubjectName, caller: Caller): SQL {
  return sql`${IS_REVIEW}, iif(${IS_REVIEW}, e.id, ''),
    e.created_by NOT IN (${caller.id}, coalesce(${ownerOf(name)}, '')), e.id DESC`;
}

/** A stored test's name stands for its record alone, which every key that may run it can read. */
function testDigest(caller: Caller, name: SubjectName): SQL {
  const isReached = may(caller, "read", "evaluate")
    ? sql`true`
    : sql`digest IN (SELECT e.subject_digest FROM ${judgedAs(name)}
        AND EXISTS (SELECT 1 FROM tasks WHERE evaluation_id = e.id))`;
  return sql`(SELECT digest FROM ${recordOf(name)} AND ${isReached})`;
}

/** A stored record speaks for its name, except to a key that reads only its own evaluations. */
async function recallNames(
  store: Store,
  names: SubjectName[],
  evenIfStored = false,
): Promise<void> {
  if (!(await hasArchive(store))) return;
  const unstored = sql`SELECT value ->> 'id' FROM ${listed(names.map((name) => JSON.stringify(name)))}
    WHERE NOT EXISTS (SELECT 1 FROM subjects WHERE type = value ->> 'type' AND id = value ->> 'id')`;
  const ids = evenIfStored ? names.map(({ id }) => id) : await readColumn(store, unstored);
  if (ids.length > 0) await recallAbout(store, "subject_id", ids);
}

/** The digest that a name stands for, among the content that the caller may read. */
export async function subjectDigestOf(
  store: Store,
  caller: Caller,
  name: SubjectName,
): Promise<string | undefined> {
  return (await subjectDigestsOf(store, caller, [name]))(name);
}

const NAMES_PER_QUERY = 200;
const keyOf = ({ type, id }: SubjectName): string => JSON.stringify([type, id]);

/** Looks up many names in few queries, since a request may make only 1,000. */
export async function subjectDigestsOf(
  store: Store,
  caller: Caller,
  names: SubjectName[],
): Promise<(name: SubjectName) => string | undefined> {
  const digests = new Map<string, string | undefined>();
  for (const some of chunks(names, NAMES_PER_QUERY)) {
    await recallNames(store, some, onlyMadeBy(caller) !== undefined);
    const replies = await transact(
      store,
      some.map((name) => selectDigest(caller, name)),
    );
    for (const [at, name] of some.entries()) {
      digests.set(
        keyOf(name),
        rowsIn<{ digest: string | null }>(replies[at])[0]?.digest ?? undefined,
      );
    }
  }
  return (name) => digests.get(keyOf(name));
}

function selectDigest(caller: Caller, name: SubjectName): SQL {
  const forAll = sql`coalesce(
    (SELECT digest FROM ${recordOf(name)}),
    (SELECT e.subject_digest FROM ${judgedAs(name)} ORDER BY ${byStanding(name, caller)} LIMIT 1))`;
  const isOwn = sql`e.created_by = ${caller.id}`;
  const isInQueue = may(caller, "review")
    ? sql`EXISTS (SELECT 1 FROM tasks WHERE evaluation_id = e.id)`
    : sql`false`;
  const withinReach = sql`coalesce(
    (SELECT digest FROM ${recordOf(name)} AND stored_by = ${caller.id}),
    (SELECT e.subject_digest FROM ${judgedAs(name)} AND ${isOwn} AND NOT ${IS_REVIEW}
      ORDER BY e.id DESC LIMIT 1),
    (SELECT e.subject_digest FROM ${judgedAs(name)} AND (${isOwn} OR ${isInQueue})
      ORDER BY e.subject_digest IS NOT ${forAll}, e.id DESC LIMIT 1))`;
  const ofRecord = onlyMadeBy(caller) ? withinReach : forAll;
  const digest = name.type === TEST_SUBJECT_TYPE ? testDigest(caller, name) : ofRecord;
  return sql`SELECT ${digest} AS digest`;
}

function isFreeFor(caller: Caller, name: SubjectName): SQL {
  if (may(caller, "admin")) return sql`true`;
  return sql`coalesce(${ownerOf(name)} = ${caller.id}, true)`;
}

export async function mayStoreAs(
  store: Store,
  caller: Caller,
  name: SubjectName,
): Promise<boolean> {
  if (may(caller, "admin")) return true;
  await recallNames(store, [name]);
  return (await readValue(store, sql`SELECT ${isFreeFor(caller, name)} AS free`)) === 1;
}

/** Stores a record, unless the name is another key's. */
export function writeRecord(caller: Caller, name: SubjectName, digest: string): SQL {
  return sql`
    INSERT INTO subjects (type, id, digest, stored_at, stored_by)
    SELECT ${name.type}, ${name.id}, ${digest}, ${now()}, ${caller.id}
    WHERE ${isFreeFor(caller, name)}
    ON CONFLICT (type, id) DO UPDATE
    SET digest = excluded.digest, stored_at = excluded.stored_at, stored_by = excluded.stored_by`;
}
