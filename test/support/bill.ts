// Counts what Cloudflare bills. It watches the bindings' prototypes, so Durable Objects count too.
import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { vi } from "vitest";

const d1 = Object.getPrototypeOf(env.DB);
const statement = Object.getPrototypeOf(env.DB.prepare("SELECT 1"));
const bucket = Object.getPrototypeOf(env.PAYLOADS);
const { all } = statement;

function tap(prototype, method, note) {
  const original = prototype[method];
  return vi.spyOn(prototype, method).mockImplementation(function (...args) {
    const result = original.apply(this, args);
    note(result, this);
    return result;
  });
}

/** A query that the meter does not see. */
export async function unmetered(sql, ...params) {
  return (await all.call(env.DB.prepare(sql).bind(...params))).results;
}

/** What `work` used. Alarms are left out, since their number depends on the clock. */
export async function metered(work) {
  let objectSql;
  await runInDurableObject(env.COORDINATOR.getByName("shard-0"), (_, { storage }) => {
    objectSql = Object.getPrototypeOf(storage.sql);
  });
  const used = {
    ...{ d1Calls: 0, d1Statements: 0, d1RowsRead: 0, d1RowsWritten: 0 },
    ...{ r2Writes: 0, r2Reads: 0, objectRequests: 0, objectRowsWritten: 0 },
  };
  async function counted(answer) {
    const results = [await answer].flat();
    used.d1Calls++;
    for (const { meta } of results) {
      used.d1Statements++;
      used.d1RowsRead += meta.rows_read;
      used.d1RowsWritten += meta.rows_written;
    }
    return answer;
  }
  const { batch } = d1;
  // Only `all` reports its rows, so the other ways to run a statement go through it.
  const through = (method, shape) =>
    vi.spyOn(statement, method).mockImplementation(async function () {
      return shape(await counted(all.call(this)));
    });
  const spies = [
    vi.spyOn(d1, "batch").mockImplementation(function (statements) {
      return counted(batch.call(this, statements));
    }),
    through("all", (answer) => answer),
    through("run", (answer) => answer),
    through("raw", ({ results }) => results.map(Object.values)),
    through("first", ({ results }) => results[0] ?? null),
    ...["put", "list", "delete"].map((name) => tap(bucket, name, () => used.r2Writes++)),
    ...["get", "head"].map((name) => tap(bucket, name, () => used.r2Reads++)),
    // Assay makes a stub for each request.
    tap(Object.getPrototypeOf(env.COORDINATOR), "getByName", () => used.objectRequests++),
    tap(objectSql, "exec", (cursor) => {
      used.objectRowsWritten += cursor.rowsWritten;
    }),
  ];
  try {
    await work();
    return used;
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
