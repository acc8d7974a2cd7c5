import type { Page } from "../../api/common.ts";
import {
  type Sink,
  type SinkDelivery,
  SinkDeliveryStatus,
  SinkEvent,
  SinkKindName,
} from "../../api/sinks.ts";
import { LIMITS } from "../../core/limits.ts";
import { Command } from "../command.ts";
import {
  addRotateAndDelete,
  create,
  describeLastError,
  pathOf,
  readSecretOption,
  requeueHandler,
  SECRET_HELP,
  showHandler,
  update,
} from "../integrations.ts";
import { integer, list, oneOf, repeated } from "../options.ts";
import { minute, tableOf } from "../terminal/text.ts";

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
  .handle(async (cli) => cli.printList((await cli.connect()).sinks.list(), describeSinks));

withSinkOptions(
  sinks
    .command("create <name>")
    .description("Add a sink. Without --secret, one is made for a webhook")
    .requiredOption("--kind <kind>", ...oneOf(SinkKindName.options)),
).handle(async (cli, name: string, { kind, ...options }: Options & { kind: string }) =>
  create(cli, "sink", { name, kind, ...(await sinkFields(options)) }),
);

withSinkOptions(
  sinks
    .command("update <name>")
    .description("Change a sink")
    .option("--enabled", "queue and send again")
    .option("--no-enabled", "queue and send nothing")
    .option("--unset <fields>", "remove fields, such as events", list),
).handle(async (cli, name: string, { unset, ...options }: Options & { unset?: string[] }) =>
  update(cli, "sink", name, await sinkFields(options), unset),
);

sinks
  .command("show <name>")
  .description("Show a sink's settings, backlog and last error")
  .handle(showHandler("sink"));

sinks
  .command("deliveries <name>")
  .description("List recent deliveries")
  .option("--status <status>", ...oneOf(SinkDeliveryStatus.options))
  .option("--limit <n>", "how many (default: 50)", integer(1, LIMITS.pageSize))
  .handle(async (cli, name: string, query: { status?: string; limit?: number }) => {
    const path = pathOf("sink", name, "/deliveries");
    const page = await cli.request<Page<SinkDelivery>>("GET", path, { query });
    cli.print(page, () => describeSinkDeliveries(page.items));
  });

sinks
  .command("retry <name>")
  .description("Send Pending and Failed deliveries now")
  .argument("[ids...]", "default: all")
  .handle(requeueHandler("sink", "/retry"));

addRotateAndDelete(sinks, "sink");

export default sinks;

function describeSinks(sinks: Sink[]): string {
  if (sinks.length === 0)
    return "There are no sinks. Make one with: assay sinks create NAME --kind webhook --url URL";
  return tableOf(sinks, {
    Name: (one) => one.name,
    Kind: (one) => (one.enabled ? one.kind : `${one.kind} (disabled)`),
    Pending: (one) => one.counts.pending,
    Failed: (one) => one.counts.failed,
    "Delivered (UTC)": (one) => minute(one.lastDeliveredAt),
    "Last error": (one) => describeLastError(one.lastError),
  });
}

function describeSinkDeliveries(deliveries: SinkDelivery[]): string {
  if (deliveries.length === 0) return "There are no deliveries.";
  return tableOf(deliveries, {
    Id: (one) => one.id,
    "Created (UTC)": (one) => minute(one.createdAt),
    Type: (one) => one.type,
    Status: (one) => one.status,
    Attempts: (one) => one.attempts,
    Next: (one) => minute(one.nextAttemptAt),
    Error: (one) => one.error,
  });
}
