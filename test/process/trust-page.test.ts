import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { checkout, runCli, scratchFolder } from "../support/cli.ts";
import { startServer } from "../support/server.ts";

const server = await startServer();
afterAll(server.stop);

const page = readFileSync(join(checkout, "docs/improving.md"), "utf8");
const steps = [...page.matchAll(/```console\n(.*?)\n```/gs)].flatMap(([, block]) =>
  block
    .split(/^\$ assay /m)
    .slice(1)
    .map((step) => step.trimEnd().split("\n")),
);

it("prints what docs/improving.md shows", { timeout: 180_000 }, async () => {
  const options = { server, cwd: join(checkout, "examples/trust") };
  const gates = [];
  for (const [command, ...shown] of steps) {
    const { code, stdout, stderr } = await runCli(command.split(" "), options);
    const printed = (stdout + stderr).split("\n");
    expect(printed, command).toEqual(expect.arrayContaining(shown.filter((line) => line !== "…")));
    if (command.includes("--min-")) gates.push(code);
  }
  expect(gates).toEqual([1, 0]);
});

it("labels what is stored under an id only when the sheet shows the same content", async () => {
  const sheet = (...rows) => ["id,output,clarity", ...rows].join("\n");
  const cwd = scratchFolder({
    "good.csv": sheet("same,Hello  there ,4", "other,An older reply,3", "new,Unseen,2"),
    "bad.csv": "id,clarity\nsame,1\nunknown,1",
  });
  const stored = await Promise.all(
    ["same", "other"].map((id) =>
      server.api("PUT", `/v1/subjects/content/${id}`, { input: id, output: "Hello there" }),
    ),
  );
  const labels = (...args) =>
    runCli(["labels", ...args, "-r", "builtin:answer-quality"], { server, cwd });
  const bring = (file) => labels("import", file, "--reviewer", "a");

  expect(await bring("bad.csv")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("bad.csv:3"),
  });
  expect((await bring("good.csv")).stdout).toContain("Imported 3 labels");
  expect((await bring("good.csv")).stdout).toContain("Imported 0 labels");
  const { items } = JSON.parse((await labels("list", "--json")).stdout);
  const isLabelled = ({ body }) => items.some(({ subjectDigest }) => subjectDigest === body.digest);
  expect([items.length, ...stored.map(isLabelled)]).toEqual([3, true, false]);
});
