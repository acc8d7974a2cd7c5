import type { Page } from "../../api/common.ts";
import {
  type Alert,
  Counting,
  type Sink,
  type SinkDelivery,
  SinkDeliveryStatus,
  SinkEvent,
  SinkKindName,
} from "../../api/sinks.ts";
import { LIMITS } from "../../core/limits.ts";
import { Command } from "../command.ts";
import { EXIT, usageError } from "../errors.ts";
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
import { choice, integer, list, oneOf, repeated } from "../options.ts";
import { minute, tableOf } from "../terminal/text.ts";

/** The options that are not named here are fields of the request as they stand. */
interface Options {
  url?: string;
  secret?: string;
  alertAbove?: number;
  alertCounting?: Counting;
  events?: string[];
  rubric?: string[];
  source?: string[];
}

function withSinkOptions(command: Command): Command {
  return command
    .option(
      "--url <url>",
      "Slack's or a webhook's address, or the platform's base address; - reads it from standard input",
    )
    .option("--secret <text>", SECRET_HELP)
    .option("--rubric <ref>", "send only what concerns this rubric (repeatable)", repeated)
    .option("--source <name>", "send only evaluations from this source (repeatable)", list)
    .option("--only-failing", "send only what did not pass or could not be judged")
    .option(
      "--events <types>",
      `slack, webhook: none, or any of ${SinkEvent.options.join(", ")}`,
      list,
    )
    .option(
      "--alert-above <n>",
      "slack, webhook: alert on more than this many in an hour",
      integer(0),
    )
    .option(
      "--alert-counting <what>",
      `what the alert counts: ${Counting.options.join(", ")} (default: both)`,
      choice(Counting.options),
    )
    .option("--link-base <url>", "slack, webhook: where people open Assay, if not at this address")
    .option("--public-key <key>", "langfuse: the public key; --secret is the secret key")
    .option("--workspace-id <id>", "langsmith: for a key that spans workspaces")
    .option("--per-criterion", "langfuse, langsmith: also write a score for each criterion");
}

/** Either option may be given alone to change an alert that the sink has. */
function alertOf({ alertAbove, alertCounting }: Options, present?: Alert): Alert | undefined {
  if (alertAbove === undefined && alertCounting === undefined) return undefined;
  const moreThan = alertAbove ?? present?.moreThan;
  if (moreThan === undefined) throw usageError("The alert has no limit.", "Add --alert-above N.");
  return { moreThan, counting: alertCounting ?? present?.counting };
}

async function sinkFields(options: Options, present?: Alert): Promise<{ secret?: string }> {
  const {
    url,
    secret,
    rubric,
    source,
    events,
    alertAbove: _n,
    alertCounting: _what,
    ...rest
  } = options;
  const fields = {
    url: (await readSecretOption(url))?.trim(),
    events: events?.join() === "none" ? [] : events,
    alert: alertOf(options, present),
    rubrics: rubric,
    sources: source,
  };
  return { ...rest, ...fields, secret: await readSecretOption(secret) };
}

const sinks = new Command("sinks").description(
  "Send verdicts and alerts to Slack, webhooks, Langfuse and LangSmith",
);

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
    .option("--no-only-failing", "send passes too")
    .option("--unset <fields>", "remove fields, such as events or alert", list),
).handle(async (cli, name: string, { unset, ...options }: Options & { unset?: string[] }) => {
  const { alert } = await (await cli.connect()).sinks.get(name);
  await update(cli, "sink", name, await sinkFields(options, alert), unset);
});

sinks
  .command("test <name>")
  .description("Send a test message to a Slack or webhook sink. Exits 1 if it does not arrive")
  .handle(async (cli, name: string) => {
    const trial = await (await cli.connect()).sinks.test(name);
    cli.print(trial, () => trial.error ?? `Sent a test message to ${name}.`);
    return trial.delivered ? EXIT.passed : EXIT.failed;
  });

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
    return "There are no sinks. Make one with: assay sinks create NAME --kind slack --url URL";
  return tableOf(sinks, {
    Name: (one) => one.name,
    Kind: (one) => (one.enabled ? one.kind : `${one.kind} (disabled)`),
    Alert: ({ alert, firingSince }) => alert && (firingSince ? "firing" : "clear"),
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
