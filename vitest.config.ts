import { availableParallelism } from "node:os";
import { cloudflareTest, readD1Migrations } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import { BUNDLE_RULE, bundledWorker } from "./test/support/bundled-worker.ts";
import { WaitersFirst } from "./test/support/sequencer.ts";

const filesOf = (folder) => `test/${folder}/**/*.test.ts`;

/** The tests in one folder of test/. The time limits only end a test that hangs. */
const project = (name, options) => ({
  name,
  include: [filesOf(name)],
  testTimeout: 240_000,
  hookTimeout: 240_000,
  expect: { poll: { timeout: 60_000 } },
  ...options,
});

/** What the Text rule in wrangler.toml does for the Worker. */
const textModules = {
  name: "text-modules",
  transform: (text, path) =>
    /\.(mustache|yaml)$/.test(path) ? `export default ${JSON.stringify(text)};` : undefined,
};

const inWorkerd = cloudflareTest(async () => ({
  wrangler: { configPath: "./wrangler.toml" },
  miniflare: {
    modulesRules: [BUNDLE_RULE],
    bindings: {
      MIGRATIONS: await readD1Migrations("migrations"),
      ASSAY_LOG: "errors",
      ASSAY_ADMIN_KEY: "test-admin-key",
      ASSAY_ENCRYPTION_KEY: "test-encryption-key",
    },
  },
}));

export default defineConfig({
  test: {
    // More than there are cores, since at any moment some files are waiting for an alarm.
    maxWorkers: Math.min(availableParallelism() + 3, 12),
    sequence: { sequencer: WaitersFirst },
    projects: [
      { plugins: [textModules], test: project("unit", { isolate: false }) },
      {
        plugins: [bundledWorker(filesOf("worker")), inWorkerd],
        test: project("worker", {
          globalSetup: "test/support/global-setup.ts",
          setupFiles: "test/support/fresh-worker.ts",
          isolate: false,
          // What stands in for a module of src/ holds for one run's bundle alone.
          fsModuleCache: false,
        }),
      },
      ...["process", "installs"].map((name) => ({
        plugins: [textModules],
        test: project(name, { globalSetup: "test/support/build-first.ts" }),
      })),
    ],
  },
});
