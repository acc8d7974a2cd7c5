import type { Caller } from "../core/caller.ts";
import type { Secrets } from "../models/endpoint.ts";
import type { ModelLimiters } from "../models/routing.ts";
import type { Store } from "../store/store.ts";
import type { Content } from "../subject/content.ts";
import type { Jobs } from "./job.ts";
import type { Traffic } from "./traffic.ts";

/** All that an action may reach, made for one request or one piece of background work. */
export interface Context extends Store {
  caller: Caller;
  secrets: Secrets;
  jobs: Jobs;
  traffic: Traffic;
  limiters: ModelLimiters;
  scheduler: {
    /** Makes sure that the daily chores are scheduled. */
    start(): Promise<void>;
    /** Takes a turn at whatever erasing is due, goes on unasked, and says when more will be. */
    work(): Promise<number | null>;
  };
  /** `firstPayloads`, for a request that needs more reads of R2 than it may make itself. */
  readPayloads(digests: string[]): Promise<(Content | null)[]>;
  /** Counts a request against a key's limit. Gives 0, or the milliseconds to wait. */
  meter(keyId: string, perMinute: number): Promise<number>;
  /** Under `assay serve`, where a write to a full disk fails with no cause given. */
  isDiskFull(): Promise<boolean>;
  /** Under `assay serve`, the port that it listens on, which may differ at each start. */
  localPort(): Promise<number | undefined>;
  /** Lets work go on after the reply is sent, or the caller has left. */
  waitUntil(work: Promise<unknown>): void;
}
