import { sql } from "drizzle-orm";
import type { ImportProgress } from "../../api/transfer.ts";
import { AssayError, notFound } from "../../core/errors.ts";
import { db } from "../connection.ts";
import type { Store } from "../store.ts";

export async function findImport(store: Store, id: string): Promise<ImportProgress | undefined> {
  const [row] = await db(store).all<
    Record<"sources" | "sinks", string> & Omit<ImportProgress, "needSecrets">
  >(sql`
    SELECT id, received, iif(finished_at IS NULL, 'Running', 'Done') AS status,
      (SELECT json_group_array(name) FROM sources WHERE secrets IS NULL AND kind <> 'otlp') AS sources,
      (SELECT json_group_array(name) FROM sinks WHERE secrets IS NULL) AS sinks
    FROM imports WHERE id = ${id}`);
  if (!row) return undefined;
  const { sources, sinks, ...progress } = row;
  return { ...progress, needSecrets: { sources: JSON.parse(sources), sinks: JSON.parse(sinks) } };
}

export async function requireImport(store: Store, id: string): Promise<ImportProgress> {
  const progress = await findImport(store, id);
  if (!progress) throw notFound("import", id, "Begin it with PUT /v1/imports/{id}.");
  return progress;
}

/** New work would take numbers that belong to rows still to come. */
export async function refuseWhileImporting(store: Store): Promise<void> {
  const open = await store.cached("importing", () =>
    db(store).all(sql`SELECT 1 FROM installation WHERE importing IS NOT NULL`),
  );
  if (open.length === 0) return;
  throw new AssayError(503, {
    code: "import_unfinished",
    message: "An import into this installation has not finished.",
    hint: "Wait for it, or run `assay import` again with the same file.",
  });
}
