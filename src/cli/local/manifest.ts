import type { V4WorkerOptions } from "miniflare";

interface Migration {
  name: string;
  statements: string[];
}

/** dist/manifest.json, which the build derives from wrangler.toml and migrations/. */
export interface Manifest {
  main: string;
  textGlobs: string[];
  vars: Record<string, unknown>;
  worker: Pick<
    V4WorkerOptions,
    | "name"
    | "compatibilityDate"
    | "compatibilityFlags"
    | "d1Databases"
    | "r2Buckets"
    | "durableObjects"
    | "additionalUnboundDurableObjects"
    | "ratelimits"
  >;
  migrations: Migration[];
}
