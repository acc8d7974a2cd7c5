import type { MarkedOutput, RecentOutputs, RecentQuery } from "../../api/proposals.ts";
import { TRAFFIC_PURPOSES } from "../../api/statistics.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength, chunks } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { getPayload } from "../../store/payloads.ts";
import { sentAgain } from "../../subject/content.ts";
import { listEvaluations } from "../evaluations/evaluations.ts";

const PAGES_READ = 5;
const READ_AT_ONCE = 6;

/** From digest to name, newest first. */
async function recentNames(ctx: Context, query: RecentQuery): Promise<[string, string][]> {
  const { limit, ...filter } = query;
  const names = new Map<string, string>();
  let cursor: string | undefined;
  for (let read = 0; read < PAGES_READ && names.size < limit; read++) {
    const page = await listEvaluations(ctx, { ...filter, cursor, limit: LIMITS.pageSize });
    for (const { subjectDigest: digest, subjectId, erasedAt, purpose } of page.items) {
      const isTraffic = TRAFFIC_PURPOSES.includes(purpose);
      if (digest && !erasedAt && isTraffic && !names.has(digest)) names.set(digest, subjectId);
    }
    if (!page.nextCursor) break;
    cursor = page.nextCursor;
  }
  return [...names].slice(0, limit);
}

/** The newest outputs of the traffic, each once. Their verdicts stay out, so as to sway nobody. */
export async function recentOutputs(ctx: Context, query: RecentQuery): Promise<RecentOutputs> {
  const items: MarkedOutput[] = [];
  let room: number = LIMITS.markedBytes;
  for (const some of chunks(await recentNames(ctx, query), READ_AT_ONCE)) {
    const contents = await Promise.all(some.map(([digest]) => getPayload(ctx, digest)));
    for (const [at, [digest, id]] of some.entries()) {
      const content = contents[at];
      const bytes = byteLength(JSON.stringify(content ?? ""));
      if (!content || bytes > room) continue;
      room -= bytes;
      items.push({ id: id === digest ? undefined : id, subject: sentAgain(content).subject });
    }
  }
  return { items };
}
