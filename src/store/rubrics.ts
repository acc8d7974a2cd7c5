import { and, desc, eq, getTableColumns, inArray, ne, or, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { RubricPin } from "../api/evaluations.ts";
import type { VersionSummary } from "../api/rubrics.ts";
import { notFound } from "../core/errors.ts";
import type { Rubric } from "../rubric/schema.ts";
import { db } from "./connection.ts";
import { listed } from "./lists.ts";
import type { Store } from "./store.ts";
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

/** Highest number first, then the open draft. */
export function versionsOf(store: Store, rubricIds: string[]): Promise<VersionRow[]> {
  const ids = listed(rubricIds);
  return db(store)
    .select(versionColumns)
    .from(rubricVersions)
    .where(and(inArray(rubricVersions.rubricId, ids), ne(rubricVersions.status, "Discarded")))
    .orderBy(...newestFirst);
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
