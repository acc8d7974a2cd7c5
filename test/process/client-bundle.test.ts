import {
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import * as fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { checkRubric, parseValidRubric } from "../../src/rubric/parse.ts";
import { checkout, scratchFolder, spawnProgram } from "../support/cli.ts";
import { packed } from "../support/installed.ts";
import { damaged } from "../support/odd-values.ts";
import { group, isTrueAt, leaf, rubricOf } from "../support/rubrics.ts";

const MOST_BYTES = 30_000;

let app;

async function succeed(program, args, cwd, env = {}) {
  const ran = await spawnProgram(program, args, { cwd, env }).finished;
  expect(ran, ran.stdout + ran.stderr).toMatchObject({ code: 0 });
}

/** The first program of docs/client.md, as a Worker. */
function documentedWorker() {
  const page = readFileSync(join(checkout, "docs/client.md"), "utf8");
  const [, imports, body] = /```ts\n(import .*?\n)(.*?)```/s.exec(page);
  return `${imports}export default { async fetch() {${body}return new Response(); } };`;
}

async function bundled(contents) {
  const stdin = { contents, resolveDir: app };
  const built = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
  expect(built.warnings).toEqual([]);
  return built.outputFiles[0].text;
}

async function imported(contents) {
  const file = join(app, `${crypto.randomUUID()}.mjs`);
  writeFileSync(file, await bundled(contents));
  return import(pathToFileURL(file).href);
}

// The packed files, with this checkout's copies of their dependencies.
beforeAll(async () => {
  app = scratchFolder({
    "worker.js": documentedWorker(),
    "wrangler.toml": 'name = "app"\nmain = "worker.js"\ncompatibility_date = "2026-12-01"\n',
  });
  const tarball = await packed("--ignore-scripts");
  const installed = join(app, "node_modules/assay-judge");
  mkdirSync(installed, { recursive: true });
  await succeed("tar", ["-xzf", tarball, "-C", installed, "--strip-components=1"], app);
  symlinkSync(join(checkout, "node_modules"), join(installed, "node_modules"));
});

describe("judging through the client adds under 30 KB", () => {
  it("under esbuild", async ({ annotate }) => {
    const bytes = Buffer.byteLength(await bundled(documentedWorker()));
    await annotate(`${bytes} bytes`);
    expect(bytes).toBeLessThan(MOST_BYTES);
  });

  it("under Wrangler", async ({ annotate }) => {
    const wrangler = join(checkout, "node_modules/wrangler/bin/wrangler.js");
    const args = [wrangler, "deploy", "--dry-run", "--minify", "--outdir", "out"];
    const offline = { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };
    await succeed(process.execPath, args, app, offline);
    const { size } = statSync(join(app, "out/worker.js"));
    await annotate(`${size} bytes`);
    expect(size).toBeLessThan(MOST_BYTES);
  });
});

describe("a bundle", () => {
  const rule = { ...isTrueAt("ok"), levelWhenTrue: "Good", levelWhenFalse: "Poor" };
  const full = rubricOf(
    [
      group("form", [leaf("tone", { weight: 2, hints: ["Kind"], anchors: { 1: "Warm" } })], {
        rollup: "Minimum",
        gate: { minimum: 0.5 },
      }),
      leaf("ok", { scale: "quality", rule, advisory: false }),
    ],
    {
      key: "sample",
      requires: ["input", { anyOf: ["context"] }],
      bands: [{ label: "Any", min: 0, max: 1 }],
      settings: { samples: 3, mode: "PerCriterion", panel: ["a"], extensions: { unset: null } },
    },
  );
  const flat = {
    id: "polite",
    name: "Polite",
    scaleMax: 10,
    passThreshold: 0.7,
    judgeModelOverride: { model: "large" },
    criteria: [{ id: "tone", description: "Courteous.", weight: 2, passScore: 0.5 }],
  };
  let assay;
  beforeAll(async () => {
    assay = await imported('export * from "assay-judge";');
  });

  it("has every export that Node has", async () => {
    const onNode = await import("../../src/client/index.ts");
    expect(Object.keys(assay).sort()).toEqual(Object.keys(onNode).sort());
    expect(assay.score(assay.defineRubric(flat), [{ key: "tone", value: 8 }]).score).toBe(0.8);
    const backreference = { ...rule, operator: "matches", values: ["(a)\\1"] };
    const unreadable = rubricOf([leaf("ok", { scale: "quality", rule: backreference })]);
    expect(assay.checkRubric(unreadable).problems).toHaveLength(1);
  });

  it("defines the rubrics that ship, and one that was fetched, as the server reads them", () => {
    const folder = join(checkout, "rubrics");
    const shipped = readdirSync(folder)
      .filter((name) => name.endsWith(".yaml"))
      .map((name) => parse(readFileSync(join(folder, name), "utf8")));
    expect(shipped.length).toBeGreaterThan(5);
    const fetched = { ...full, id: "1", versionId: "2", version: "1.0.0", status: "Published" };
    const typedLoosely = { ...flat, $schema: "x", scaleMax: "5", requires: "input", id: null };
    for (const rubric of [...shipped, full, flat, fetched, typedLoosely]) {
      expect(assay.defineRubric(rubric)).toEqual(parseValidRubric(rubric));
    }
  });

  it.each([
    { ...flat, passThreshold: 70, criteria: [...flat.criteria, ...flat.criteria] },
    { ...flat, criteria: [{ id: "tone", description: "Courteous.", wieght: 2 }] },
    { ...full, name: undefined, settings: { samples: 10 } },
    rubricOf([leaf("tone", { scale: "qualty" }), leaf("a b", { anchors: { "1.5": "Over" } })]),
  ])("refuses a bad rubric at once, in the server's words (%#)", (rubric) => {
    const { problems } = checkRubric(rubric);
    expect(() => assay.defineRubric(rubric)).toThrow(assay.AssayError);
    expect(() => assay.defineRubric(rubric)).toThrow(
      expect.objectContaining({ details: expect.objectContaining({ problems }) }),
    );
  });

  it.each([full, flat])("never refuses a sound rubric, or mends a bad one (%#)", async (sound) => {
    const property = fc.property(damaged(sound), (rubric) => {
      if (checkRubric(rubric).valid) {
        expect(parseValidRubric(assay.defineRubric(rubric))).toEqual(parseValidRubric(rubric));
        return;
      }
      let defined;
      try {
        defined = assay.defineRubric(rubric);
      } catch (error) {
        expect(error).toBeInstanceOf(assay.AssayError);
        return;
      }
      const { problems } = checkRubric(defined);
      expect(problems).not.toEqual([]);
      for (const { path } of problems)
        expect(path).toMatch(/\brule\b|^requires|^settings|__proto__/);
    });
    await fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
