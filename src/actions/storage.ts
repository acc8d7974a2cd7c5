import type { Context } from "../engine/context.ts";
import { readSecret } from "../models/endpoint.ts";
import { databaseBytes } from "../store/history/archive/room.ts";
import { takeTurn as takeStoresTurn } from "../store/upkeep.ts";

export { readStorage as getStorage } from "../store/history/archive/room.ts";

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
