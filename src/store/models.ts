import { eq } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import type { ModelProfile } from "../models/profile.ts";
import { writeAudited } from "./audit.ts";
import { db, upsert } from "./connection.ts";
import { pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { models } from "./tables/library.ts";

export type ModelRow = typeof models.$inferSelect;

export function modelProfiles(store: Store): Promise<ModelProfile[]> {
  return store.cached("models", async () => {
    const rows = await db(store).select().from(models).orderBy(models.id);
    return rows.map(({ profile }) => profile);
  });
}

export async function requireModel(store: Store, id: string): Promise<ModelRow> {
  const row = await db(store).select().from(models).where(eq(models.id, id)).get();
  if (!row) throw notFound("model", id.slice(0, 200), "`assay models list` shows the profiles.");
  return row;
}

export function modelPage(store: Store, query: PageQuery): Promise<Page<ModelRow>> {
  return pageByName(store, models, "id", query);
}

export async function putModel(store: StoreWithCaller, profile: ModelProfile): Promise<ModelRow> {
  const row = { id: profile.id, profile, updatedAt: now() };
  const put = upsert(store, models, models.id, row);
  await writeAudited(store, put, "model.save", profile.id, profile);
  return row;
}

export async function dropModel(store: StoreWithCaller, id: string): Promise<void> {
  await writeAudited(store, db(store).delete(models).where(eq(models.id, id)), "model.remove", id);
}
