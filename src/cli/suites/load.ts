import { realpath } from "node:fs/promises";
import { basename, dirname, extname, isAbsolute, join } from "node:path";
import type { z } from "zod";
import type { RefOrRubric } from "../../api/rubrics.ts";
import type { SuiteDefinition, TestCase } from "../../api/tests.ts";
import { AssayError, type Problem } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { LIMITS } from "../../core/limits.ts";
import { check, formatPath, problemsOf } from "../../core/shapes.ts";
import { isRecord } from "../../core/values.ts";
import type { Document } from "../../files/document.ts";
import type { Coverage } from "../../files/subject-columns.ts";
import type { Saved } from "../../files/table.ts";
import { type Path, placeIn } from "../../files/text.ts";
import { checkRubric } from "../../rubric/parse.ts";
import { tidy } from "../../rubric/tidy.ts";
import { inputDigestOf, subjectIn } from "../../subject/case.ts";
import { usageError } from "../errors.ts";
import { readDocument, readText } from "../files.ts";
import { isRubricFile, readRubricFile } from "../rubric-files.ts";
import { type PlacedCase, readCaseFile } from "./case-files.ts";
import { FileCase, SuiteFile, type Target } from "./schema.ts";

export interface PlacedTarget extends Target {
  /** Where a command runs. */
  folder: string;
}

export interface LoadedCase {
  test: TestCase;
  /** Its file and line. */
  place: string;
  target?: PlacedTarget;
}

export interface LoadedSuite extends Pick<SuiteFile, "gate" | "repeats" | "baseline" | "target"> {
  definition: SuiteDefinition;
  /** The text of each prompt file, by its kind. */
  prompts: Record<string, string>;
  cases: LoadedCase[];
  /** The fields that each case file gives, for the files that the suite's rubric judges. */
  files: Coverage[];
  suites: LoadedSuite[];
}

interface Around {
  note(text: string): void;
  /** How its case files were saved. */
  saved: Saved;
  /** Whether a target gives the outputs, where the command and not the suite decides that. */
  isProduced?: boolean;
  target?: PlacedTarget;
  /** The files that this suite is inside. */
  within: string[];
  /** Where each case's name was first used. */
  names: Map<string, string>;
}

const OF_A_WHOLE_RUN = ["gate", "repeats", "baseline"] as const;

export function casesIn({ cases, suites }: LoadedSuite): LoadedCase[] {
  return [...cases, ...suites.flatMap(casesIn)];
}

/** Reads a suite file and every file that it names. An error names its file and line. */
export function loadSuite(
  path: string,
  note: Around["note"],
  { encoding, sheet, isProduced }: Saved & Pick<Around, "isProduced"> = {},
): Promise<LoadedSuite> {
  const saved = { encoding, sheet };
  return loadFile(path, { note, saved, isProduced, within: [], names: new Map() });
}

async function loadFile(path: string, around: Around): Promise<LoadedSuite> {
  const document = await readDocument(path);
  const real = await realpath(path);
  if (around.within.includes(real)) throw usageError(`${path} includes itself.`);
  const source = new Source(document);
  if (!isRecord(document.value))
    throw source.refuse("A suite has fields, such as rubric and cases.");
  const unfinished = todosIn(document.value);
  if (unfinished.length > 0) {
    throw usageError(
      `${document.name} is not finished, so it is not run.`,
      "Do what each todo says, or decide to go without it. Then delete the todo.",
      document.locate(unfinished.slice(0, LIMITS.problemsShown)),
    );
  }
  const file = source.parse(SuiteFile, document.value);
  const name = file.name ?? basename(path, extname(path));
  return load({ ...file, name }, source, { ...around, within: [...around.within, real] });
}

/** A todo stops the whole run, since a minimum or a baseline could excuse one failing case. */
function todosIn(holder: unknown, path: Path = []): Problem[] {
  if (!isRecord(holder)) return [];
  const own = [holder.todo ?? []].flat().map((todo, index) => ({
    path: formatPath([...path, "todo", index]),
    message: typeof todo === "string" ? todo : JSON.stringify(todo),
  }));
  const inner = ["cases", "suites"].flatMap((field) =>
    [holder[field]].flat().flatMap((entry, index) => todosIn(entry, [...path, field, index])),
  );
  return [...own, ...inner];
}

