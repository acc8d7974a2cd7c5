// For tests inside workerd.
import { env } from "cloudflare:workers";
import { context, eventually, ok } from "./worker.ts";

export const run = (sql, ...values) =>
  env.DB.prepare(sql)
    .bind(...values)
    .run();

export const rowsInD1 = async (where = "true") =>
  (await run(`SELECT count(*) AS n FROM evaluations WHERE ${where}`)).results[0].n;

export async function finished(erasure) {
  return eventually(`/v1/erasures/${erasure.id}`, { status: "Done" });
}

/** Ends the wait after which recalled rows that a query recalled leave D1 again. */
export async function releaseRecalled() {
  await run("UPDATE archive_segments SET needed_until = 0");
  while ((await run("SELECT 1 FROM archive_segments WHERE needed_until = 0")).results.length > 0) {
    await context().scheduler.work();
  }
}

/** Archives all that is older than `days`, and gives the counts. */
export async function archive(days = 0) {
  await ok("PUT", "/v1/retention", { archiveAfterDays: days });
  await finished(await ok("POST", "/v1/retention/run", {}));
  await ok("PUT", "/v1/retention", { archiveAfterDays: null });
  await releaseRecalled();
  return ok("GET", "/v1/storage");
}

/** Every item of a list. */
export async function allOf(path, limit = 37, options?) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok("GET", `${path}&limit=${limit}&cursor=${cursor}`, undefined, options);
    items.push(...page.items);
    cursor = page.nextCursor;
  }
  return items;
}
