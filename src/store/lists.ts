import { type SQL, sql } from "drizzle-orm";

/** For `IN`, with any number of values in one parameter. */
export function listed(values: readonly (string | number)[]): SQL {
  return sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`;
}
