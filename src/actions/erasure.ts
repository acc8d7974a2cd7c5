import type { Erasure, Retention, RetentionPreview, RetentionRequest } from "../api/erasures.ts";
import { AssayError, invalid } from "../core/errors.ts";
import { DAY_MS } from "../core/periods.ts";
import { sleep } from "../core/values.ts";
import type { Context } from "../engine/context.ts";
import {
  beginErasure,
  HURRY_LEFTOVERS,
  readErasure,
  readRetention,
  writeRetention,
} from "../store/erasure/erasures.ts";
import { beginMoving } from "../store/history/archive/move.ts";
import { beginMovingByAge } from "../store/history/archive/room.ts";
import { previewByAge } from "../store/history/erasure/preview.ts";
import type { Aged } from "../store/history/erasure/reach.ts";
import type { SubjectName } from "../store/subjects.ts";

export {
  erasurePage as listErasures,
  readErasure as getErasure,
  readRetention as getRetention,
} from "../store/erasure/erasures.ts";

const TURNS_AWAITED = 12;
const LONGEST_WAIT_MS = 5000;
const PAUSE_MS = 400;

/** Erases all that was stored or judged under a name, and keeps the scores. */
export async function eraseSubject(ctx: Context, { type, id }: SubjectName): Promise<Erasure> {
  // The daily chores take a turn at erasing, should a late write die before it could ask for one.
  await ctx.scheduler.start();
  const scope = { kind: "subject", subjectType: type, subjectId: id } as const;
  return awaitErasure(ctx, await beginErasure(ctx, scope));
}

/** Sets an erasure going, and gives it once it is done or a caller has waited long enough. */
async function awaitErasure(ctx: Context, id: string): Promise<Erasure> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  for (let turn = 1; ; turn++) {
    const due = await ctx.scheduler.work();
    const erasure = await readErasure(ctx, id);
    if (erasure.status === "Done" || turn === TURNS_AWAITED || Date.now() > deadline)
      return erasure;
    if (due === null || due > Date.now()) await sleep(PAUSE_MS);
  }
}

/** A key that is taken off the safe list also goes from what has been erased already. */
export async function setRetention(ctx: Context, request: RetentionRequest): Promise<Retention> {
  const { eraseAfterDays, removeAfterDays } = request;
  if (eraseAfterDays !== null && removeAfterDays !== null && removeAfterDays < eraseAfterDays) {
    const message = `Content is kept for ${eraseAfterDays} days, so an evaluation cannot go sooner.`;
    throw invalid("invalid_request", "The retention", [{ path: "removeAfterDays", message }]);
  }
  const { safeMetadataKeys: before, ...current } = await readRetention(ctx);
  const { archiveAfterDays = current.archiveAfterDays } = request;
  const safeMetadataKeys = [...new Set(request.safeMetadataKeys ?? before)];
  const settings = { eraseAfterDays, removeAfterDays, archiveAfterDays, safeMetadataKeys };
  const dropsKey = before.some((key) => !safeMetadataKeys.includes(key));
  await writeRetention(ctx, settings, dropsKey);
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
  const settings = isGiven ? given : await readRetention(ctx);
  const scope = scopeOf(settings);
  if (scope) return previewByAge(ctx, scope);
  if (typeof settings.archiveAfterDays !== "number") throw retentionOff();
  return { erased: 0, removed: 0, records: 0, comparisons: 0, kept: 0 };
}

/** The erasure that it gives is done once the evaluations that are old enough are archived too. */
export async function runRetention(ctx: Context): Promise<Erasure> {
  const settings = await readRetention(ctx);
  const aged = scopeOf(settings);
  const days = settings.archiveAfterDays;
  if (days === null) {
    if (!aged) throw retentionOff();
    return awaitErasure(ctx, await beginErasure(ctx, aged, [HURRY_LEFTOVERS]));
  }
  // An evaluation that was stored in this very millisecond is older than an age of 0.
  const archiveBefore = new Date(Date.now() + 1 - days * DAY_MS).toISOString();
  const scope = { ...(aged ?? { kind: "archive" as const }), archiveBefore };
  const moving = beginMoving(archiveBefore, { atOnce: true });
  return awaitErasure(ctx, await beginErasure(ctx, scope, [HURRY_LEFTOVERS, moving]));
}

/** What is removed is erased first, so removal alone sets both ages. */
function scopeOf({ eraseAfterDays, removeAfterDays }: RetentionRequest): Aged | undefined {
  const time = Date.now();
  const ago = (days: number): string => new Date(time - days * DAY_MS).toISOString();
  const days = eraseAfterDays ?? removeAfterDays;
  if (days === null) return undefined;
  const removeBefore = removeAfterDays === null ? null : ago(removeAfterDays);
  return { kind: "retention", eraseBefore: ago(days), removeBefore };
}

function retentionOff(): AssayError {
  return new AssayError(409, {
    code: "retention_off",
    message: "Retention is off, so nothing is too old.",
    hint: "Set an age first, as with `assay retention set --erase-after 90`.",
  });
}

/** The daily chore. With no age set, it still archives a long history, and wakes any erasure that was left unfinished. */
export async function applyRetention(ctx: Context): Promise<void> {
  const settings = await readRetention(ctx);
  const scope = scopeOf(settings);
  if (scope) await beginErasure(ctx, scope);
  await beginMovingByAge(ctx, settings.archiveAfterDays);
  await ctx.scheduler.work();
}
