import { type SQL, sql } from "drizzle-orm";
import type { ExportHeader, ExportPart, ImportProgress, RowsPart } from "../../api/transfer.ts";
import { AssayError, notFound } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import { DAY_MS } from "../../core/periods.ts";
import { audited } from "../audit.ts";
import { db, transact } from "../connection.ts";
import { openErasure } from "../erasure/erasures.ts";
import { BEGIN_IMPORT, END_IMPORT, endUnfinished } from "../history/transfer.ts";
import type { Store, StoreWithCaller } from "../store.ts";
import { removeStaged, writeObjects } from "./objects.ts";
import { readTables, withoutTriggers, writeRows } from "./rows.ts";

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

/** Setting an installation up leaves rows here, which the file's are added to. */
const MERGED = ["api_keys", "audit_events"];
/** What ships is replaced by the file's copy. Each has the test for a row that a user has made. */
const STOCKED: Record<string, SQL> = {
  rubric_versions: changed("rubric"),
  rubrics: sql`inline`,
  prompts: sql`NOT shipped`,
  agents: changed("agent"),
};

function changed(noun: string): SQL {
  return sql`EXISTS (SELECT 1 FROM audit_events WHERE action LIKE ${`${noun}.%`})`;
}

async function requireUnused(store: Store): Promise<void> {
  const names = (await readTables(store)).map(({ name }) => name);
  const checked = ["imports", ...names.filter((name) => !MERGED.includes(name))];
  const replies = await transact(
    store,
    checked.map(
      (name) =>
        sql`SELECT 1 FROM ${sql.identifier(name)} WHERE ${STOCKED[name] ?? sql`true`} LIMIT 1`,
    ),
  );
  const used = checked.filter((_, index) => replies[index]?.results.length);
  if (used.length === 0) return;
  throw new AssayError(409, {
    code: "import_conflict",
    message: `This installation has data of its own (${used.join(", ")}), so nothing was imported.`,
    hint: "An import does not merge. Use a new data folder (--data) or a new deployment.",
  });
}

/** Refuses an installation that has been used. Otherwise it makes way for the file's rows. */
export async function beginImport(
  store: StoreWithCaller,
  id: string,
  header: ExportHeader,
): Promise<void> {
  await requireUnused(store);
  const stocked = Object.keys(STOCKED);
  const clearing = stocked.map((name) => sql`DELETE FROM ${sql.identifier(name)}`);
  await transact(store, [
    sql`INSERT INTO imports (id, received, started_at) VALUES (${id}, 0, ${now()})`,
    ...(await withoutTriggers(store, stocked, clearing)),
    sql`UPDATE installation SET importing = ${id}, epoch = hex(randomblob(8))`,
    ...BEGIN_IMPORT,
    audited(store, "installation.import", id, { exportedAt: header.createdAt }),
  ]);
}

/** `index` is the part's number in the file. */
export async function writePart(
  store: Store,
  id: string,
  index: number,
  part: ExportPart,
): Promise<void> {
  if ("objects" in part) await writeObjects(store, part.objects);
  await transact(store, [
    ...("table" in part ? await withoutTriggers(store, [part.table], writeRows(part)) : []),
    sql`UPDATE imports SET received = max(received, ${index + 1}) WHERE id = ${id}`,
  ]);
}

/** Ends what was under way at the export, and opens the installation for use. */
export async function endImport(store: Store, id: string, header: ExportHeader): Promise<void> {
  await removeStaged(store);
  const knewAllErasure = header.migrations.some((name) => name.endsWith("_erasure.sql"));
  await transact(store, [
    ...(await withoutTriggers(
      store,
      ["evaluations", "batches"],
      endUnfinished(header.unfinished.batches),
    )),
    ...END_IMPORT,
    DROP_UNFILLED_COMPARISONS,
    // For an earlier release's export, this does what the migration does for its database.
    ...(knewAllErasure ? [] : [openErasure(newId(), { kind: "leftovers" }, Date.now() + DAY_MS)]),
    sql`UPDATE sink_deliveries SET status = 'Failed', error = 'It was still unsent at the export.'
      WHERE status = 'Pending'`,
    // A copy made to try something out must not speak to the original's sinks.
    sql`UPDATE sinks SET enabled = 0`,
    sql`UPDATE installation
      SET importing = NULL, library = ${header.library}, epoch = hex(randomblob(8))`,
    sql`UPDATE imports SET finished_at = ${now()} WHERE id = ${id}`,
  ]);
}

// An export from before migration 0014 has a table of comparisons' idempotency keys, and its rows
// come before the comparisons. Each key starts a row of `comparisons`, which a later part fills in.

const UNFILLED = "";

export function withKeysAsComparisons(part: RowsPart): RowsPart {
  if (part.table !== "comparison_keys") return part;
  const places = ["comparison_id", "idempotency_key", "request_hash"].map((name) =>
    part.columns.indexOf(name),
  );
  return {
    table: "comparisons",
    columns: ["id", "idempotency_key", "request_hash", "rubric_id", "created_by", "summary"],
    rows: part.rows.map((row) => [
      ...places.map((at) => row[at] ?? null),
      UNFILLED,
      UNFILLED,
      "{}",
    ]),
  };
}

/** A key whose comparison was still being judged at the export is free again. */
const DROP_UNFILLED_COMPARISONS = sql`DELETE FROM comparisons WHERE rubric_id = ${UNFILLED}`;
