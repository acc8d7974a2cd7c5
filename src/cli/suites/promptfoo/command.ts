import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Document, isScalar, visit } from "yaml";
import { isSuiteFile } from "../../../api/tests.ts";
import { LIMITS } from "../../../core/limits.ts";
import { count } from "../../../core/phrases.ts";
import { byteLength } from "../../../core/values.ts";
import type { Saved } from "../../../files/table.ts";
import { Command } from "../../command.ts";
import { EXIT, usageError } from "../../errors.ts";
import { withSavedOptions } from "../../options.ts";
import { sections, tableOf } from "../../terminal/text.ts";
import type { SuiteFile } from "../schema.ts";
import type { Imported } from "./convert.ts";

interface Options extends Saved {
  out?: string;
  force?: boolean;
}

type Report = Omit<Imported, "suite"> & { file: string; complete: boolean };

function asYaml(suite: SuiteFile): string {
  const document = new Document(suite, { aliasDuplicateObjects: false });
  visit(document, {
    Map(_, map) {
      const isShort = map.items.every(
        ({ value }) => isScalar(value) && /^.{0,40}$/.test(`${value.value}`),
      );
      map.flow = isShort && map.items.length <= 3 && !map.has("name");
    },
    Pair(_, { key, value }) {
      if (!isScalar(key) || (key.value !== "cases" && key.value !== "suites")) return;
      const { items = [] } = value as { items?: { spaceBefore?: boolean }[] };
      for (const item of items.slice(1)) item.spaceBefore = true;
    },
  });
  const text = document.toString({ lineWidth: 100, blockQuote: "literal" });
  if (byteLength(text) <= LIMITS.yamlBytes) return text;
  throw usageError(
    `The suite would be over the limit of ${LIMITS.yamlBytes / 2 ** 20} MiB for YAML.`,
    "Write it as JSON, with --out suite.json.",
  );
}

function describe({ file, cases, assertions, notCarried, variables, complete }: Report): string {
  const rows = Object.entries(assertions).map(([type, tally]) => ({ type, ...tally }));
  const table = tableOf(rows, {
    Assertion: (row) => row.type,
    "As a rule": (row) => row.checked,
    "For a model": (row) => row.judged,
    "Weight 0": (row) => row.inert,
    "Not carried": (row) => row.lost,
  });
  const losses = notCarried.map(
    ({ place, type, why, fix, cases }) =>
      `${place}: ${type}, in ${count(cases, "case")}\n  ${why}\n  ${fix}`,
  );
  return sections(
    `Wrote ${count(cases, "case")} to ${file}.`,
    rows.length > 0 && table,
    !complete && `Not carried:\n\n${losses.join("\n")}`,
    variables.length > 0 &&
      `The targets need ${variables.join(", ")}, in the environment or .dev.vars.`,
    rows.some(({ judged }) => judged > 0) &&
      "Assay's own model judges, not the configuration's grader.",
    complete
      ? `Everything was carried. Run it with: assay test suite ${file}`
      : "Each of these is a todo in the file. The suite will not run until all are deleted.",
  );
}

function requireFree(file: string, config: string, force?: boolean): void {
  if (!isSuiteFile(file))
    throw usageError(`--out must end in .yaml or .json, and ${file} does not.`);
  if (!existsSync(file)) return;
  if (realpathSync(file) === realpathSync(config)) {
    throw usageError(`${file} is the configuration itself.`, "Name another file with --out.");
  }
  if (force) return;
  throw usageError(
    `${file} exists already. Nothing was written.`,
    "Name another file with --out, or replace it with --force.",
  );
}

export const importCommand = withSavedOptions(new Command("import"))
  .description("Write a suite from a promptfoo configuration, and list what it could not carry")
  .argument("<config>", "a promptfooconfig file, in YAML or JSON")
  .option("--out <file>", "where to write it (default: assay-suite.yaml beside the configuration)")
  .option("--force", "replace that file if it exists")
  .handle(async (cli, config: string, { out, force, encoding, sheet }: Options) => {
    if (!statSync(config, { throwIfNoEntry: false })?.isFile()) {
      throw usageError(`There is no file ${config}.`, "Name one such as promptfooconfig.yaml.");
    }
    const file = out ?? join(dirname(config), "assay-suite.yaml");
    requireFree(file, config, force);
    const { convert } = await import("./convert.ts");
    const { suite, ...account } = await convert(config, file, { encoding, sheet });
    const text = /\.ya?ml$/i.test(file) ? asYaml(suite) : `${JSON.stringify(suite, null, 2)}\n`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: force ? "w" : "wx" });
    const complete = account.notCarried.length === 0;
    cli.print({ file, complete, ...account }, describe);
    return complete ? EXIT.passed : EXIT.failed;
  });
