import { sql } from "drizzle-orm";
import { bucket, db } from "./connection.ts";
import type { Store } from "./store.ts";

/** Each of these rejects when its part of storage does not answer. */
export const probeDatabase = async (store: Store): Promise<unknown> => db(store).run(sql`SELECT 1`);
export const probeBucket = (store: Store): Promise<unknown> => bucket(store).head("probe");
