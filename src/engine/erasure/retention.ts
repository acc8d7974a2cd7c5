import type { ErasureScope, RetentionRequest } from "../../api/erasures.ts";
import { AssayError } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { DAY_MS } from "../../core/periods.ts";
import { audited } from "../../store/audit.ts";
import { openErasure, readRetention } from "../../store/erasure/erasures.ts";
import type { Context } from "../context.ts";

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
  await ctx.transact([openErasure(id, scope), audited(ctx, "retention.run", id, scope)]);
  return id;
}

/** The daily chore. With retention off, it still wakes any erasure that was left unfinished. */
export async function applyRetention(ctx: Context): Promise<void> {
  const scope = scopeOf(await readRetention(ctx));
  if (scope) await openRetention(ctx, scope);
  await ctx.eraser.work();
}
