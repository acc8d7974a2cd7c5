// `npm run deploy`: from an empty Cloudflare account to a running service, and every upgrade after.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, parseEnv } from "node:util";
import { unstable_readConfig as readConfig } from "wrangler";
import { root } from "../bin/checkout.js";
import { readText } from "../src/cli/files/text.ts";
import { makeDataFolder, writePrivate } from "../src/cli/local/settings.ts";
import { randomHex } from "../src/core/hash.ts";
import { QUIET, wrangler } from "./wrangler.ts";

const home = process.env.ASSAY_HOME ?? root;
const keptFolder = join(home, ".assay-deployed");
const MADE_ONCE = { ASSAY_ADMIN_KEY: "admin-key", ASSAY_ENCRYPTION_KEY: "encryption-key" };

function spawnWrangler(
  args: string[],
  shown: boolean,
): { failed: boolean; out: string; err: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, [wrangler, ...args], {
    cwd: root,
    env: { ...process.env, ...QUIET },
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
  const advice = "Sign in with `npx wrangler login`, or set CLOUDFLARE_API_TOKEN.";
  throw new Error(`\`wrangler ${args.join(" ")}\` failed:\n${err || out}\n${advice}`);
}

function createResources(): void {
  const { d1_databases, r2_buckets } = readConfig({ config: join(root, "wrangler.toml") });
  const databases = ask<{ name: string }[]>(["d1", "list", "--json"]) ?? [];
  for (const { database_name: name = "" } of d1_databases) {
    if (databases.some((database) => database.name === name)) continue;
    run("d1", "create", name, "--update-config=false");
  }
  for (const { bucket_name: name = "" } of r2_buckets) {
    if (ask(["r2", "bucket", "info", name, "--json"], /\b10006\b/)) continue;
    run("r2", "bucket", "create", name, "--update-config=false");
  }
}

/** What .prod.vars sets, and a key of each kind that the Worker lacks. One it has is never replaced. */
async function secretsToSend(): Promise<Record<string, string | undefined>> {
  const file = join(home, ".prod.vars");
  const secrets = existsSync(file) ? parseEnv(await readText(file)) : {};
  const held = ask<{ name: string }[]>(["secret", "list"], /Worker .* not found/) ?? [];
  makeDataFolder(keptFolder);
  for (const [name, fileName] of Object.entries(MADE_ONCE)) {
    if (secrets[name] || held.some((secret) => secret.name === name)) continue;
    const kept = join(keptFolder, fileName);
    if (!existsSync(kept)) writePrivate(kept, `${randomHex(32)}\n`);
    secrets[name] = readFileSync(kept, "utf8").trim();
    console.log(`${name} is kept in ${kept}. Cloudflare will not show it again.`);
  }
  return Object.fromEntries(Object.entries(secrets).filter(([, value]) => value));
}

async function deploy(): Promise<void> {
  createResources();
  const secrets = await secretsToSend();
  // The schema goes first, so that no request meets new code on an old one.
  run("d1", "migrations", "apply", "DB", "--remote");
  const file = join(keptFolder, "secrets.json");
  writePrivate(file, JSON.stringify(secrets));
  try {
    run("deploy", "--secrets-file", file);
  } finally {
    rmSync(file);
  }
  console.log(
    "Set ASSAY_URL to the address above and ASSAY_API_KEY to the admin key, then run `assay doctor`.",
  );
}

try {
  const { values } = parseArgs({ options: { "dry-run": { type: "boolean" } } });
  // Without `--` before it, npm takes the flag for its own, and runs the script all the same.
  if (values["dry-run"] || process.env.npm_config_dry_run === "true") run("deploy", "--dry-run");
  else await deploy();
} catch (error) {
  console.error(
    `deploy: ${(error as Error).message}\nEvery step can be repeated: fix that, and run it again.`,
  );
  process.exitCode = 1;
}
