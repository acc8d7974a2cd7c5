// `npm run deploy`: from an empty Cloudflare account to a running service, and every upgrade after.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, parseEnv } from "node:util";
import {
  unstable_readConfig as readConfig,
  experimental_readRawConfig as readRawConfig,
} from "wrangler";
import { root } from "../bin/checkout.js";
import { readText } from "../src/cli/files.ts";
import { makeDataFolder, writePrivate } from "../src/cli/local/settings.ts";
import { randomHex } from "../src/core/hash.ts";
import { checkedHint, DEFAULT_HINT, placementAt, storageLocation } from "./location.ts";
import { QUIET, wrangler } from "./wrangler.ts";

const home = process.env.ASSAY_HOME ?? root;
const keptFolder = join(home, ".assay-deployed");
const settingsFile = join(home, ".prod.vars");
const config = join(root, "wrangler.toml");
const MADE_ONCE = { ASSAY_ADMIN_KEY: "admin-key", ASSAY_ENCRYPTION_KEY: "encryption-key" };
const MODEL_SETTINGS = ["ASSAY_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"];

type Settings = Record<string, string | undefined>;

function spawnWrangler(
  args: string[],
  shown: boolean,
): { failed: boolean; out: string; err: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, [wrangler, ...args], {
    cwd: root,
    // Wrangler writes NODE_ENV into the bundle, where it tells a deployment from a local run.
    env: { ...process.env, ...QUIET, NODE_ENV: "production" },
    encoding: "utf8",
    stdio: shown ? "inherit" : "pipe",
  });
  return { failed: status !== 0, out: stdout ?? "", err: stderr ?? "" };
}

function run(...args: string[]): void {
  if (spawnWrangler(args, true).failed)
    throw new Error(`\`wrangler ${args[0]}\` failed, as above.`);
}

/** Undefined only when Wrangler says that the thing is absent: any other failure stops here. */
function ask<T>(args: string[], absent?: RegExp): T | undefined {
  const { failed, out, err } = spawnWrangler(args, false);
  if (!failed) return JSON.parse(out);
  if (absent?.test(out + err)) return undefined;
  const advice = "Sign in with `node scripts/run.js wrangler login`, or set CLOUDFLARE_API_TOKEN.";
  throw new Error(`\`wrangler ${args.join(" ")}\` failed:\n${err || out}\n${advice}`);
}

/** What .prod.vars sets. A hint given as a flag is saved there first, for the deployments after. */
async function readSettings(hintFlag: string | undefined, save: boolean): Promise<Settings> {
  let text = existsSync(settingsFile) ? await readText(settingsFile) : "";
  const hint = checkedHint(hintFlag ?? (parseEnv(text).ASSAY_LOCATION_HINT || undefined));
  if (hintFlag !== undefined && save) {
    const others = text.replace(/^[ \t]*(export +)?ASSAY_LOCATION_HINT *=.*\r?\n?/gm, "");
    text = `ASSAY_LOCATION_HINT=${hint}\n${others}`;
    writePrivate(settingsFile, text);
  }
  return { ...parseEnv(text), ASSAY_LOCATION_HINT: hint };
}

function heldSecrets(): string[] {
  const held = ask<{ name: string }[]>(["secret", "list"], /Worker .* not found/) ?? [];
  return held.map(({ name }) => name);
}

function createResources(hint: string | undefined): void {
  const { d1_databases, r2_buckets } = readConfig({ config });
  const where = hint ? ["--location", storageLocation(hint)] : [];
  const databases = ask<{ name: string }[]>(["d1", "list", "--json"]) ?? [];
  for (const { database_name: name = "" } of d1_databases) {
    if (databases.some((database) => database.name === name)) continue;
    run("d1", "create", name, ...where, "--update-config=false");
  }
  for (const { bucket_name: name = "" } of r2_buckets) {
    if (ask(["r2", "bucket", "info", name, "--json"], /\b10006\b/)) continue;
    run("r2", "bucket", "create", name, ...where, "--update-config=false");
  }
}

