import { Command } from "commander";
import type { Page } from "../../api/common.ts";
import { type SinkDelivery, SinkDeliveryStatus, SinkEvent, SinkKindName } from "../../api/sinks.ts";
import { LIMITS } from "../../core/limits.ts";
import { action } from "../action.ts";
import {
  addRotateAndDelete,
  changesOf,
  describeIntegration,
  describeSinkDeliveries,
  describeSinks,
  makeSecret,
  pathOf,
  readSecretOption,
  requeueAction,
  SECRET_HELP,
  showAction,
  showSecret,
} from "../integrations.ts";
import { choice, integer, list, repeated } from "../options.ts";

/** The options that are not named here are fields of the request as they stand. */
interface Options {
  secret?: string;
  rubric?: string[];
  source?: string[];
}

function withSinkOptions(command: Command): Command {
  return command
    .option("--url <url>", "a webhook's address, or the platform's base address")
    .option("--secret <text>", SECRET_HELP)
    .option("--rubric <ref>", "send only what concerns this rubric (repeatable)", repeated)
    .option("--source <name>", "send only evaluations from this source (repeatable)", list)
    .option("--events <types>", `webhook: any of ${SinkEvent.options.join(", ")}`, list)
    .option("--public-key <key>", "langfuse: the public key; --secret is the secret key")
    .option("--workspace-id <id>", "langsmith: for a key that spans workspaces")
    .option("--per-criterion", "langfuse, langsmith: also write a score for each criterion");
}

async function sinkFields({
  secret,
  rubric,
  source,
  ...rest
}: Options): Promise<{ secret?: string }> {
  const filters = { rubrics: rubric, sources: source };
  return { ...rest, ...filters, secret: await readSecretOption(secret) };
}

const sinks = new Command("sinks").description("Send verdicts to webhooks, Langfuse and LangSmith");

sinks
  .command("list", { isDefault: true })
  .description("List the sinks")
  .action(action(async (cli) => cli.printList((await cli.connect()).sinks.list(), describeSinks)));

withSinkOptions(
  sinks
    .command("create")
    .description("Add a sink. Without --secret, one is made for a webhook")
    .argument("<name>")
    .requiredOption("--kind <kind>", SinkKindName.options.join(", "), choice(SinkKindName.options)),
).action(
  action(async (cli, name: string, options: Options & { kind: string }) => {
    const given = await sinkFields(options);
    const made = given.secret === undefined ? makeSecret("sink", options.kind) : undefined;
    const body = { name, ...given, secret: given.secret ?? made };
    const sink = await cli.request("POST", "/v1/sinks", { body });
    cli.print(sink, () => `Made sink ${name}.`);
    showSecret(cli, made);
  }),
);

withSinkOptions(
  sinks
    .command("update")
    .description("Change a sink")
    .argument("<name>")
    .option("--enabled", "queue and send again")
    .option("--no-enabled", "queue and send nothing")
    .option("--unset <fields>", "remove fields, such as events", list),
).action(
  action(async (cli, name: string, { unset, ...options }: Options & { unset?: string[] }) => {
    const body = changesOf("sink", await sinkFields(options), unset);
    const sink = await (await cli.connect()).sinks.update(name, body);
    cli.print(sink, () => describeIntegration(sink));
  }),
);

sinks
  .command("show")
  .description("Show a sink's settings, backlog and last error")
  .argument("<name>")
  .action(showAction("sink"));

sinks
  .command("deliveries")
  .description("List recent deliveries")
  .argument("<name>")
  .option(
    "--status <status>",
    SinkDeliveryStatus.options.join(", "),
    choice(SinkDeliveryStatus.options),
  )
  .option("--limit <n>", "how many (default: 50)", integer(1, LIMITS.pageSize))
  .action(
    action(async (cli, name: string, query: { status?: string; limit?: number }) => {
      const path = pathOf("sink", name, "/deliveries");
      const page = await cli.request<Page<SinkDelivery>>("GET", path, { query });
      cli.print(page, () => describeSinkDeliveries(page.items));
    }),
  );

sinks
  .command("retry")
  .description("Send Pending and Failed deliveries now")
  .argument("<name>")
  .argument("[ids...]", "default: all")
  .action(requeueAction("sink", "/retry"));

addRotateAndDelete(sinks, "sink");

export default sinks;
