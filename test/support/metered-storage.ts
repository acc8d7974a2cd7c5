// Counts what Cloudflare limits and local emulation does not.
import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { byteLength } from "../../src/core/values.ts";

/** The real D1 and R2 bindings, and the most that has been asked of them. */
export function meteredStorage() {
  const used = { queries: 0, parameters: 0, sqlBytes: 0, valueBytes: 0, r2Calls: 0, r2AtOnce: 0 };
  const peak = (name, ...values) => {
    used[name] = Math.max(used[name], ...values);
  };
  const query = (run) => {
    used.queries++;
    return run();
  };
  const statement = (real) => ({
    real,
    ...Object.fromEntries(
      ["all", "raw", "run"].map((name) => [name, () => query(() => real[name]())]),
    ),
    bind(...values) {
      peak("parameters", values.length);
      peak("valueBytes", ...values.map((value) => byteLength(String(value))));
      return statement(real.bind(...values));
    },
  });
  const DB = {
    batch: (statements) => query(() => env.DB.batch(statements.map(({ real }) => real))),
    prepare(sql) {
      peak("sqlBytes", byteLength(sql));
      return statement(env.DB.prepare(sql));
    },
  };
  let open = 0;
  const calls = ["get", "put", "head", "delete"].map((name) => [
    name,
    (...args) => {
      used.r2Calls++;
      peak("r2AtOnce", ++open);
      return env.PAYLOADS[name](...args).finally(() => open--);
    },
  ]);
  return { used, bindings: { DB, PAYLOADS: Object.fromEntries(calls) } };
}

export function coordinators(work) {
  const shards = Array.from({ length: 8 }, (_, at) => env.COORDINATOR.getByName(`shard-${at}`));
  return Promise.all(shards.map((shard) => runInDurableObject(shard, work)));
}

/** What the coordinators use from now on, together. */
export async function meterCoordinators() {
  const { used, bindings } = meteredStorage();
  await coordinators((coordinator) => {
    coordinator.env = { ...env, ...bindings };
  });
  return used;
}
