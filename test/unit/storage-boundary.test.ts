import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it, onTestFinished } from "vitest";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const SRC = join(ROOT, "src");

/** The files of src/ whose text matches. */
function sourcesWith(pattern) {
  return readdirSync(SRC, { recursive: true })
    .filter((path) => /\.tsx?$/.test(path) && pattern.test(readFileSync(join(SRC, path), "utf8")))
    .map((path) => path.replaceAll(sep, "/"));
}

describe("the source", () => {
  it("names the evaluations table in SQL only under store/history", () => {
    const found = sourcesWith(
      /\b(FROM|JOIN|INTO|UPDATE)\s+"?evaluation(s|_tags)\b|\bevaluations\s+(AS|INDEXED)\b/,
    );
    expect(found).toContain("store/history/evaluations.ts");
    expect(found.filter((path) => !path.startsWith("store/history/"))).toEqual([]);
  });

  it("reads the D1 and R2 bindings only where the store is opened", () => {
    expect(sourcesWith(/\.(DB|PAYLOADS)\b/)).toEqual(["jobs/bindings.ts"]);
  });
});

/** Lints these texts, each as a file in a folder of src/, and gives those that break a layer's rule. */
function refused(samples) {
  const project = mkdtempSync(join(tmpdir(), "assay-layers-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  cpSync(join(ROOT, "biome.layers.json"), join(project, "biome.layers.json"));
  writeFileSync(join(project, "biome.json"), JSON.stringify({ extends: ["./biome.layers.json"] }));
  for (const [index, { folder, text }] of samples.entries()) {
    const path = join(project, "src", folder, `sample-${index}.ts`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const biome = join(ROOT, "node_modules", "@biomejs", "biome", "bin", "biome");
  const options = ["lint", "--reporter=github", "--max-diagnostics=none"];
  const { stdout } = spawnSync(process.execPath, [biome, ...options], {
    cwd: project,
    encoding: "utf8",
  });
  const errors = stdout.matchAll(
    /^::error title=lint\/\w+\/no(?:Restricted|Namespace).*?sample-(\d+)\.ts/gm,
  );
  const indexes = new Set([...errors].map(([, index]) => Number(index)));
  return samples.filter((_, index) => indexes.has(index));
}

/** A file in `folder` that imports from a file of src/. */
function importing(folder, names, path) {
  const relative = posix.relative(folder, path).replace(/^(?!\.)/, "./");
  return { folder, text: `import ${names} from "${relative}";` };
}

describe("the linter", () => {
  it("lets no folder but store/ reach drizzle, the connection, a table or a binding", () => {
    const folders = readdirSync(SRC).filter((name) => name !== "store" && !name.includes("."));
    const samples = [".", "actions/tasks", ...folders].flatMap((folder) => [
      { folder, text: 'import { sql } from "drizzle-orm";' },
      { folder, text: 'import type { SQLiteTable } from "drizzle-orm/sqlite-core";' },
      { folder, text: "export type Database = D1Database;" },
      { folder, text: "export type Bucket = R2Bucket;" },
      importing(folder, "{ db }", "store/connection.ts"),
      importing(folder, "{ tasks }", "store/tables/tasks.ts"),
    ]);
    const allowed = importing("actions", "{ findTask }", "store/tasks.ts");
    expect(refused([...samples, allowed])).toEqual(samples);
  });

  it("lets only store/history import the evaluations table", () => {
    const table = "store/tables/evaluations.ts";
    const samples = ["store", "store/other"].flatMap((folder) =>
      ["{ evaluations }", "{ evaluations as e }", "* as tables"].map((names) =>
        importing(folder, names, table),
      ),
    );
    const allowed = [
      importing("store", "{ subjects }", table),
      importing("store/history", "{ evaluations }", table),
      importing("store/history/statistics", "{ evaluations }", table),
    ];
    expect(refused([...samples, ...allowed])).toEqual(samples);
  });
});
