import { type ApiKey, type KeyRequest, Scope } from "../../api/keys.ts";
import { Command } from "../command.ts";
import { choice, integer, list } from "../options.ts";
import { minute, tableOf } from "../terminal/text.ts";

const keys = new Command("keys").description("Make, list and revoke API keys");

keys
  .command("list", { isDefault: true })
  .description("List the keys")
  .handle(async (cli) => cli.printList((await cli.connect()).keys.list(), describeKeys));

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
  .handle(async (cli, name: string, options: Omit<KeyRequest, "name">) => {
    const made = await (await cli.connect()).keys.create({ name, ...options });
    cli.print(made, () => made.key);
    if (!cli.json) cli.note(`Made key ${made.id}. Keep it now: it is not shown again.`);
  });

keys
  .command("revoke <id>")
  .description("Revoke a key for good")
  .handle(async (cli, id: string) => {
    cli.print(await (await cli.connect()).keys.revoke(id), () => `Revoked key ${id}.`);
  });

export default keys;

function describeKeys(items: ApiKey[]): string {
  if (items.length === 0)
    return "There are no keys but the admin key. Make one with: assay keys create NAME --scopes read";
  return tableOf(items, {
    Id: (one) => one.id,
    Name: (one) => one.name,
    Key: (one) => `${one.prefix}…`,
    Scopes: (one) => one.scopes.join(","),
    "Created (UTC)": (one) => minute(one.createdAt),
    Revoked: (one) => minute(one.revokedAt),
  });
}
