import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { randomHex } from "../../core/hash.ts";
import { readText } from "../files.ts";
import { homeFile } from "../paths.ts";

const WORKER_SETTING = /^(OPENAI_(BASE_URL|API_KEY)|ASSAY_(?!(URL|API_KEY|HOME)$)\w+)$/;

export type WorkerSettings = Record<string, string> & { ASSAY_ADMIN_KEY: string };

/** The environment, then .dev.vars. An empty value counts as unset. */
export async function readEnvironment(): Promise<Record<string, string | undefined>> {
  const file = homeFile(".dev.vars");
  const saved = existsSync(file) ? parseEnv(await readText(file)) : {};
  const entries = [...Object.entries(saved), ...Object.entries(process.env)];
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** What the Worker is given. A key that nobody set is made once and kept in the data folder. */
export async function workerSettings(folder: string): Promise<WorkerSettings> {
  const environment = await readEnvironment();
  const given = Object.entries(environment).filter(([name]) => WORKER_SETTING.test(name));
  makeDataFolder(folder);
  return {
    ...Object.fromEntries(given),
    ASSAY_ADMIN_KEY: environment.ASSAY_ADMIN_KEY ?? keptKey(adminKeyFile(folder)),
    ASSAY_ENCRYPTION_KEY:
      environment.ASSAY_ENCRYPTION_KEY ?? keptKey(join(folder, "encryption-key")),
  };
}

export function adminKeyFile(folder: string): string {
  return join(folder, "admin-key");
}

export function makeDataFolder(folder: string): void {
  const created = mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The folder holds keys, and usually sits inside the user's repository.
  if (created) writeFileSync(join(folder, ".gitignore"), "*\n");
}

/** Written whole or not at all, and readable by the owner alone. */
export function writePrivate(file: string, text: string): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, file);
}

function keptKey(file: string): string {
  if (!existsSync(file)) writePrivate(file, `${randomHex(32)}\n`);
  return readFileSync(file, "utf8").trim();
}
