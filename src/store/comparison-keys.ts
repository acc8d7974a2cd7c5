import { and, eq, isNotNull, lt } from "drizzle-orm";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";
import { comparisonKeys } from "./tables/comparisons.ts";

type KeyRow = typeof comparisonKeys.$inferSelect;

/** A request that stops renewing its hold has died, and its key is free again. */
const HOLD_MS = 15_000;
const RENEW_MS = 4_000;

/** Takes the key if it is free, and gives whoever has it now. */
export async function takeKey(
  store: Store,
  wanted: Omit<KeyRow, "heldUntil">,
): Promise<KeyRow | undefined> {
  const held = { ...wanted, heldUntil: Date.now() + HOLD_MS };
  const { idempotencyKey, heldUntil } = comparisonKeys;
  const [, [holder]] = await db(store).batch([
    db(store)
      .insert(comparisonKeys)
      .values(held)
      .onConflictDoUpdate({
        target: idempotencyKey,
        set: held,
        setWhere: lt(heldUntil, Date.now()),
      }),
    db(store).select().from(comparisonKeys).where(eq(idempotencyKey, wanted.idempotencyKey)),
  ]);
  return holder;
}

/** Keeps a taken key while the work runs, and frees it if the work throws. */
export async function holdingKey<T>(
  store: Store,
  comparisonId: string,
  work: () => Promise<T>,
): Promise<T> {
  const ours = and(
    eq(comparisonKeys.comparisonId, comparisonId),
    isNotNull(comparisonKeys.heldUntil),
  );
  const renewal = setInterval(() => {
    const renewed = db(store)
      .update(comparisonKeys)
      .set({ heldUntil: Date.now() + HOLD_MS });
    // One missed renewal does no harm: the hold outlasts two more.
    renewed.where(ours).catch(() => undefined);
  }, RENEW_MS);
  try {
    return await work();
  } catch (error) {
    await db(store).delete(comparisonKeys).where(ours);
    throw error;
  } finally {
    clearInterval(renewal);
  }
}
