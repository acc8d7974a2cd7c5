import { stringify } from "yaml";
import type {
  DiffQuery,
  PublishRequest,
  RubricSummary,
  RubricVersion,
  VersionSummary,
} from "../../api/rubrics.ts";
import { ApiError } from "../../client/errors.ts";
import { AssayError, type Problem } from "../../core/errors.ts";
import { count } from "../../core/phrases.ts";
import { isRecord } from "../../core/values.ts";
import type { Document } from "../../files/document.ts";
import type { Saved } from "../../files/table.ts";
import type { Diff } from "../../rubric/diff.ts";
import { checkRubric, parseRubric } from "../../rubric/parse.ts";
import { type Criterion, describeRequirements, Rubric, type Scale } from "../../rubric/schema.ts";
import { type Cli, Command } from "../command.ts";
import { describeProblems, EXIT, type ExitCode } from "../errors.ts";
import { readDocument } from "../files.ts";
import { rubricLabel } from "../judging/verdict.ts";
import { choice, encodingOption } from "../options.ts";
import { importCommand, proposeCommand } from "../proposals/drafts.ts";
import { markCommand } from "../proposals/mark.ts";
import {
  diffArguments,
  isRubricFile,
  type Publication,
  publishRubric,
  readRubricFile,
} from "../rubric-files.ts";
import { fields, minute, paint, sections, table, tableOf, wrap } from "../terminal/text.ts";
import { evaluateCommand } from "./evaluate.ts";

const rubric = new Command("rubric").description("Start, check, publish and inspect rubrics");

rubric.command("list").description("List the rubrics").handle(list);
rubric
  .command("show <ref>")
  .description("Show a version of a rubric, or its draft if none is Published")
  .option("--versions", "list its versions instead")
  .option("--yaml", "print it as a file to edit and publish")
  .handle(show);
rubric
  .command("diff")
  .description("Show what changed, and the version bump that it takes")
  .argument("<ref|file>", "alone: a file against what is published, or a rubric's newest change")
  .argument("[ref|file]", "the newer of the two")
  .option("--from <version>", "the older version")
  .option("--to <version>", "the newer version, or draft")
  .handle(diff);
rubric
  .command("validate <files...>")
  .description("Check rubric files, with no server")
  .addOption(encodingOption("the files"))
  .handle(validate);
rubric
  .command("create <file>")
  .description("Save a file as its rubric's draft, finished or not")
  .addOption(encodingOption("the file"))
  .handle(create);
rubric
  .command("publish <ref|file>")
  .description("Publish a file, a rubric's draft, or a retired version")
  .option(
    "--bump <size>",
    "Patch, Minor or Major, to raise the computed bump",
    choice(["Patch", "Minor", "Major"]),
  )
  .addOption(encodingOption("the file"))
  .handle(publish);
rubric
  .command("retire <ref>")
  .description("Retire a version; its evaluations stay valid")
  .handle(retire);
for (const make of [markCommand, proposeCommand, importCommand, evaluateCommand]) {
  rubric.addCommand(make());
}

export default rubric;

async function list(cli: Cli): Promise<void> {
  await cli.printList((await cli.connect()).rubrics.list(), describeRubrics);
}

async function show(
  cli: Cli,
  ref: string,
  options: { versions?: boolean; yaml?: boolean },
): Promise<void> {
  const { rubrics } = await cli.connect();
  if (options.versions) return cli.printList(rubrics.versions(ref), describeVersions);
  const version = await rubrics.get(ref).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.code === "rubric_not_published")) throw error;
    return rubrics.get(`${ref}@draft`).catch(() => Promise.reject(error));
  });
  cli.print(version, () =>
    options.yaml ? stringify(Rubric.strip().parse(version)).trimEnd() : describeRubric(version),
  );
}

async function diff(
  cli: Cli,
  first: string,
  second: string | undefined,
  query: DiffQuery,
): Promise<void> {
  cli.print(await diffArguments(cli, first, second, query), describeDiff);
}

async function validate(cli: Cli, files: string[], { encoding }: Saved): Promise<ExitCode> {
  const checks = await Promise.all(
    files.map(async (file) => {
      const document = await readDocument(file, encoding);
      const check = checkRubric(document.value);
      const { valid, problems, warnings } = check;
      const verdict = valid
        ? paint("green", "is valid.")
        : paint("red", `has ${count(problems.length, "problem")}:`);
      const lines = [`${document.name} ${verdict}`, ...findings(document, problems, warnings)];
      return { file, check, text: lines.join("\n") };
    }),
  );
  const valid = checks.every(({ check }) => check.valid);
  const several = { valid, items: checks.map(({ file, check }) => ({ file, ...check })) };
  cli.print(files.length > 1 ? several : checks[0]?.check, () =>
    checks.map(({ text }) => text).join("\n"),
  );
  return valid ? EXIT.passed : EXIT.usage;
}

async function create(cli: Cli, file: string, { encoding }: Saved): Promise<void> {
  const document = await readDocument(file, encoding);
  const draft = await (await cli.connect()).rubrics.create(draftIn(document));
  const { problems, warnings } = checkRubric(document.value);
  const next =
    problems.length > 0
      ? "Before it can be published, fix:"
      : `Publish it with: assay rubric publish ${draft.key}`;
  cli.print(draft, () =>
    [`Saved ${draft.key}@draft. ${next}`, ...findings(document, problems, warnings)].join("\n"),
  );
}

