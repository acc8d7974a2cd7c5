import { Command } from "commander";
import { type KeyRequest, Scope } from "../../api/keys.ts";
import { action } from "../action.ts";
import { choice, integer, list } from "../options.ts";
import { minute, table } from "../terminal/table.ts";

const keys = new Command("keys").description("Make, list and revoke API keys");

keys
  .command("list", { isDefault: true })
  .description("List the keys")
  .action(
    action(async (cli) => {
      const items = await Array.fromAsync((await cli.connect()).keys.list());
      const rows = items.map(({ id, name, prefix, scopes, createdAt, revokedAt }) => [
        ...[id, name, `${prefix}…`, scopes.join(",")],
        ...[createdAt, revokedAt].map(minute),
      ]);
      cli.print({ items, nextCursor: null }, () =>
        items.length > 0
          ? table(["Id", "Name", "Key", "Scopes", "Created (UTC)", "Revoked"], rows)
          : "There are no keys but the admin key. Make one with: assay keys create NAME --scopes read",
      );
    }),
  );

keys
  .command("create")
  .description("Make a key, and print it this once")
  .argument("<name>", "who or what will use it")
  .requiredOption(
    "--scopes <scopes>",
    `any of ${Scope.options.join(", ")}`,
    (text, earlier?: Scope[]) => list(text, earlier).map(choice(Scope.options)),
  )
  .option("--requests-per-minute <n>", "past this, it is answered with 429", integer(1))
  .option("--replaces <id>", "a key whose records, tasks and labels the new one takes as its own")
  .action(
    action(async (cli, name: string, options: Omit<KeyRequest, "name">) => {
      const made = await (await cli.connect()).keys.create({ name, ...options });
      cli.print(made, () => made.key);
      if (!cli.json) cli.note(`Made key ${made.id}. Keep it now: it is not shown again.`);
    }),
  );

keys
  .command("revoke")
  .description("Revoke a key for good")
  .argument("<id>")
  .action(
    action(async (cli, id: string) => {
      cli.print(await (await cli.connect()).keys.revoke(id), () => `Revoked key ${id}.`);
    }),
  );

export default keys;
