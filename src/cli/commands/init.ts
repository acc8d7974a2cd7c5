import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { packageFile } from "../paths.ts";

const SCHEMAS_FROM_EXAMPLE = "../../schemas";

export default new Command("init")
  .description("Write a working example suite, which needs no model")
  .argument("[folder]", "where to write it", "evals")
  .handle(async (cli, folder: string) => {
    const files = filesFor(folder);
    const taken = [...files.keys()].find(existsSync);
    if (taken) {
      throw usageError(
        `${taken} exists already. Nothing was written.`,
        "Name another folder: assay init FOLDER",
      );
    }
    for (const [path, text] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "wx" });
    }
    const next = `assay test suite ${join(folder, "suite.yaml")}`;
    cli.print(
      { files: [...files.keys()] },
      () => `Wrote ${[...files.keys()].join(", ")}.\nRun it with: ${next}`,
    );
  });

function filesFor(folder: string): Map<string, string> {
  const read = (from: string, to: string): [string, string][] =>
    readdirSync(from).map((name) => [join(to, name), readFileSync(join(from, name), "utf8")]);
  // A path that leaves the project would hold on this machine alone, so then the schemas are copied.
  const schemas = packageFile("schemas");
  const installed = schemas.startsWith(resolve() + sep);
  const link = installed ? relative(folder, schemas).replaceAll(sep, "/") : "./schemas";
  return new Map([
    ...read(packageFile("examples/suite"), folder).map(([path, text]): [string, string] => [
      path,
      text.replace(SCHEMAS_FROM_EXAMPLE, () => link),
    ]),
    ...(installed ? [] : read(schemas, join(folder, "schemas"))),
  ]);
}
