// An export from before migration 0014 has a table of comparisons' idempotency keys, and its rows
// come before the comparisons. Each key starts a row of `comparisons`, which a later part fills in.
import { sql } from "drizzle-orm";
import type { RowsPart } from "../../api/transfer.ts";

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
export const DROP_UNFILLED_COMPARISONS = sql`DELETE FROM comparisons WHERE rubric_id = ${UNFILLED}`;
