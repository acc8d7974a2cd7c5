import { Option } from "commander";
import { z } from "zod";
import {
  ExampleRequest,
  type Preview,
  PromptKind,
  type PromptRequest,
  type PromptRevision,
} from "../../api/prompts.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { type Cli, Command } from "../command.ts";
import { unlessMissing } from "../errors.ts";
import { readDocument, readText } from "../files.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import {
  namesContent,
  readSubject,
  type SubjectOptions,
  withSubjectOptions,
} from "../judging/subject-options.ts";
import { choice, list } from "../options.ts";
import { readRubricArgument, rubricOption } from "../rubric-files.ts";
import { fields, paint, tableOf } from "../terminal/text.ts";

function kindOption(): Option {
  return new Option("--kind <kind>", "judge, frame or criterion").argParser(
    choice(PromptKind.options),
  );
}

function promptPath(kind: string, ref: string): string {
  return route`/v1/prompts/${kind}/${ref}`;
}

interface SaveOptions extends Pick<PromptRequest, "kind" | "from" | "models"> {
  examples?: string;
  addExample?: string[];
}

const FLAGS = { judge: "--prompt", frame: "--frame-prompt", criterion: "--criterion-prompt" };

const save = new Command("save")
  .description("Add a prompt, or a revision of one. What is left out carries over")
  .argument("<name>")
  .argument("[file]", "the Mustache template")
  .addOption(kindOption().default("judge"))
  .option("--from <name>", "start from another prompt, or from name@revision")
  .option("--models <names>", "the judge's own models, with commas between", list)
  .option("--examples <file>", "a YAML or JSON list that replaces the judge's examples")
  .option("--add-example <id>", "add a Human evaluation as an example (repeatable)", list)
  .handle(async (cli, name: string, file: string | undefined, options: SaveOptions) => {
    const { kind, from, models, addExample } = options;
    const template = file === undefined ? undefined : await readText(file);
    let examples =
      options.examples === undefined ? undefined : await readExamples(options.examples);
    const client = await cli.connect();
    if (addExample) {
      examples ??= await examplesOf(client, promptPath(kind, from ?? name));
      examples.push(...addExample.map((evaluationId) => ({ evaluationId })));
    }
    const body: PromptRequest = { kind, name, from, template, models, examples };
    const response = await client.send("POST", "/v1/prompts", { body });
    const prompt = (await response.json()) as PromptRevision;
    const ref = `${name}@${prompt.revision}`;
    cli.print(prompt, () =>
      response.status === 201
        ? `Saved ${kind} prompt ${ref}. Use it with ${FLAGS[kind]} ${name}.`
        : `Nothing changed: the ${kind} prompt is still ${ref}.`,
    );
  });

async function readExamples(path: string): Promise<ExampleRequest[]> {
  return (await readDocument(path)).parse(z.array(ExampleRequest));
}

async function examplesOf(client: AssayClient, path: string): Promise<ExampleRequest[]> {
  return (await unlessMissing(client.request<PromptRevision>("GET", path)))?.examples ?? [];
}

type PreviewOptions = JudgeOptions & SubjectOptions & { rubric: string };

const previewCommand = new Command("preview")
  .description("Print the messages that an evaluation would send, without calling a model")
  .addOption(rubricOption().makeOptionMandatory());

const preview = withJudgeOptions(withSubjectOptions(previewCommand)).handle(
  async (cli, options: PreviewOptions) => {
    const body = {
      rubric: await readRubricArgument(options.rubric),
      subject: namesContent(options) ? await readSubject(options) : undefined,
      ...judgeChoice(options),
    };
    cli.print(await cli.request<Preview>("POST", "/v1/prompts/preview", { body }), describePreview);
  },
);

function describePreview({ calls, evaluator }: Preview): string {
  if (calls.length === 0) return `The ${evaluator} evaluator would call no model for this rubric.`;
  const parts = calls.flatMap(({ label, times, messages }) =>
    messages.map(({ role, content }) => {
      const call = calls.length > 1 ? `${label}: ` : "";
      const heading = `── ${call}${role}${times > 1 ? `, sent ${times} times` : ""} ──`;
      return `${paint("dim", heading)}\n${textOf(content)}`;
    }),
  );
  return parts.join("\n\n");
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return String(content);
  return content.map(({ type, text }) => text ?? `(${type})`).join("\n");
}

interface Options {
  kind?: PromptRevision["kind"];
}

const listCommand = new Command("list")
  .description("List the latest revision of each prompt")
  .addOption(kindOption())
  .handle((cli, { kind }: Options) => printAll(cli, "/v1/prompts", kind));

const show = new Command("show")
  .description("Print a prompt's template")
  .argument("<name>", "a name, or name@revision")
  .addOption(kindOption().default("judge"))
  .handle(async (cli, ref: string, { kind }: Required<Options>) => {
    const prompt = await cli.request<PromptRevision>("GET", promptPath(kind, ref));
    // On standard error, so that the template can be sent to a file and edited.
    const about = fields({
      Prompt: `${prompt.kind} ${prompt.name}@${prompt.revision}`,
      Models: prompt.models.join(", "),
      Examples: prompt.examples.length || undefined,
    });
    if (!cli.json) cli.note(`${about}\n`);
    cli.print(prompt, () => prompt.template.replace(/\n$/, ""));
  });

const revisions = new Command("revisions")
  .description("List a prompt's revisions, newest first")
  .argument("<name>")
  .addOption(kindOption().default("judge"))
  .handle((cli, name: string, { kind }: Required<Options>) =>
    printAll(cli, `${promptPath(kind, name)}/revisions`),
  );

async function printAll(cli: Cli, path: string, kind?: string): Promise<void> {
  const client = await cli.connect();
  await cli.printList(client.paginate<PromptRevision>(path, { kind }), (items) =>
    tableOf(items, {
      Kind: (one) => one.kind,
      Name: (one) => one.name,
      Revision: (one) => one.revision,
      Examples: (one) => one.examples.length,
      Saved: (one) => (one.shipped ? "shipped" : one.createdAt.slice(0, 10)),
      Models: (one) => one.models.join(", "),
    }),
  );
}

export default new Command("prompt")
  .description("List, change and preview what judges are told")
  .addCommand(listCommand)
  .addCommand(show)
  .addCommand(revisions)
  .addCommand(save)
  .addCommand(preview);