async function load(
  file: SuiteFile & { name: string },
  source: Source,
  outer: Around,
): Promise<LoadedSuite> {
  const { name, description, agent, evaluator, settings, passThreshold, gate, repeats } = file;
  const target = file.target ? { ...file.target, folder: source.folder } : outer.target;
  const around = { ...outer, target };
  const rubric = await source.at("rubric").rubric(file.rubric);
  const prompts: LoadedSuite["prompts"] = {};
  for (const [kind, path] of Object.entries(file.prompts ?? {})) {
    prompts[kind] = await source
      .at("prompts", kind)
      .read(path, (found) => readText(found, LIMITS.requestBytes));
  }
  const cases: LoadedCase[] = [];
  const files: Coverage[] = [];
  const readCases = async (path: string): Promise<PlacedCase[]> => {
    const isProduced = around.isProduced ?? target !== undefined;
    const options = { ...around.saved, column: file.columns, isProduced };
    const read = await readCaseFile(path, options, around.note);
    if (read.cases.some(({ given }) => !given.rubric && !given.oracles)) files.push(read.coverage);
    return read.cases;
  };
  for (const [index, entry] of (file.cases ?? []).entries()) {
    const at = source.at("cases", index);
    const placed =
      typeof entry === "string"
        ? await at.read(entry, readCases)
        : [{ given: at.parse(FileCase, entry), place: at.place }];
    if (around.names.size + placed.length > LIMITS.runCases) {
      throw at.refuse(`The suite is over the limit of ${LIMITS.runCases} cases. Split it.`);
    }
    const rubrics = new Map<unknown, RefOrRubric | undefined>();
    for (const one of placed) cases.push(await loadCase(one, at, around, rubrics));
  }
  const suites: LoadedSuite[] = [];
  for (const [index, entry] of (file.suites ?? []).entries()) {
    suites.push(await loadInner(entry, source.at("suites", index), around));
  }
  return {
    definition: { name, description, rubric, agent, evaluator, settings, passThreshold },
    prompts,
    cases,
    files,
    suites,
    gate,
    repeats,
    target,
    baseline: file.baseline && source.file(file.baseline),
  };
}

async function loadInner(entry: unknown, at: Source, around: Around): Promise<LoadedSuite> {
  if (typeof entry === "string") return at.read(entry, (path) => loadFile(path, around));
  const { name, ...inner } = at.parse(SuiteFile, entry);
  if (name === undefined) throw at.refuse("A suite inside another needs a name.");
  const stray = OF_A_WHOLE_RUN.find((field) => inner[field] !== undefined);
  if (stray)
    throw at.at(stray).refuse("This holds for a whole run. Move it to the top of the file.");
  return load({ ...inner, name }, at, around);
}

async function loadCase(
  { given: { todo: _, ...given }, place }: PlacedCase,
  at: Source,
  { names, target }: Around,
  rubrics: Map<unknown, RefOrRubric | undefined>,
): Promise<LoadedCase> {
  const rubricAt = async (where: Source, ref?: RefOrRubric): Promise<RefOrRubric | undefined> => {
    if (!rubrics.has(ref)) rubrics.set(ref, await where.rubric(ref));
    return rubrics.get(ref);
  };
  const oracles = structuredClone(given.oracles);
  for (const [index, { type, config }] of (oracles ?? []).entries()) {
    if (type !== "rubric") continue;
    config.rubric = await rubricAt(at.at("oracles", index, "config", "rubric"), config.rubric);
  }
  const inputDigest = await inputDigestOf(subjectIn(given));
  const name = given.name ?? (await nameFor(given, inputDigest, names));
  const first = names.get(name);
  if (first) {
    throw usageError(`${place}: A case at ${first} is named "${name}" too.`, "Rename one of them.");
  }
  names.set(name, place);
  const rubric = await rubricAt(at.at("rubric"), given.rubric);
  return { test: { ...given, name, inputDigest, rubric, oracles }, place, target };
}

/** Names a case by its input, so that adding a row leaves the other cases paired with a baseline. */
async function nameFor(
  given: FileCase,
  inputDigest: string,
  names: Around["names"],
): Promise<string> {
  const asked = (given.input ?? given.messages) !== undefined;
  const stem = `case-${(asked ? inputDigest : await hashOf(subjectIn(given))).slice(0, 8)}`;
  let name = stem;
  for (let nth = 2; names.has(name); nth++) name = `${stem}-${nth}`;
  return name;
}

/** A place in a suite file, and the files that are named from there. */
class Source {
  readonly #document: Document;
  readonly #path: Path;

  constructor(document: Document, path: Path = []) {
    this.#document = document;
    this.#path = path;
  }

  get folder(): string {
    return dirname(this.#document.name);
  }

  get place(): string {
    return placeIn(this.#document.name, this.#document.lineOf(this.#path));
  }

  at(...steps: Path): Source {
    return new Source(this.#document, [...this.#path, ...steps]);
  }

  file(path: string): string {
    return isAbsolute(path) ? path : join(this.folder, path);
  }

  refuse(problems: string | Problem[]): AssayError {
    const here = formatPath(this.#path);
    const all = typeof problems === "string" ? [{ path: "", message: problems }] : problems;
    return this.#document.refuse(
      all.map(({ path, message }) => ({ path: [here, path].filter(Boolean).join("."), message })),
    );
  }

  parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
    const { data, error } = check(schema, tidy(schema, value));
    if (error) throw this.refuse(problemsOf(error));
    return data;
  }

  /** Reads a file that is named here. If that fails, the error says where it was named. */
  async read<Value>(path: string, read: (file: string) => Promise<Value>): Promise<Value> {
    try {
      return await read(this.file(path));
    } catch (error) {
      if (!(error instanceof AssayError) || error.details.problems || error.details.hint)
        throw error;
      throw new AssayError(400, { ...error.details, hint: `It is named at ${this.place}.` });
    }
  }

  /** A ref as it is, a whole rubric once it is checked, or the rubric in a file. */
  async rubric(given: RefOrRubric | undefined): Promise<RefOrRubric | undefined> {
    if (typeof given === "string" && isRubricFile(given)) return this.read(given, readRubricFile);
    const problems = typeof given === "object" ? checkRubric(given).problems : [];
    if (problems.length > 0) throw this.refuse(problems);
    return given;
  }
}
