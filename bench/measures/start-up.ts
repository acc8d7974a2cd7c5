import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { median } from "simple-statistics";
import { checkout } from "../../test/support/cli.ts";
import { atMost, spread, table } from "../support/report.ts";
import { interleaved, timed } from "../support/timing.ts";

const built = (file: string): string => readFileSync(join(checkout, "dist", file), "utf8");

/** Compiles and evaluates the bundle in a new workerd. */
async function timeToLoad(): Promise<number> {
  const { compatibilityDate, compatibilityFlags } = JSON.parse(built("manifest.json")).worker;
  const loader = `export default {
    async fetch(request) {
      if (request.method === "POST") await import("./worker.js");
      return new Response();
    },
  };`;
  const modules = Object.entries({ "loader.js": loader, "worker.js": built("worker.js") }).map(
    ([name, contents]) => ({ type: "ESModule" as const, path: `/${name}`, contents }),
  );
  const runtime = new Miniflare(
    convertV4MiniflareOptions({
      workers: [{ compatibilityDate, compatibilityFlags, modulesRoot: "/", modules }],
      host: "127.0.0.1",
      cf: false,
    }),
  );
  try {
    const url = await runtime.ready;
    await fetch(url);
    return await timed(() => fetch(url, { method: "POST" }));
  } finally {
    await runtime.dispose();
  }
}

export async function bundle(): Promise<void> {
  const code = built("worker.js");
  const gzippedKiB = gzipSync(code).length / 1024;
  const { times } = await interleaved({ times: timeToLoad }, 9, (load) => load());
  table(["KiB", "Gzipped", "Start-up ms"], [[code.length / 1024, gzippedKiB, spread(times)]]);
  atMost("KiB gzipped", gzippedKiB, 1024);
  atMost("start-up ms", median(times), 250);
}

export async function validate(): Promise<void> {
  const commands = {
    "Node, doing nothing": ["--eval", ""],
    "assay rubric validate": ["bin/assay.js", "rubric", "validate", "rubrics/assistant-reply.yaml"],
  };
  const times = await interleaved(commands, 15, (args) =>
    timed(() => execFileSync(process.execPath, args, { cwd: checkout })),
  );
  table(
    ["", "ms"],
    Object.entries(times).map(([name, ms]) => [name, spread(ms)]),
  );
  atMost("ms", median(times["assay rubric validate"]), 300);
}
