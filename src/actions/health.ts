import type { Health } from "../api/service.ts";
import { AssayError } from "../core/errors.ts";
import { diskFull, fullStorageIn } from "../core/full-storage.ts";
import { adviceForKey, SCHEMA_ADVICE } from "../core/set-up-advice.ts";
import type { Context } from "../engine/context.ts";
import { readSecret } from "../models/endpoint.ts";
import { databaseBytes } from "../store/history/archive/room.ts";
import {
  appliedMigrations,
  isMissingSchema,
  LATEST_MIGRATION,
  probeBucket,
  probeDatabase,
} from "../store/probes.ts";
import { takeTurn as takeStoresTurn } from "../store/upkeep.ts";

export { readStorage as getStorage } from "../store/history/archive/room.ts";

/** Anyone may ask, so it says which part fails and never how. */
export async function checkHealth(ctx: Context): Promise<Health> {
  const checks = await probeParts(ctx);
  const status = Object.values(checks).every((result) => result === OK) ? "ok" : "failing";
  const warning = status === "ok" ? await storageWarning(ctx) : undefined;
  return { status, checks, ...(warning && { warnings: [warning] }) };
}

export const OK = "ok";

const SCHEMA_BEHIND = "The database is behind this code.";

/** Each check's test, and what to do when it throws or gives false. */
const CHECKS: Record<string, [(ctx: Context) => Promise<unknown>, string]> = {
  database: [probeDatabase, "D1 does not answer. Check the DB binding."],
  schema: [
    async (ctx) => (await appliedMigrations(ctx)).includes(LATEST_MIGRATION),
    `${SCHEMA_BEHIND} ${SCHEMA_ADVICE}`,
  ],
  payloads: [probeBucket, "R2 does not answer. Check the PAYLOADS binding."],
  coordinator: [
    ({ jobs }) => jobs.ping(),
    "Durable Objects do not answer. Check the COORDINATOR binding.",
  ],
  adminKey: [
    async ({ secrets }) => readSecret(secrets, "ASSAY_ADMIN_KEY") !== undefined,
    `ASSAY_ADMIN_KEY is not set. ${adviceForKey("ASSAY_ADMIN_KEY")}`,
  ],
};

const STORED_ON_DISK = ["database", "schema", "payloads", "coordinator"];

const adviceOf = ({ details }: AssayError): string => `${details.message} ${details.hint}`;

/** For each part of the installation, `OK` or what to do about it. */
export async function probeParts(ctx: Context): Promise<Record<string, string>> {
  // A full disk may still be read, so a probe that passes would prove nothing.
  const isDiskFull = await ctx.isDiskFull().catch(() => false);
  const results = await Promise.all(
    Object.entries(CHECKS).map(async ([name, [test, advice]]) => {
      if (isDiskFull && STORED_ON_DISK.includes(name)) return [name, adviceOf(diskFull())];
      try {
        return [name, (await test(ctx)) === false ? advice : OK];
      } catch (error) {
        const full = fullStorageIn(error);
        return [name, full ? adviceOf(full) : advice];
      }
    }),
  );
  return Object.fromEntries(results);
}

/** The refusal for an error that comes of full storage or a migration never applied, if it does. */
export async function storageRefusal(
  ctx: Context,
  error: unknown,
): Promise<AssayError | undefined> {
  if (isMissingSchema(error)) {
    const details = { code: "schema_behind", message: SCHEMA_BEHIND, hint: SCHEMA_ADVICE };
    return new AssayError(503, details);
  }
  const isDiskFull = await ctx.isDiskFull().catch(() => false);
  return isDiskFull ? diskFull() : fullStorageIn(error);
}

const MB = 1_000_000;
/** D1's limit on the Paid plan. */
const USUAL_LIMIT_MB = 10_000;
/** Archiving starts at half, so a database this full holds what cannot move, or fills too fast. */
const WARNING_SHARE = 0.7;

function databaseLimit({ secrets }: Context): number {
  const given = Number(readSecret(secrets, "ASSAY_DATABASE_LIMIT_MB"));
  return (given > 0 ? given : USUAL_LIMIT_MB) * MB;
}

/** A turn of the scheduler at erasing and archiving. Says when more will be due. */
export function takeTurn(ctx: Context): Promise<number | null> {
  return takeStoresTurn(ctx, databaseLimit(ctx));
}

export async function storageWarning(ctx: Context): Promise<string | undefined> {
  if ((await databaseBytes(ctx)) < WARNING_SHARE * databaseLimit(ctx)) return undefined;
  return `The database is over ${WARNING_SHARE * 100}% of its size limit, and refuses new work once it is full. See what it holds with GET /v1/storage, then archive sooner or remove old data with \`assay retention set\`.`;
}
