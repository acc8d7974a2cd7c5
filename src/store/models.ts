import type { ModelProfile } from "../models/profile.ts";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";
import { models } from "./tables/library.ts";

export function modelProfiles(store: Store): Promise<ModelProfile[]> {
  return store.cached("models", async () => {
    const rows = await db(store).select().from(models).orderBy(models.id);
    return rows.map(({ profile }) => profile);
  });
}
