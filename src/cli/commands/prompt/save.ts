import { Command } from "commander";
import { z } from "zod";
import { ExampleRequest, type PromptRequest, type PromptRevision } from "../../../api/prompts.ts";
import type { AssayClient } from "../../../client/client.ts";
import { NotFoundError } from "../../../client/errors.ts";
import { action } from "../../action.ts";
import { readDocument, readText } from "../../files.ts";
import { list } from "../../options.ts";
import { kindOption, promptPath } from "./kind.ts";

interface Options extends Pick<PromptRequest, "kind" | "from" | "models"> {
  examples?: string;
  addExample?: string[];
}

const FLAGS = { judge: "--prompt", frame: "--frame-prompt", criterion: "--criterion-prompt" };

export const save = new Command("save")
  .description("Add a prompt, or a revision of one. What is left out carries over")
  .argument("<name>")
  .argument("[file]", "the Mustache template")
  .addOption(kindOption().default("judge"))
  .option("--from <name>", "start from another prompt, or from name@revision")
  .option("--models <names>", "the judge's own models, with commas between", list)
  .option("--examples <file>", "a YAML or JSON list that replaces the judge's examples")
  .option("--add-example <id>", "add a Human evaluation as an example (repeatable)", list)
  .action(
    action(async (cli, name: string, file: string | undefined, options: Options) => {
      const { kind, from, models, addExample } = options;
      const template = file === undefined ? undefined : await readText(file);
      let examples = options.examples === undefined ? undefined : await read(options.examples);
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
    }),
  );

async function read(path: string): Promise<ExampleRequest[]> {
  return (await readDocument(path)).parse(z.array(ExampleRequest));
}

async function examplesOf(client: AssayClient, path: string): Promise<ExampleRequest[]> {
  try {
    return (await client.request<PromptRevision>("GET", path)).examples;
  } catch (error) {
    if (error instanceof NotFoundError) return [];
    throw error;
  }
}