/** D1 says in the answer to any query where it ran. */
function databaseLocation(): string | undefined {
  const query = ["d1", "execute", "DB", "--remote", "--json", "--command", "SELECT 1"];
  const [answer] = ask<{ meta?: { served_by_region?: string } }[]>(query) ?? [];
  return answer?.meta?.served_by_region?.toLowerCase();
}

/** The settings, and a key of each kind that the Worker lacks. One it has is never replaced. */
function secretsToSend(settings: Settings, held: string[]): Settings {
  const secrets = { ...settings };
  makeDataFolder(keptFolder);
  for (const [name, fileName] of Object.entries(MADE_ONCE)) {
    if (secrets[name] || held.includes(name)) continue;
    const kept = join(keptFolder, fileName);
    if (!existsSync(kept)) writePrivate(kept, `${randomHex(32)}\n`);
    secrets[name] = readFileSync(kept, "utf8").trim();
    console.log(`${name} is kept in ${kept}. Cloudflare will not show it again.`);
  }
  return Object.fromEntries(Object.entries(secrets).filter(([, value]) => value));
}

/** Uploads wrangler.toml's Worker with what only a deployment has, unless that file sets its own. */
function upload(location: string | undefined, ...flags: string[]): void {
  const { build: _adviceForBareCommands, ...own } = readRawConfig({ config }).rawConfig;
  const deployed = { ai: { binding: "AI" }, placement: placementAt(location), ...own };
  // Beside wrangler.toml, since the paths in it are relative to the file.
  const file = join(root, `.assay-deploy-${process.pid}.json`);
  writeFileSync(file, JSON.stringify(deployed));
  try {
    run("deploy", "--config", file, ...flags);
  } finally {
    rmSync(file);
  }
  if ("region" in deployed.placement && !flags.includes("--dry-run")) {
    console.log(`The Worker runs beside ${deployed.placement.region}.`);
  }
}

function deploy(settings: Settings): void {
  const hint = settings.ASSAY_LOCATION_HINT;
  const held = heldSecrets();
  if (!hint && held.includes("ASSAY_LOCATION_HINT")) {
    throw new Error(
      "The Worker has an ASSAY_LOCATION_HINT that .prod.vars lacks, and Cloudflare will not show it. Give it with `npm run deploy -- --location-hint HINT`, or remove it with `node scripts/run.js wrangler secret delete ASSAY_LOCATION_HINT`.",
    );
  }
  createResources(hint);
  const secrets = secretsToSend(settings, held);
  const location = hint ?? databaseLocation();
  // The schema goes first, so that no request meets new code on an old one.
  run("d1", "migrations", "apply", "DB", "--remote");
  const file = join(keptFolder, "secrets.json");
  writePrivate(file, JSON.stringify(secrets));
  try {
    upload(location, "--secrets-file", file);
  } finally {
    rmSync(file);
  }
  if (!hint && location && location !== DEFAULT_HINT) {
    console.log(
      `The database is in ${location}, but background work calls models from ${DEFAULT_HINT}. To keep them together, run \`npm run deploy -- --location-hint ${location}\` before the first evaluation.`,
    );
  }
  if (!MODEL_SETTINGS.some((name) => secrets[name] || held.includes(name))) {
    console.log(
      "No model is set. Unless a model profile is added, Assay judges through Workers AI, which is billed to this account.",
    );
  }
  console.log(
    "Set ASSAY_URL to the address above and ASSAY_API_KEY to the admin key, then run `assay doctor`.",
  );
}

try {
  const { values } = parseArgs({
    options: { "dry-run": { type: "boolean" }, "location-hint": { type: "string" } },
  });
  // Without `--` before it, npm takes a flag for its own, and runs the script all the same.
  const dryRun = values["dry-run"] || process.env.npm_config_dry_run === "true";
  const hintFlag = values["location-hint"] ?? process.env.npm_config_location_hint;
  const settings = await readSettings(hintFlag, !dryRun);
  if (dryRun) upload(settings.ASSAY_LOCATION_HINT, "--dry-run");
  else deploy(settings);
} catch (error) {
  console.error(
    `deploy: ${(error as Error).message}\nEvery step can be repeated: fix that, and run it again.`,
  );
  process.exitCode = 1;
}
