import type { Caller } from "../core/caller.ts";
import type { Context } from "../engine/context.ts";
import { readEpoch } from "../engine/library.ts";
import { openStore } from "../store/store.ts";
import type { ArchiveIndex } from "./archive-index.ts";
import { shardedJobs } from "./coordinator/client.ts";
import type { Coordinator } from "./coordinator/coordinator.ts";
import type { Relay } from "./coordinator/relay.ts";
import type { Courier } from "./courier.ts";
import type { Inbox } from "./inbox/inbox.ts";
import type { KeyMeter } from "./key-meter.ts";
import { limiterClient } from "./limiter/client.ts";
import type { ModelLimiter } from "./limiter/limiter.ts";
import type { Scheduler } from "./scheduler.ts";

/** The bindings of wrangler.toml, and the Worker's secrets. */
export type Env = Record<string, unknown> & {
  DB: D1Database;
  PAYLOADS: R2Bucket;
  COORDINATOR: DurableObjectNamespace<Coordinator>;
  RELAY: DurableObjectNamespace<Relay>;
  INBOX: DurableObjectNamespace<Inbox>;
  COURIER: DurableObjectNamespace<Courier>;
  SCHEDULER: DurableObjectNamespace<Scheduler>;
  /** Named as it was released. */
  MODEL_GATE: DurableObjectNamespace<ModelLimiter>;
  KEY_METER: DurableObjectNamespace<KeyMeter>;
  ARCHIVE_INDEX: DurableObjectNamespace<ArchiveIndex>;
  /** Only under `assay serve`. It answers whether the data folder's disk is full. */
  LOCAL_DISK?: Fetcher;
  /** Only under `assay serve`. It answers with the server's port, which is chosen after the bindings. */
  LOCAL_PORT?: Fetcher;
};

/** Deployed installations hold the object under this name. */
const SCHEDULER_NAME = "daily";
let schedulerStarted = false;

/** The one place where bindings become the interfaces that the rest of Assay is written to. */
export function openContext(
  env: Env,
  lifetime: Pick<Context, "waitUntil">,
  caller: Caller,
): Context {
  const waitUntil: Context["waitUntil"] = (work) => lifetime.waitUntil(work);
  const archiveIndex = (part: number) => env.ARCHIVE_INDEX.getByName(`part-${part}`);
  return {
    ...openStore({ d1: env.DB, bucket: env.PAYLOADS, archiveIndex }, readEpoch),
    caller,
    secrets: env,
    jobs: shardedJobs(env.COORDINATOR),
    traffic: {
      inbox: (sourceId) => env.INBOX.getByName(sourceId),
      wakeCourier: (sinkId) => env.COURIER.getByName(sinkId).wake(sinkId),
    },
    limiters: limiterClient((model) => env.MODEL_GATE.getByName(model), waitUntil),
    scheduler: {
      async start() {
        if (!schedulerStarted) await env.SCHEDULER.getByName(SCHEDULER_NAME).start();
        schedulerStarted = true;
      },
      work: () => env.SCHEDULER.getByName(SCHEDULER_NAME).work(),
    },
    async readPayloads(digests) {
      const relay = env.RELAY.getByName(`payloads-${digests[0]?.[0]}`);
      return JSON.parse(new TextDecoder().decode(await relay.readPayloads(digests)));
    },
    meter: (keyId, perMinute) => env.KEY_METER.getByName(keyId).take(perMinute),
    isDiskFull: async () => (await env.LOCAL_DISK?.fetch("http://disk/"))?.json<boolean>() ?? false,
    localPort: async () => (await env.LOCAL_PORT?.fetch("http://port/"))?.json<number>(),
    waitUntil,
  };
}
