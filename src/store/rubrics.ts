import { and, desc, eq, getTableColumns, inArray, ne, or, type SQL, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { Page, PageQuery } from "../api/common.ts";
import type { RubricPin } from "../api/evaluations.ts";
import type { VersionSummary } from "../api/rubrics.ts";
import { notFound } from "../core/errors.ts";
import { hashOf } from "../core/hash.ts";
import { newId, now } from "../core/ids.ts";
import type { Rubric } from "../rubric/schema.ts";
import { audited, writeAudited } from "./audit.ts";
import { db, listed, transact } from "./connection.ts";
import { pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { rubrics, rubricVersions } from "./tables/library.ts";

export type RubricRow = typeof rubrics.$inferSelect;
/** A version without its content. */
export type VersionRow = Omit<typeof rubricVersions.$inferSelect, "body">;

const { body: _body, ...versionColumns } = getTableColumns(rubricVersions);
const newestFirst = [rubricVersions.major, rubricVersions.minor, rubricVersions.patch].map(desc);

/** Literal, so that SQLite can use the indexes that leave inline rubrics out. */
export const isNamed = sql`${rubrics.inline} = 0`;

/** The rubrics that have this id, key or name. */
export function rubricsCalled(store: Store, name: string): Promise<RubricRow[]> {
  return db(store)
    .select()
    .from(rubrics)
    .where(or(eq(rubrics.id, name), eq(rubrics.key, name), and(eq(rubrics.name, name), isNamed)));
}

/** Without inline rubrics, in order of key. */
export function rubricPage(store: Store, query: PageQuery): Promise<Page<RubricRow>> {
  return pageByName(store, rubrics, "key", query, isNamed);
}

/** Highest number first, then the open draft. */
export function versionsOf(store: Store, rubricIds: string[]): Promise<VersionRow[]> {
  const ids = listed(rubricIds);
  return db(store)
    .select(versionColumns)
    .from(rubricVersions)
    .where(and(inArray(rubricVersions.rubricId, ids), ne(rubricVersions.status, "Discarded")))
    .orderBy(...newestFirst);
}

export async function withVersions(
  store: Store,
  rows: RubricRow[],
): Promise<{ rubric: RubricRow; versions: VersionRow[] }[]> {
  const ids = rows.map(({ id }) => id);
  const byRubric = Map.groupBy(await versionsOf(store, ids), ({ rubricId }) => rubricId);
  return rows.map((rubric) => ({ rubric, versions: byRubric.get(rubric.id) ?? [] }));
}

export function findVersion(store: Store, id: string): Promise<VersionRow | undefined> {
  return db(store)
    .select(versionColumns)
    .from(rubricVersions)
    .where(eq(rubricVersions.id, id))
    .get();
}

const bodies = new LRUCache<string, Rubric>({
  maxSize: 8_000_000,
  sizeCalculation: (rubric) => JSON.stringify(rubric).length,
});

/** A version's content. It is the same object each time, so what is derived from it can be kept. */
export async function versionBody(store: Store, versionId: string): Promise<Rubric> {
  const known = bodies.get(versionId);
  if (known) return known;
  const row = await db(store)
    .select({ body: rubricVersions.body })
    .from(rubricVersions)
    .where(eq(rubricVersions.id, versionId))
    .get();
  if (!row) throw notFound("rubric version", versionId);
  bodies.set(versionId, row.body);
  return row.body;
}

/**
 * Makes this the open draft of its key, and gives the draft that is then open. The one that it
 * replaces is kept as Discarded, since verdicts may name it. Given `replaces`, a draft with any
 * other id is left open instead.
 */
export async function putDraft(
  store: StoreWithCaller,
  body: Rubric & { key: string },
  replaces?: string,
): Promise<Pick<VersionRow, "id" | "rubricId"> & { isSaved: boolean }> {
  const { key, name } = body;
  const [id, hash, createdAt] = [newId(), await hashOf(body), now()];
  const rubricId = sql<string>`(SELECT id FROM rubrics WHERE key = ${key})`;
  const isDraft = and(eq(rubricVersions.rubricId, rubricId), sql`status = 'Draft'`);
  const mayGo = replaces === undefined ? undefined : eq(rubricVersions.id, replaces);
  const [, , , open] = await transact(store, [
    db(store)
      .insert(rubrics)
      .values({ id: newId(), key, name, inline: false, createdAt })
      .onConflictDoNothing(),
    db(store)
      .update(rubricVersions)
      .set({ status: "Discarded" })
      .where(and(isDraft, ne(rubricVersions.hash, hash), mayGo)),
    db(store)
      .insert(rubricVersions)
      .values({ id, rubricId, status: "Draft", hash, body, createdAt })
      .onConflictDoNothing(),
    db(store)
      .select({
        id: rubricVersions.id,
        rubricId: rubricVersions.rubricId,
        hash: rubricVersions.hash,
      })
      .from(rubricVersions)
      .where(isDraft),
    nameAfterNewest(key),
    audited(store, "rubric.draft", key),
  ]);
  store.changed();
  const [saved] = (open?.results ?? []) as [{ id: string; rubric_id: string; hash: string }];
  return { id: saved.id, rubricId: saved.rubric_id, isSaved: saved.hash === hash };
}

/** A rubric has the name of its highest numbered version, and its draft's only until it has one. */
function nameAfterNewest(key: string): SQL {
  return sql`
    UPDATE rubrics SET name = coalesce((
      SELECT body ->> 'name' FROM rubric_versions
      WHERE rubric_id = rubrics.id AND status <> 'Discarded'
      ORDER BY major DESC NULLS LAST, minor DESC, patch DESC LIMIT 1), name)
    WHERE key = ${key}`;
}

/** Stores a rubric that came whole in a request, as a Draft. It can be repeated. */
export async function insertInlineRubric(
  store: Store,
  pin: RubricPin,
  body: Rubric,
): Promise<void> {
  const [hash, createdAt] = [await hashOf(body), now()];
  await transact(store, [
    db(store)
      .insert(rubrics)
      .values({ id: pin.id, key: pin.key, name: body.name, inline: true, createdAt })
      .onConflictDoNothing(),
    db(store)
      .insert(rubricVersions)
      .values({ id: pin.versionId, rubricId: pin.id, status: "Draft", hash, body, createdAt })
      .onConflictDoNothing(),
  ]);
}

const VERBS = { Published: "publish", Retired: "retire", Discarded: "discard" } as const;
export type StatusChange = Partial<VersionRow> & { status: keyof typeof VERBS };

/** Changes nothing if the version's status is no longer the one that was read. */
export async function patchVersion(
  store: StoreWithCaller,
  rubric: RubricRow,
  version: VersionRow,
  change: StatusChange,
): Promise<void> {
  const unchanged = and(
    eq(rubricVersions.id, version.id),
    eq(rubricVersions.status, version.status),
  );
  const patch = db(store).update(rubricVersions).set(change).where(unchanged);
  const details = { versionId: version.id, version: numberOf({ ...version, ...change }) };
  const action = `rubric.${VERBS[change.status]}`;
  await writeAudited(store, patch, action, rubric.key, details, [nameAfterNewest(rubric.key)]);
}

export function numberOf({ major, minor, patch }: VersionRow): string | null {
  return major === null ? null : `${major}.${minor}.${patch}`;
}

export function pinOf({ id, key }: RubricRow, version: VersionRow): RubricPin {
  return { id, key, versionId: version.id, version: numberOf(version) };
}

export function summaryOf(rubric: RubricRow, version: VersionRow): VersionSummary {
  const { status, bump, createdAt, publishedAt } = version;
  return { ...pinOf(rubric, version), name: rubric.name, status, bump, createdAt, publishedAt };
}
