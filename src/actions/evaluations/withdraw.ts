import { and, eq } from "drizzle-orm";
import type { Evaluation } from "../../api/evaluations.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { shown } from "../../engine/review/blind.ts";
import { audited } from "../../store/audit.ts";
import { evaluations } from "../../store/tables/evaluations.ts";

export async function withdrawEvaluation(ctx: Context, id: string): Promise<Evaluation> {
  await ctx.transact([
    ctx.db
      .update(evaluations)
      .set({ status: "Withdrawn" })
      .where(and(eq(evaluations.id, id), eq(evaluations.status, "Submitted"))),
    audited(ctx, "evaluation.withdraw", id, {}, { onlyIfChanged: true }),
  ]);
  const row = await requireEvaluation(ctx, id);
  if (row.status === "Withdrawn") return shown(ctx, row);
  throw new AssayError(409, {
    code: "not_submitted",
    message: `Only a Submitted evaluation can be withdrawn, and this one is ${row.status}.`,
  });
}
