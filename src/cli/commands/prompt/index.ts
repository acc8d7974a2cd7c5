import { Command } from "commander";
import type { Page } from "../../../api/common.ts";
import type { PromptRevision } from "../../../api/prompts.ts";
import { action, type Cli } from "../../action.ts";
import { fields, table } from "../../terminal/table.ts";
import { kindOption, promptPath } from "./kind.ts";
import { preview } from "./preview.ts";
import { save } from "./save.ts";

interface Options {
  kind?: PromptRevision["kind"];
}

const list = new Command("list")
  .description("List the latest revision of each prompt")
  .addOption(kindOption())
  .action(action((cli, { kind }: Options) => printAll(cli, "/v1/prompts", kind)));

const show = new Command("show")
  .description("Print a prompt's template")
  .argument("<name>", "a name, or name@revision")
  .addOption(kindOption().default("judge"))
  .action(
    action(async (cli, ref: string, { kind }: Required<Options>) => {
      const client = await cli.connect();
      const prompt = await client.request<PromptRevision>("GET", promptPath(kind, ref));
      // On standard error, so that the template can be sent to a file and edited.
      const about = fields({
        Prompt: `${prompt.kind} ${prompt.name}@${prompt.revision}`,
        Models: prompt.models.join(", "),
        Examples: prompt.examples.length || undefined,
      });
      if (!cli.json) cli.note(`${about}\n`);
      cli.print(prompt, () => prompt.template.replace(/\n$/, ""));
    }),
  );

const revisions = new Command("revisions")
  .description("List a prompt's revisions, newest first")
  .argument("<name>")
  .addOption(kindOption().default("judge"))
  .action(
    action((cli, name: string, { kind }: Required<Options>) =>
      printAll(cli, `${promptPath(kind, name)}/revisions`),
    ),
  );

async function printAll(cli: Cli, path: string, kind?: string): Promise<void> {
  const client = await cli.connect();
  const items = await Array.fromAsync(client.paginate<PromptRevision>(path, { kind }));
  const rows = items.map((prompt) => [
    ...[prompt.kind, prompt.name, prompt.revision, prompt.examples.length],
    prompt.shipped ? "shipped" : prompt.createdAt.slice(0, 10),
    prompt.models.join(", "),
  ]);
  const reply: Page<PromptRevision> = { items, nextCursor: null };
  cli.print(reply, () => table(["Kind", "Name", "Revision", "Examples", "Saved", "Models"], rows));
}

export default new Command("prompt")
  .description("List, change and preview what judges are told")
  .addCommand(list)
  .addCommand(show)
  .addCommand(revisions)
  .addCommand(save)
  .addCommand(preview);
