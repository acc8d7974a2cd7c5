import type { Caller } from "../core/caller.ts";
import type { Secrets } from "../models/endpoint.ts";
import type { ModelGates } from "../models/routing.ts";
import type { Store } from "../store/store.ts";
import type { Jobs } from "./job.ts";

/** All that an action may reach, made for one request or one piece of background work. */
export interface Context extends Store {
  caller: Caller;
  secrets: Secrets;
  jobs: Jobs;
  gates: ModelGates;
  /** Lets work go on after the reply is sent, or the caller has left. */
  waitUntil(work: Promise<unknown>): void;
}
