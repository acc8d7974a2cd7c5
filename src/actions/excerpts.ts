import pLimit from "p-limit";
import { logError } from "../core/log.ts";
import type { Context } from "../engine/context.ts";
import { getPayloadStart } from "../store/payloads.ts";
import { excerptOf } from "../subject/excerpt.ts";

// A few words of each subject in a list. They are read from R2 each time and kept nowhere, so
// erasure has no copy to find.

/** As many as a list shows unless it is asked for more. */
const MOST_SUBJECTS = 50;
const BYTES_READ = 32 * 1024;
const READS_AT_ONCE = 6;

/** An evaluation, a task or a test, as an action gave it to this caller, who may therefore read it. */
export interface Listed {
  subjectDigest: string | null;
  erasedAt?: string | null;
}

/** A row's line or two. None if it is erased, or past the most that are read. */
export type Excerpts = (row: Listed) => string[];

/** Another subject may still hold the content of an erased one. */
const readable = ({ subjectDigest, erasedAt }: Listed): string | null =>
  erasedAt ? null : subjectDigest;

export async function excerptsOf(ctx: Context, rows: readonly Listed[]): Promise<Excerpts> {
  const digests = [...new Set(rows.flatMap((row) => readable(row) ?? []))].slice(0, MOST_SUBJECTS);
  const lines = new Map<string | null, string[]>();
  await pLimit(READS_AT_ONCE).map(digests, async (digest) => {
    try {
      const content = await getPayloadStart(ctx, digest, BYTES_READ);
      if (content) lines.set(digest, excerptOf(content));
    } catch (error) {
      // The list is still of use with an id in place of the words.
      logError("excerpt_failed", error);
    }
  });
  return (row) => lines.get(readable(row)) ?? [];
}
