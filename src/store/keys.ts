import { eq } from "drizzle-orm";
import { notFound } from "../core/errors.ts";
import type { Store } from "./store.ts";
import { apiKeys } from "./tables/library.ts";

export async function requireKey({ db }: Store, id: string): Promise<typeof apiKeys.$inferSelect> {
  const row = await db.select().from(apiKeys).where(eq(apiKeys.id, id)).get();
  // What was given may be the key itself, so it is not repeated in full.
  if (!row) throw notFound("key", id.slice(0, 36), "Give its id, which `assay keys list` shows.");
  return row;
}
