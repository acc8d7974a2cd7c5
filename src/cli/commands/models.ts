import { Command } from "commander";
import type { Model } from "../../api/models.ts";
import { route } from "../../client/http.ts";
import { ModelProfile } from "../../models/profile.ts";
import { action, type Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { describeModel, modelTable } from "../models/describe.ts";
import { fieldName, type ProfileOptions, withProfileOptions } from "../models/options.ts";
import { list } from "../options.ts";

const models = new Command("models").description("Add, list and remove model profiles");

models
  .command("list", { isDefault: true })
  .description("List the profiles")
  .action(
    action(async (cli) => {
      const items = await Array.fromAsync((await cli.connect()).paginate<Model>("/v1/models"));
      cli.print({ items, nextCursor: null }, () =>
        items.length > 0
          ? modelTable(items)
          : "There are no profiles. Add one with: assay models add ID --base-url URL",
      );
    }),
  );

models
  .command("show <id>")
  .description("Show a profile, and what it has spent today")
  .action(action(async (cli, id: string) => show(cli, await read(cli, id))));

withProfileOptions(models.command("add <id>"))
  .description("Add a profile, or replace the whole of the one with this id")
  .action(
    action(async (cli, id: string, options: ProfileOptions) => {
      if (!options.baseUrl) {
        throw usageError(
          "Give --base-url.",
          "To change part of a profile, use `assay models set`.",
        );
      }
      await save(cli, { id, model: id, ...options });
    }),
  );

withProfileOptions(models.command("set <id>"))
  .description("Change some fields of a profile, and keep the rest")
  .option(
    "--unset <fields>",
    "fields to remove, such as max-concurrency",
    (text, earlier?: string[]) => list(text, earlier).map(fieldName),
  )
  .action(
    action(async (cli, id: string, options: ProfileOptions & { unset?: string[] }) => {
      const { unset = [], ...changes } = options;
      const kept = Object.entries(await read(cli, id)).filter(
        ([name]) => name in ModelProfile.shape && !unset.includes(name),
      );
      await save(cli, { ...Object.fromEntries(kept), ...changes });
    }),
  );

models
  .command("remove <id>")
  .description("Remove a profile, keeping its evaluations")
  .action(
    action(async (cli, id: string) => {
      const reply = await (await cli.connect()).request("DELETE", route`/v1/models/${id}`);
      cli.print(reply, () => `Removed ${id}.`);
    }),
  );

export default models;

async function read(cli: Cli, id: string): Promise<Model> {
  return (await cli.connect()).request<Model>("GET", route`/v1/models/${id}`);
}

async function save(cli: Cli, body: Partial<ModelProfile>): Promise<void> {
  show(cli, await (await cli.connect()).request<Model>("POST", "/v1/models", { body }));
}

function show(cli: Cli, model: Model): void {
  cli.print(model, () => describeModel(model));
  if (model.secretSet === false) {
    cli.note(
      `Set ${model.secretName} in the server's environment or .dev.vars, and restart it. Deployed: wrangler secret put ${model.secretName}`,
    );
  }
}
