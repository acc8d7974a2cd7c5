import { globSync, readFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import {
  unstable_readConfig as readConfig,
  unstable_splitSqlQuery as splitSql,
  type Unstable_Config,
} from "wrangler";
import { root } from "../bin/checkout.js";
import type { Manifest } from "../src/cli/local/manifest.ts";

const WRANGLERS_OWN_TEXT_GLOBS = ["**/*.txt", "**/*.html", "**/*.sql"];

/** What `assay serve` needs of wrangler.toml and migrations/, so that it runs without Wrangler. */
export function describeWorker(): { manifest: Manifest; inputs: string[] } {
  const config: Unstable_Config = readConfig({ config: join(root, "wrangler.toml") });
  const migrations = globSync("migrations/*.sql", { cwd: root }).sort();
  const textRules = config.rules.filter((rule) => rule.type === "Text");
  const manifest: Manifest = {
    main: relative(root, config.main ?? ""),
    textGlobs: [...WRANGLERS_OWN_TEXT_GLOBS, ...textRules.flatMap((rule) => rule.globs)],
    vars: config.vars,
    worker: workerOptions(config),
    migrations: migrations.map((path) => ({
      name: basename(path),
      statements: splitSql(readFileSync(join(root, path), "utf8")),
    })),
  };
  return {
    manifest,
    inputs: ["scripts/manifest.ts", "wrangler.toml", "migrations", ...migrations],
  };
}

// Local storage is named after its binding, so a data folder outlives a change of resource ids.
function workerOptions(config: Unstable_Config): Manifest["worker"] {
  const bound = config.durable_objects.bindings.map(({ class_name }) => class_name);
  return {
    name: "assay",
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    d1Databases: config.d1_databases.map(({ binding }) => binding),
    r2Buckets: config.r2_buckets.map(({ binding }) => binding),
    durableObjects: Object.fromEntries(
      config.durable_objects.bindings.map(({ name, class_name }) => [
        name,
        { className: class_name, useSQLite: true },
      ]),
    ),
    // An object that an earlier release bound may still have an alarm set.
    additionalUnboundDurableObjects: config.migrations
      .flatMap(({ new_sqlite_classes = [] }) => new_sqlite_classes)
      .filter((className) => !bound.includes(className))
      .map((className) => ({ className, useSQLite: true })),
    ratelimits: Object.fromEntries(config.ratelimits.map(({ name, ...limit }) => [name, limit])),
  };
}