async function publish(
  cli: Cli,
  argument: string,
  { encoding, ...request }: PublishRequest & Saved,
): Promise<void> {
  const file = isRubricFile(argument) && (await readRubricFile(argument, encoding));
  const client = await cli.connect();
  const published: Publication = file
    ? await publishRubric(client, file, request)
    : await client.rubrics.publish(argument, request);
  const label = rubricLabel(published);
  cli.print(published, () =>
    published.alreadyPublished ? `${label} is already published.` : `Published ${label}.`,
  );
}

async function retire(cli: Cli, ref: string): Promise<void> {
  const retired = await (await cli.connect()).rubrics.retire(ref);
  cli.print(retired, () => `Retired ${rubricLabel(retired)}.`);
}

function draftIn(document: Document): Rubric {
  try {
    return parseRubric(document.value);
  } catch (error) {
    throw error instanceof AssayError ? document.refuse(error.details.problems ?? []) : error;
  }
}

function findings(document: Document, problems: Problem[], warnings: Problem[]): string[] {
  const cautions = warnings.map(({ path, message }) => ({
    path,
    message: `${paint("yellow", "warning:")} ${message}`,
  }));
  return describeProblems(document.locate([...problems, ...cautions]));
}

const LONGEST_VALUE = 60;

function describeRubrics(rubrics: readonly RubricSummary[]): string {
  return tableOf(rubrics, {
    Key: (one) => one.key,
    Name: (one) => one.name,
    Version: (one) => one.version,
    Status: ({ status, hasDraft }) =>
      hasDraft && status !== "Draft" ? `${status}, with a draft` : status,
  });
}

function describeVersions(versions: readonly VersionSummary[]): string {
  return tableOf(versions, {
    Version: (one) => one.version,
    Status: (one) => one.status,
    Bump: (one) => one.bump,
    "Published (UTC)": (one) => minute(one.publishedAt),
    "Version id": (one) => one.versionId,
  });
}

function describeRubric(rubric: RubricVersion): string {
  const { name, key, version, status, instructions, scales, settings } = rubric;
  return sections(
    paint("bold", name),
    fields({
      Key: key,
      Version: version ? `${version}, ${status}` : status,
      Threshold: rubric.passThreshold,
      Requires: rubric.requires && describeRequirements(rubric.requires),
      Evaluator: rubric.evaluator,
      Settings: settings && JSON.stringify(settings),
    }),
    instructions && wrap(instructions),
    rubric.criteria.flatMap((node) => describeNode(node, "")).join("\n"),
    table(
      ["Scale", "Answers"],
      Object.entries(scales).map(([id, scale]) => [id, describeScale(scale)]),
    ),
  );
}

function describeNode(node: Criterion, indent: string): string[] {
  const { key, name, description, weight = 1, gate, rule, criteria = [], anchors = {} } = node;
  const traits = [
    node.advisory ? "advisory" : `weight ${weight}`,
    gate && `gate at ${gate.minimum}`,
    node.passScore !== undefined && `passes at ${node.passScore}`,
    node.scale ? `scale ${node.scale}` : (node.rollup ?? "WeightedMean"),
    rule && `rule: ${rule.path} ${rule.operator}`,
  ].filter(Boolean);
  const prose = [
    name !== key && name,
    description,
    ...Object.entries(anchors).map((anchor) => anchor.join(": ")),
  ];
  return [
    `${indent}${paint("bold", key)}  ${paint("dim", traits.join(", "))}`,
    ...prose.flatMap((text) => (text ? wrap(text, `${indent}    `) : [])),
    ...criteria.flatMap((child) => describeNode(child, `${indent}  `)),
  ];
}

function describeScale(scale: Scale): string {
  if (scale.type === "levels")
    return scale.levels.map(({ label, value }) => `${label} ${value}`).join(", ");
  const step = scale.step ? ` in steps of ${scale.step}` : "";
  return `${scale.min} to ${scale.max}${step}${scale.higherIsBetter === false ? ", lower is better" : ""}`;
}

function describeDiff({ bump, changes }: Diff): string {
  if (changes.length === 0) return "No changes.";
  const listed = tableOf(changes, {
    Bump: (one) => one.bump,
    Where: (one) => one.path,
    What: (one) => one.property,
    Old: (one) => brief(differing(one.old, one.new)),
    New: (one) => brief(differing(one.new, one.old)),
  });
  return `${listed}\n\nThis is a ${bump} change.`;
}

/** Of two records, only the fields that differ, or the cut to one line could hide the change. */
function differing(value: unknown, other: unknown): unknown {
  if (!isRecord(value) || !isRecord(other)) return value;
  const isChanged = ([field, held]: [string, unknown]): boolean =>
    JSON.stringify(held) !== JSON.stringify(other[field]);
  const changed = Object.entries(value).filter(isChanged);
  return Object.fromEntries(changed.map(([field, held]) => [field, differing(held, other[field])]));
}

function brief(value: unknown): string | null {
  if (value === null) return null;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
