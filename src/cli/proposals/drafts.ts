// `assay rubric propose` and `assay rubric import`: two ways to a first draft.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { stringify } from "yaml";
import type { MarkedOutput, Proposal } from "../../api/proposals.ts";
import { LIMITS } from "../../core/limits.ts";
import { count, shortened } from "../../core/phrases.ts";
import { chooseOutputs, MARK_COLUMNS, markedOutputsIn } from "../../files/marks.ts";
import { rubricInSheet } from "../../files/rubric-sheet/sheet.ts";
import { rubricKey } from "../../rubric/names.ts";
import { checkRubric } from "../../rubric/parse.ts";
import type { Criterion, Rubric } from "../../rubric/schema.ts";
import { leaves } from "../../rubric/tree.ts";
import { type Cli, Command } from "../command.ts";
import { describeProblems, usageError } from "../errors.ts";
import { nameOf, readBytes, readTable, type TableFlags } from "../files.ts";
import { withTableOptions } from "../options.ts";
import { sections } from "../terminal/text.ts";

interface Naming {
  name: string;
  out?: string;
}

const OUT = [
  "-o, --out <file>",
  "the rubric file to write (default: its key, then .yaml)",
] as const;
const EXAMPLES_SHOWN = 3;
const NOTE_SHOWN = 80;

export function proposeCommand(): Command {
  return withTableOptions(new Command("propose"))
    .description("Group notes on bad outputs into failure modes, and write a rubric to edit")
    .argument("<file>", "from `assay rubric mark`, or any table with output, mark and note")
    .requiredOption("--name <name>", "the rubric's name")
    .option("--model <name>", "a model profile, or a model on the default server")
    .option(...OUT)
    .handle(propose);
}

export function importCommand(): Command {
  return withTableOptions(new Command("import"))
    .description("Turn a spreadsheet of criteria by levels into a rubric to edit")
    .argument(
      "<file>",
      "CSV, TSV or .xlsx. --column names best, worst, weight, criterion and so on",
    )
    .option("--name <name>", "the rubric's name (default: the file's)")
    .option(...OUT)
    .handle(importSheet);
}

/** Checked before a model is paid. */
function newFileFor({ name, out = `${rubricKey({ name })}.yaml` }: Naming): string {
  if (existsSync(out)) throw usageError(`${out} exists.`, "Choose another file with --out.");
  mkdirSync(dirname(out), { recursive: true });
  return out;
}

/** Writes the rubric, and says what comes next. */
function write(file: string, rubric: Rubric): string {
  writeFileSync(file, /\.json$/i.test(file) ? JSON.stringify(rubric, null, 2) : stringify(rubric));
  const size = count(leaves(rubric).length, "criterion", "criteria");
  return [
    `Wrote ${file}, with ${size}. Read and edit it, then: assay rubric publish ${file}`,
    ...describeProblems(checkRubric(rubric).problems),
  ].join("\n");
}

function describeModes(
  { marked, failureModes, ungrouped }: Proposal,
  outputs: MarkedOutput[],
): string {
  const groups = [...failureModes, { name: "In no group", outputs: ungrouped }];
  const example = (at: number): string => {
    const { id = `output ${at + 1}`, note = "no note" } = outputs[at] ?? {};
    return `       ${id}: ${shortened(note.replace(/\s+/g, " "), NOTE_SHOWN)}`;
  };
  return sections(
    `Marked bad: ${marked.bad} of ${count(marked.good + marked.bad, "output")}.`,
    ...groups
      .filter((group) => group.outputs.length > 0)
      .map(({ name, outputs: held }) =>
        [
          `${String(held.length).padStart(3)}  ${name}`,
          ...held.slice(0, EXAMPLES_SHOWN).map(example),
        ].join("\n"),
      ),
  );
}

async function propose(
  cli: Cli,
  file: string,
  options: Naming & TableFlags & { model?: string },
): Promise<void> {
  const out = newFileFor(options);
  const all = markedOutputsIn(await readTable(file, MARK_COLUMNS, options), cli.note);
  const marked = all.filter(({ mark }) => mark);
  if (marked.length === 0) {
    const hint =
      "Mark them with `assay rubric mark`, or name the columns with --column mark=HEADER and --column note=HEADER.";
    throw usageError(`No output in ${nameOf(file)} is marked good or bad.`, hint);
  }
  const outputs = chooseOutputs(marked, LIMITS.markedOutputs, cli.note);
  const { name, model } = options;
  const proposal = await (await cli.connect()).rubrics.propose({ name, model, outputs });
  const next = write(out, proposal.rubric);
  cli.print({ ...proposal, file: out }, () => sections(describeModes(proposal, outputs), next));
}

function describeCriteria(criteria: Criterion[], indent = ""): string {
  return criteria
    .flatMap(({ name, weight = 1, gate, criteria: inner }) => [
      `${indent}${name}: weight ${weight}${gate ? ", a gate" : ""}`,
      ...(inner ? [describeCriteria(inner, `${indent}  `)] : []),
    ])
    .join("\n");
}

async function importSheet(
  cli: Cli,
  file: string,
  options: Partial<Naming> & TableFlags,
): Promise<void> {
  const { name = basename(nameOf(file), extname(file)) } = options;
  const out = newFileFor({ ...options, name });
  const bytes = await readBytes(file, LIMITS.fileBytes);
  const imported = await rubricInSheet(bytes, nameOf(file), {
    ...options,
    name,
    mapping: options.column,
  });
  const next = write(out, imported.rubric);
  cli.print({ ...imported, file: out }, () =>
    sections(describeCriteria(imported.rubric.criteria), imported.notes.join("\n"), next),
  );
}
