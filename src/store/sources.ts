import { eq, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { writeAudited } from "./audit.ts";
import { db } from "./connection.ts";
import { pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { sources } from "./tables/traffic.ts";

export type SourceRow = typeof sources.$inferSelect;

export function findSource(
  store: Store,
  by: "id" | "name",
  value: string,
): Promise<SourceRow | undefined> {
  return store.cached(`source ${by} ${value}`, () =>
    db(store).select().from(sources).where(eq(sources[by], value)).get(),
  );
}

export async function requireSource(store: Store, name: string): Promise<SourceRow> {
  const source = await findSource(store, "name", name);
  if (source) return source;
  throw notFound("source", name.slice(0, 100), "`assay sources list` shows what there is.");
}

export function traceSources(store: Store): Promise<SourceRow[]> {
  return store.cached("trace sources", () =>
    db(store).select().from(sources).where(eq(sources.kind, "otlp")),
  );
}

export function sourcePage(store: Store, query: PageQuery): Promise<Page<SourceRow>> {
  return pageByName(store, sources, "name", query);
}

/** False when the name is taken. */
export function insertSource(store: StoreWithCaller, row: SourceRow): Promise<boolean> {
  const insert = db(store).insert(sources).values(row).onConflictDoNothing();
  return writeAudited(store, insert, "source.create", row.name, { kind: row.kind });
}

export async function patchSource(
  store: StoreWithCaller,
  row: SourceRow,
  changes: Partial<SourceRow>,
  action: "source.update" | "source.rotate",
  details: Record<string, unknown>,
): Promise<SourceRow> {
  const changed = { ...changes, updatedAt: now() };
  const patch = db(store).update(sources).set(changed).where(eq(sources.id, row.id));
  await writeAudited(store, patch, action, row.name, details);
  return { ...row, ...changed };
}

export async function dropSource(store: StoreWithCaller, { id, name }: SourceRow): Promise<void> {
  const drop = db(store).delete(sources).where(eq(sources.id, id));
  await writeAudited(store, drop, "source.delete", name);
}

export async function sourceIds(store: Store): Promise<string[]> {
  return (await db(store).values<[string]>(sql`SELECT id FROM sources`)).flat();
}
