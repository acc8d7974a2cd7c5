import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { checkout, scratchFolder, spawnProgram } from "../support/cli.ts";
import { startCloudflareApi } from "../support/cloudflare-api.ts";

const cloudflare = await startCloudflareApi();
afterAll(cloudflare.close);

const home = scratchFolder({ ".prod.vars": "\uFEFFASSAY_MODEL=judge\r\nOPENAI_API_KEY='a$b'\r\n" });
const scratch = scratchFolder();
const deploy = (...args) =>
  spawnProgram("npm", ["run", "deploy", ...args], {
    env: {
      ...cloudflare.env,
      ASSAY_HOME: home,
      WRANGLER_CACHE_DIR: scratch,
      XDG_CONFIG_HOME: scratch,
    },
  }).finished;

it.each(["-- --dry-run", "--dry-run"])("only bundles, with every binding: %s", async (flags) => {
  const { code, stdout, stderr } = await deploy(...flags.split(" "));
  expect(code, stderr).toBe(0);
  for (const binding of ["DB", "PAYLOADS", "COORDINATOR", "RELAY"])
    expect(stdout).toContain(`env.${binding}`);
  expect(cloudflare.account.databases).toEqual([]);
});

it("takes an empty account to a running service, and keeps its keys on the next run", async () => {
  const { account } = cloudflare;
  const first = await deploy();
  expect(first.code, first.stdout + first.stderr).toBe(0);
  const migrations = readdirSync(join(checkout, "migrations"));
  expect(account.migrations.map(({ name }) => name)).toEqual(migrations);
  expect(account.uploads[0].migrationsBefore).toBe(migrations.length);
  const kept = join(home, ".assay-deployed");
  const secrets = { ...account.secrets };
  expect(secrets).toEqual({
    ASSAY_ADMIN_KEY: readFileSync(join(kept, "admin-key"), "utf8").trim(),
    ASSAY_ENCRYPTION_KEY: expect.stringMatching(/^[0-9a-f]{64}$/),
    ASSAY_MODEL: "judge",
    OPENAI_API_KEY: "a$b",
  });
  expect(first.stdout).not.toContain(secrets.ASSAY_ADMIN_KEY);

  // As from a colleague's checkout, which has no copy of the keys.
  rmSync(kept, { recursive: true });
  const second = await deploy();
  expect(second.code, second.stdout + second.stderr).toBe(0);
  expect(account).toMatchObject({
    secrets,
    databases: { length: 1 },
    buckets: { length: 1 },
    uploads: { length: 2 },
  });
}, 240_000);
