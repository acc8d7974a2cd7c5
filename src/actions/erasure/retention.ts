import { sql } from "drizzle-orm";
import type {
  Erasure,
  ErasureScope,
  Retention,
  RetentionPreview,
  RetentionRequest,
} from "../../api/erasures.ts";
import { AssayError, invalid } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { DAY_MS } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { openErasure, readRetention } from "../../store/erasure/erasures.ts";
import { previewByAge } from "../../store/erasure/reach.ts";
import { retention } from "../../store/tables/erasures.ts";
import { awaitErasure } from "./work.ts";

export { readRetention as getRetention } from "../../store/erasure/erasures.ts";

/** A key that is taken off the safe list also goes from what has been erased already. */
export async function setRetention(ctx: Context, request: RetentionRequest): Promise<Retention> {
  const { eraseAfterDays, removeAfterDays } = request;
  if (eraseAfterDays !== null && removeAfterDays !== null && removeAfterDays < eraseAfterDays) {
    const message = `Content is kept for ${eraseAfterDays} days, so an evaluation cannot go sooner.`;
    throw invalid("invalid_request", "The retention", [{ path: "removeAfterDays", message }]);
  }
  const before = (await readRetention(ctx)).safeMetadataKeys;
  const safeMetadataKeys = [...new Set(request.safeMetadataKeys ?? before)];
  const settings = { eraseAfterDays, removeAfterDays, safeMetadataKeys };
  const dropsKey = before.some((key) => !safeMetadataKeys.includes(key));
  await transact(ctx, [
    db(ctx)
      .insert(retention)
      .values({ id: 1, ...settings })
      .onConflictDoUpdate({ target: retention.id, set: settings }),
    audited(ctx, "retention.set", "retention", settings),
    ...(dropsKey ? [openErasure(newId(), { kind: "leftovers" })] : []),
  ]);
  await ctx.scheduler.start();
  if (dropsKey) await ctx.scheduler.work();
  return settings;
}

/** A dry run of the ages given, or else of those that are set. */
export async function previewRetention(
  ctx: Context,
  given: RetentionRequest,
): Promise<RetentionPreview> {
  const isGiven = (given.eraseAfterDays ?? given.removeAfterDays) !== null;
  return previewByAge(ctx, requireScopeOf(isGiven ? given : await readRetention(ctx)));
}

export async function runRetention(ctx: Context): Promise<Erasure> {
  const scope = requireScopeOf(await readRetention(ctx));
  // Whoever asks for retention now does not want the day's wait that follows an upgrade.
  await db(ctx).run(sql`UPDATE erasures SET due_at = 0
    WHERE due_at IS NOT NULL AND scope ->> 'kind' = 'leftovers'`);
  return awaitErasure(ctx, await openRetention(ctx, scope));
}

type Aged = Extract<ErasureScope, { kind: "retention" }>;

/** What is removed is erased first, so removal alone sets both ages. */
function scopeOf({ eraseAfterDays, removeAfterDays }: RetentionRequest): Aged | undefined {
  const time = Date.now();
  const ago = (days: number): string => new Date(time - days * DAY_MS).toISOString();
  const days = eraseAfterDays ?? removeAfterDays;
  if (days === null) return undefined;
  const removeBefore = removeAfterDays === null ? null : ago(removeAfterDays);
  return { kind: "retention", eraseBefore: ago(days), removeBefore };
}

export function requireScopeOf(settings: RetentionRequest): Aged {
  const scope = scopeOf(settings);
  if (scope) return scope;
  throw new AssayError(409, {
    code: "retention_off",
    message: "Retention is off, so nothing is too old.",
    hint: "Set an age first, as with `assay retention set --erase-after 90`.",
  });
}

export async function openRetention(ctx: Context, scope: Aged): Promise<string> {
  const id = newId();
  await transact(ctx, [openErasure(id, scope), audited(ctx, "retention.run", id, scope)]);
  return id;
}

/** The daily chore. With retention off, it still wakes any erasure that was left unfinished. */
export async function applyRetention(ctx: Context): Promise<void> {
  const scope = scopeOf(await readRetention(ctx));
  if (scope) await openRetention(ctx, scope);
  await ctx.scheduler.work();
}
