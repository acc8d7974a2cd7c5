import type { RunOutput, Side } from "../../api/runs.ts";
import { AssayError } from "../../core/errors.ts";
import { prepareItem, requireNotCancelled } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import type { Item } from "../../engine/job.ts";
import { batchesOf, type RunCaseRow, type RunRow } from "../../store/runs.ts";
import { testRun } from "../../subject/providers.ts";

/** What a caller sends, or else content that is in R2 already. A null digest has been erased. */
export type Output = RunOutput & { digest?: string | null };

interface Slot {
  of: RunCaseRow;
  /** Its index in the batch of the case's judging. */
  index: number;
}

/** Hands outputs to the batches that judge them. Outputs that a batch has already are skipped. */
export async function feedRun(
  ctx: Context,
  run: RunRow,
  cases: readonly RunCaseRow[],
  { side, offset, outputs }: { side: Side; offset: number; outputs: Output[] },
): Promise<void> {
  const all = slotsOf(run, cases, side);
  if (offset + outputs.length > all.length) {
    throw new AssayError(400, {
      code: "too_many_outputs",
      message: `These outputs end at ${offset + outputs.length}, and the run takes ${all.length}.`,
    });
  }
  const slots = all.slice(offset, offset + outputs.length);
  const filled = slots.map((slot, at) => ({ ...slot, output: outputs[at] ?? {} }));
  const batches = await batchesOf(ctx, [run]);
  for (const [judging, own] of Map.groupBy(filled, ({ of }) => of.judging)) {
    const { batchId, baselineBatchId } = run.judgings[judging] ?? {};
    const batch = batches.get((side === "current" ? batchId : baselineBatchId) ?? "");
    if (!batch) throw new Error("A run names a batch that is not stored.");
    const first = own[0]?.index ?? 0;
    const items: Item[] = [];
    for (const { of, output } of own) items.push(await itemOf(ctx, run, of, output));
    const after = await ctx.jobs.addItems(batch, first, items);
    requireNotCancelled(after);
    if (after.received >= first + items.length) continue;
    throw new AssayError(409, {
      code: "outputs_missing",
      message: `Some outputs before number ${offset} have not arrived.`,
      hint: "Send them in order. Those already held are skipped.",
    });
  }
}

function slotsOf(run: RunRow, cases: readonly RunCaseRow[], side: Side): Slot[] {
  const next = new Map<number, number>();
  return cases.flatMap((of) => {
    const length = side === "current" ? run.repeats : of.rejudged;
    const first = next.get(of.judging) ?? 0;
    next.set(of.judging, first + length);
    return Array.from({ length }, (_, repeat) => ({ of, index: first + repeat }));
  });
}

async function itemOf(
  ctx: Context,
  run: RunRow,
  { name, position }: RunCaseRow,
  { subject, error, digest }: Output,
): Promise<Item> {
  const about = { subjectId: `${run.id}:${position}`, contextId: name, metadata: { run: run.id } };
  if (subject !== undefined) {
    const item = await prepareItem(ctx, testRun.type, { ...about, subject }, position);
    // Set again, so that an item which was refused still names its case.
    return { ...item, header: { ...item.header, ...about } };
  }
  const header = { ...about, subjectDigest: digest ?? null };
  if (digest) return { header };
  const refusal = error
    ? { code: "target_failed", message: error }
    : { code: "subject_not_found", message: "The content of this test has been erased." };
  return { header, refusal };
}
