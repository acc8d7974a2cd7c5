import { and, eq, gt, lte, type SQL } from "drizzle-orm";
import { now } from "../core/ids.ts";
import { db, transact } from "./connection.ts";
import type { Store } from "./store.ts";
import { sessions } from "./tables/library.ts";

type TokenRow = typeof sessions.$inferSelect;
export type TokenKind = TokenRow["kind"];

function isLive(kind: TokenKind, hash: string): SQL | undefined {
  return and(eq(sessions.hash, hash), eq(sessions.kind, kind), gt(sessions.expiresAt, now()));
}

/** Also deletes the tokens that have expired. */
export async function insertToken(store: Store, row: TokenRow): Promise<void> {
  await transact(store, [
    db(store).delete(sessions).where(lte(sessions.expiresAt, now())),
    db(store).insert(sessions).values(row),
  ]);
}

/** The id of the key that an unexpired token was issued to. */
export async function keyOfToken(
  store: Store,
  kind: TokenKind,
  hash: string,
): Promise<string | undefined> {
  return (await db(store).select().from(sessions).where(isLive(kind, hash)).get())?.callerId;
}

/** As `keyOfToken`, but deletes the token, so that of two uses at once only one gets the key. */
export async function spendToken(
  store: Store,
  kind: TokenKind,
  hash: string,
): Promise<string | undefined> {
  const [row] = await db(store).delete(sessions).where(isLive(kind, hash)).returning();
  return row?.callerId;
}
