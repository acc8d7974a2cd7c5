// `npm run dev`: the Worker under Wrangler, with reload and a data folder of its own.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../bin/checkout.js";
import { handOver } from "../bin/launcher.js";
import { workerSettings } from "../src/cli/local/settings.ts";
import { QUIET, wrangler } from "./wrangler.ts";

Object.assign(process.env, QUIET, {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  // The explorer reads storage with no authentication.
  X_LOCAL_EXPLORER: "false",
  X_LOCAL_OBSERVABILITY: "false",
});

const folder = join(root, ".wrangler");
const envFile = join(folder, "dev.env");
const settings = Object.entries(await workerSettings(folder));
writeFileSync(envFile, settings.map(([name, value]) => `${name}='${value}'\n`).join(""), {
  mode: 0o600,
});

execFileSync(process.execPath, [wrangler, "d1", "migrations", "apply", "DB", "--local"], {
  stdio: ["ignore", "ignore", "inherit"],
});
console.error("Unless ASSAY_ADMIN_KEY is set, the admin key is in .wrangler/admin-key");
const options = ["--ip", "127.0.0.1", "--env-file", envFile, ...process.argv.slice(2)];
handOver(process.execPath, [wrangler, "dev", ...options]);
