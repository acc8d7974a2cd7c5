import { env } from "cloudflare:workers";

/** The real D1 binding, noting each statement that is bound through it. */
export function watchedDatabase() {
  const statements = [];
  const DB = {
    batch: (batch) => env.DB.batch(batch),
    prepare: (sql) => ({
      bind(...params) {
        statements.push({ sql, params });
        return env.DB.prepare(sql).bind(...params);
      },
    }),
  };
  return { DB, statements };
}

/** SQLite's plan for a statement, a line a step. */
export async function queryPlan({ sql, params }) {
  const { results } = await env.DB.prepare(`EXPLAIN QUERY PLAN ${sql}`)
    .bind(...params)
    .all();
  return results.map(({ detail }) => detail).join("\n");
}
