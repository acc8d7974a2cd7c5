import { sql } from "drizzle-orm";
import { readSecret } from "../models/endpoint.ts";
import { appliedMigrations, LATEST_MIGRATION } from "../store/schema-version.ts";
import type { Context } from "./context.ts";

export const OK = "ok";

/** Each check's test, and what to do when it throws or gives false. */
const CHECKS: Record<string, [(ctx: Context) => Promise<unknown>, string]> = {
  database: [({ db }) => db.run(sql`SELECT 1`), "D1 does not answer. Check the DB binding."],
  schema: [
    async (ctx) => (await appliedMigrations(ctx)).includes(LATEST_MIGRATION),
    "The database is behind this code. Run `npm run deploy`, which applies migrations.",
  ],
  payloads: [
    ({ bucket }) => bucket.head("probe"),
    "R2 does not answer. Check the PAYLOADS binding.",
  ],
  coordinator: [
    ({ jobs }) => jobs.ping(),
    "Durable Objects do not answer. Check the COORDINATOR binding.",
  ],
  adminKey: [
    async ({ secrets }) => readSecret(secrets, "ASSAY_ADMIN_KEY") !== undefined,
    "Set the secret ASSAY_ADMIN_KEY.",
  ],
};

/** For each part of the installation, `OK` or what to do about it. */
export async function probeParts(ctx: Context): Promise<Record<string, string>> {
  const results = await Promise.all(
    Object.entries(CHECKS).map(async ([name, [test, advice]]) => {
      const result = await Promise.try(test, ctx).catch(() => false);
      return [name, result === false ? advice : OK] as const;
    }),
  );
  return Object.fromEntries(results);
}
