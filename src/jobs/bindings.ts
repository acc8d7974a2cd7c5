import type { Caller } from "../core/caller.ts";
import type { Context } from "../engine/context.ts";
import { readEpoch } from "../engine/library.ts";
import { openStore } from "../store/store.ts";
import { type GateStub, gateClient } from "./gate-client.ts";
import type { KeyMeter } from "./key-meter.ts";
import { shardedJobs } from "./shards.ts";
import { durableTraffic } from "./traffic.ts";

/** The bindings of wrangler.toml, and the Worker's secrets. */
export type Env = Record<string, unknown> & {
  DB: D1Database;
  PAYLOADS: R2Bucket;
  COORDINATOR: DurableObjectNamespace;
  RELAY: DurableObjectNamespace;
  INBOX: DurableObjectNamespace;
  COURIER: DurableObjectNamespace;
  SCHEDULER: DurableObjectNamespace;
  ERASER: DurableObjectNamespace;
  MODEL_GATE: DurableObjectNamespace;
  KEY_METER: DurableObjectNamespace<KeyMeter>;
  /** Only under `assay serve`. It answers whether the data folder's disk is full. */
  LOCAL_DISK?: Fetcher;
};

/** The one place where bindings become the interfaces that the rest of Assay is written to. */
export function openContext(
  env: Env,
  lifetime: Pick<Context, "waitUntil">,
  caller: Caller,
): Context {
  const waitUntil: Context["waitUntil"] = (work) => lifetime.waitUntil(work);
  return {
    ...openStore(env.DB, env.PAYLOADS, readEpoch),
    caller,
    secrets: env,
    jobs: shardedJobs(env.COORDINATOR),
    traffic: durableTraffic(env),
    gates: gateClient((model) => env.MODEL_GATE.getByName(model) as unknown as GateStub, waitUntil),
    eraser: { work: () => (env.ERASER.getByName("eraser") as unknown as Context["eraser"]).work() },
    meter: (keyId, perMinute) => env.KEY_METER.getByName(keyId).take(perMinute),
    isDiskFull: async () => (await env.LOCAL_DISK?.fetch("http://disk/"))?.json<boolean>() ?? false,
    waitUntil,
  };
}
