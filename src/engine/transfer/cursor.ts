import { sql } from "drizzle-orm";
import { z } from "zod";
import { AssayError } from "../../core/errors.ts";

/** All that an export knows between requests. */
const Cursor = z.object({
  marks: z.record(z.string(), z.number()),
  upheavals: z.string(),
  /** Counts the passes over tables. After the last come the objects. */
  pass: z.int().min(0),
  row: z.array(z.union([z.string(), z.number(), z.null()])).optional(),
  object: z.object({ after: z.string().optional(), offset: z.int().min(0) }).default({ offset: 0 }),
});
export type Cursor = z.infer<typeof Cursor>;

/** Changes when rows that an export has read no longer fit those that it has yet to read. */
export const UPHEAVALS = sql`SELECT json_array(
  (SELECT total(erased + removed + records + comparisons) FROM erasures),
  (SELECT max(id) FROM audit_events
    WHERE action LIKE 'suite.%' OR action LIKE 'test.%' OR action = 'comparison.erase'),
  (SELECT max(name) FROM d1_migrations)) AS upheavals`;

export function parseCursor(text: string): Cursor {
  try {
    return Cursor.parse(JSON.parse(text));
  } catch {
    throw new AssayError(400, {
      code: "invalid_cursor",
      message: "This is not a cursor of an export.",
      hint: "Send the last reply's cursor as it came, or begin with POST /v1/exports.",
    });
  }
}
