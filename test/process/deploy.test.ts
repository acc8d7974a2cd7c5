import { appendFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { QUIET, wrangler } from "../../scripts/wrangler.ts";
import { checkout, scratchFolder, spawnProgram } from "../support/cli.ts";
import { startCloudflareApi } from "../support/cloudflare-api.ts";

/** An empty account, and a folder of settings from which to deploy to it. */
async function newAccount(files) {
  const cloudflare = await startCloudflareApi({ nearest: "weur" });
  onTestFinished(cloudflare.close);
  const home = scratchFolder(files);
  const scratch = scratchFolder();
  const env = {
    ...cloudflare.env,
    ...QUIET,
    ASSAY_HOME: home,
    WRANGLER_CACHE_DIR: scratch,
    XDG_CONFIG_HOME: scratch,
  };
  const run = (program, ...args) => spawnProgram(program, args, { env }).finished;
  return { ...cloudflare, home, run, deploy: (...args) => run("npm", "run", "deploy", ...args) };
}

it.each(["-- --dry-run", "--dry-run"])("only bundles, with every binding: %s", async (flags) => {
  const { account, deploy } = await newAccount();
  const { code, stdout, stderr } = await deploy(...flags.split(" "));
  expect(code, stderr).toBe(0);
  for (const binding of ["DB", "PAYLOADS", "COORDINATOR", "RELAY", "AI"])
    expect(stdout).toContain(`env.${binding}`);
  expect(account.databases).toEqual([]);
});

it("takes an empty account to a running service, and keeps its keys on the next run", async () => {
  const { account, deploy, home } = await newAccount({
    ".prod.vars": "\uFEFFASSAY_MODEL=judge\r\nOPENAI_API_KEY='a$b'\r\n",
  });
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
  expect(first.stdout + first.stderr).not.toMatch(/billed|leaves out/);
  expect(first.stdout).toContain("--location-hint weur");
  expect(account.uploads[0]).toMatchObject({
    compatibility_flags: ["global_fetch_strictly_public"],
    // Beside the database, which the account made in western Europe.
    placement: { mode: "targeted", region: "aws:eu-west-3" },
  });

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
}, 900_000);

it("gives a Worker with no settings Workers AI, and keeps it where it was told to be", async () => {
  const { account, deploy, home } = await newAccount();
  const first = await deploy("--", "--location-hint", "apac-ne");
  expect(first.code, first.stdout + first.stderr).toBe(0);
  expect(first.stdout).toContain("judges through Workers AI");
  expect(account).toMatchObject({
    databases: [{ primary_location_hint: "apac" }],
    buckets: [{ locationHint: "apac" }],
    secrets: { ASSAY_LOCATION_HINT: "apac-ne" },
    uploads: [
      {
        bindings: expect.arrayContaining([{ name: "AI", type: "ai" }]),
        placement: { region: "aws:ap-northeast-1" },
      },
    ],
  });

  const file = join(home, ".prod.vars");
  appendFileSync(file, "OPENAI_API_KEY=mine\n");
  const moved = await deploy("--location-hint=wnam");
  expect(moved.code, moved.stdout + moved.stderr).toBe(0);
  expect(moved.stdout).not.toContain("judges through Workers AI");
  expect(account.uploads[1].placement.region).toBe("aws:us-west-2");
  expect(account.secrets.ASSAY_LOCATION_HINT).toBe("wnam");
  expect(readFileSync(file, "utf8")).toBe("ASSAY_LOCATION_HINT=wnam\nOPENAI_API_KEY=mine\n");

  // A checkout that does not know the hint would move the Worker away from its relays.
  rmSync(file);
  const unknowing = await deploy();
  expect(unknowing.code).toBe(1);
  expect(unknowing.stderr).toContain("--location-hint");
  expect(account.uploads).toHaveLength(2);
}, 900_000);

it.each([
  [{}, ["--", "--location-hint", "europe"]],
  [{ ".prod.vars": "ASSAY_LOCATION_HINT=europe" }, []],
])("refuses an unknown location before it asks the account anything", async (files, flags) => {
  const { calls, deploy } = await newAccount(files);
  const { code, stderr } = await deploy(...flags);
  expect(code).toBe(1);
  expect(stderr).toMatch(/"europe".*weur/);
  expect(calls).toEqual([]);
});

it("tells a plain `wrangler deploy` what it leaves out", async () => {
  const { run } = await newAccount();
  const { code, stdout, stderr } = await run(process.execPath, wrangler, "deploy", "--dry-run");
  expect(code, stderr).toBe(0);
  expect(stdout).not.toContain("env.AI");
  expect(stdout + stderr).toMatch(/leaves out.*Workers AI.*npm run deploy/s);
});
