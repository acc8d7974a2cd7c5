// `assay rubric mark`: reading outputs one at a time, and saying which are bad and why.
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import type { MarkedOutput, RecentOutputs } from "../../api/proposals.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import {
  chooseOutputs,
  MARK_COLUMNS,
  markedOutputsIn,
  markFrom,
  marksFile,
} from "../../files/marks.ts";
import { renderContent } from "../../subject/message.ts";
import { shapeInline } from "../../subject/shape.ts";
import { type Cli, Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { readTable, type TableFlags } from "../files.ts";
import { integer, withTableOptions } from "../options.ts";

interface Options extends TableFlags {
  recent?: true | string;
  limit: number;
  out: string;
}

const HOW = "Type g for good, or b and what is wrong. Enter skips one, and q stops.";

export function markCommand(): Command {
  return withTableOptions(new Command("mark"))
    .description("Read through outputs, marking each good or bad with a note")
    .argument("[file]", "outputs, as for `assay batch`; leave it out to go on where you stopped")
    .option("--recent [rubric]", "take the newest traffic, or what one rubric has judged")
    .option("--limit <n>", "how many to take", integer(1, LIMITS.markedOutputs), 50)
    .option("-o, --out <file>", "the .jsonl file that keeps the marks", "marks.jsonl")
    .handle(mark);
}

async function outputsFor(
  cli: Cli,
  file: string | undefined,
  options: Options,
): Promise<MarkedOutput[]> {
  const { recent, limit, out } = options;
  if (!/\.jsonl$/i.test(out)) throw usageError("--out must name a .jsonl file.");
  if (file === "-") throw usageError("Standard input is for your answers.", "Name a file.");
  if (file && recent) throw usageError("Give a file or --recent, and not both.");
  mkdirSync(dirname(out), { recursive: true });
  if (existsSync(out)) {
    if (!file && !recent) return begunIn(out);
    const hint = `Go on with it by \`assay rubric mark --out ${out}\`, or choose another --out.`;
    throw usageError(`${out} exists, and would be replaced.`, hint);
  }
  if (file) {
    const all = markedOutputsIn(await readTable(file, MARK_COLUMNS, options), cli.note);
    return chooseOutputs(all, limit, cli.note);
  }
  if (!recent)
    throw usageError("There is nothing to read.", "Name a file of outputs, or add --recent.");
  const query = { limit, rubric: recent === true ? undefined : recent };
  const { items } = await cli.request<RecentOutputs>("GET", "/v1/recent-outputs", { query });
  if (items.length > 0) return items;
  throw usageError("There is no recent traffic.", "Name a file of outputs instead.");
}

/** The file is written anew after each answer, so other columns and bad rows would be lost. */
async function begunIn(file: string): Promise<MarkedOutput[]> {
  const table = await readTable(file, MARK_COLUMNS);
  if (table.headers.every((header) => ["id", "subject", "mark", "note"].includes(header))) {
    return markedOutputsIn(table, (leftOut) => {
      throw usageError(leftOut, "Mend or remove it, since it would be lost.");
    });
  }
  const hint = `To read its outputs, run \`assay rubric mark ${file}\` with another --out.`;
  throw usageError(`${file} is not a file of marks.`, hint);
}

/** Undefined when the person stops, and empty when they skip. */
async function answerFrom(
  cli: Cli,
  lines: AsyncIterator<string>,
): Promise<Partial<MarkedOutput> | undefined> {
  for (;;) {
    const { value = "", done } = await lines.next();
    const [, word = "", note = ""] = /^([^\s:,]*)[\s:,]*(.*)$/s.exec(value.trim()) ?? [];
    if (done || /^q(uit)?$/i.test(word + note)) return undefined;
    if (word + note === "") return {};
    const mark = markFrom(word);
    if (mark && note.length <= LIMITS.noteLength) return { mark, ...(note && { note }) };
    cli.note(mark ? `A note may have ${LIMITS.noteLength} characters. Type a shorter one.` : HOW);
  }
}

async function mark(cli: Cli, file: string | undefined, options: Options): Promise<void> {
  const { out } = options;
  const outputs = await outputsFor(cli, file, options);
  // Written beside the file and then moved, so that stopping at any moment loses no earlier mark.
  const save = (): void => {
    writeFileSync(`${out}.part`, marksFile(outputs));
    renameSync(`${out}.part`, out);
  };
  save();
  const input = createInterface({ input: process.stdin });
  const lines = input[Symbol.asyncIterator]();
  for (const [at, output] of outputs.entries()) {
    if (output.mark) continue;
    const title = [`${at + 1} of ${outputs.length}`, output.id].filter(Boolean).join(": ");
    cli.note(`\n--- ${title} ---\n${renderContent(shapeInline(output.subject))}\n\n${HOW}`);
    const answer = await answerFrom(cli, lines);
    if (!answer) break;
    Object.assign(output, answer);
    save();
  }
  input.close();
  const [good = 0, bad = 0] = ["good", "bad"].map(
    (which) => outputs.filter((output) => output.mark === which).length,
  );
  cli.print({ file: out, outputs: outputs.length, good, bad }, () =>
    [
      `${out} has ${count(outputs.length, "output")}: ${good} good, ${bad} bad and ${outputs.length - good - bad} unmarked.`,
      `Next: assay rubric propose ${out} --name NAME`,
    ].join("\n"),
  );
}
