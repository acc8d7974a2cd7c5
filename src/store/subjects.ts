import { and, desc, eq, isNotNull, isNull, sql } from "drizzle-orm";
import { unindexed } from "./evaluations.ts";
import type { Store } from "./store.ts";
import { evaluations, subjects } from "./tables/evaluations.ts";

// The review queue may draw content that has since been replaced, and must not bring it back.
const isNotFromQueue = sql`NOT EXISTS (SELECT 1 FROM tasks
  WHERE evaluation_id = evaluations.id AND reasons ->> '$[0].code' <> 'requested')`;

/** Undefined once another key has replaced the record. */
export async function digestStoredBy(
  { db }: Store,
  type: string,
  id: string,
  callerId: string,
): Promise<string | undefined> {
  const own = and(eq(subjects.type, type), eq(subjects.id, id), eq(subjects.storedBy, callerId));
  return (await db.select({ digest: subjects.digest }).from(subjects).where(own).get())?.digest;
}

/** The digest of the stored record, or else of what was last judged under this type and id. */
export async function subjectDigestOf(
  { db }: Store,
  type: string,
  id: string,
): Promise<string | undefined> {
  const [stored, judged] = await db.batch([
    db
      .select({ digest: subjects.digest })
      .from(subjects)
      .where(and(eq(subjects.type, type), eq(subjects.id, id))),
    db
      .select({ digest: evaluations.subjectDigest })
      .from(evaluations)
      .where(
        and(
          eq(evaluations.subjectId, id),
          eq(unindexed(evaluations.subjectType), type),
          isNotNull(unindexed(evaluations.subjectDigest)),
          isNull(evaluations.erasedAt),
          isNotFromQueue,
        ),
      )
      .orderBy(desc(evaluations.id))
      .limit(1),
  ]);
  return (stored[0] ?? judged[0])?.digest ?? undefined;
}
