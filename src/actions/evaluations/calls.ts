import type { Page, PageQuery } from "../../api/common.ts";
import type { ModelCall } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { getCalls } from "../../store/calls.ts";

/** Every call repeats the subject, so a page of large ones ends early. */
const CHARACTERS_PER_PAGE = 8_000_000;

export async function listCalls(
  ctx: Context,
  id: string,
  { limit, cursor }: PageQuery,
): Promise<Page<ModelCall>> {
  const calls = await getCalls(ctx, await requireEvaluation(ctx, id));
  const start = Number(cursor) || 0;
  const items: ModelCall[] = [];
  let characters = 0;
  for (const call of calls.slice(start, start + limit)) {
    if (characters > CHARACTERS_PER_PAGE) break;
    items.push(call);
    characters += JSON.stringify(call).length;
  }
  const next = start + items.length;
  return { items, nextCursor: next < calls.length ? String(next) : null };
}
