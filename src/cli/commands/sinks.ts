import { Command } from "commander";
import type { Page } from "../../api/common.ts";
import type { Requeued } from "../../api/integrations.ts";
import {
  type Sink,
  type SinkDelivery,
  SinkDeliveryStatus,
  SinkEvent,
  SinkKindName,
} from "../../api/sinks.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import { action } from "../action.ts";
import { choice, integer, list } from "../options.ts";
import { minute, table } from "../terminal/table.ts";
import {
  addRotateAndDelete,
  changesOf,
  makeSecret,
  pathOf,
  readSecretOption,
  repeated,
  SECRET_HELP,
  showSecret,
} from "../traffic/common.ts";
import { describeIntegration, describeLastError } from "../traffic/describe.ts";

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
  .action(
    action(async (cli) => {
      const items = await Array.fromAsync((await cli.connect()).paginate<Sink>("/v1/sinks"));
      const rows = items.map(({ name, kind, enabled, counts, lastDeliveredAt, lastError }) => [
        ...[name, enabled ? kind : `${kind} (disabled)`, counts.pending, counts.failed],
        ...[minute(lastDeliveredAt), describeLastError(lastError)],
      ]);
      cli.print({ items, nextCursor: null }, () =>
        items.length > 0
          ? table(["Name", "Kind", "Pending", "Failed", "Delivered (UTC)", "Last error"], rows)
          : "There are no sinks. Make one with: assay sinks create NAME --kind webhook --url URL",
      );
    }),
  );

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
    const sink = await (await cli.connect()).request("POST", "/v1/sinks", { body });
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
    const sink = await (await cli.connect()).request<Sink>("PATCH", pathOf("sink", name), { body });
    cli.print(sink, () => describeIntegration(sink));
  }),
);

sinks
  .command("show")
  .description("Show a sink's settings, backlog and last error")
  .argument("<name>")
  .action(
    action(async (cli, name: string) => {
      const sink = await (await cli.connect()).request<Sink>("GET", pathOf("sink", name));
      cli.print(sink, () => describeIntegration(sink));
    }),
  );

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
      const page = await (await cli.connect()).request<Page<SinkDelivery>>("GET", path, { query });
      const rows = page.items.map((one) => [
        ...[one.id, minute(one.createdAt), one.type, one.status, one.attempts],
        ...[minute(one.nextAttemptAt), one.error],
      ]);
      const headers = ["Id", "Created (UTC)", "Type", "Status", "Attempts", "Next", "Error"];
      cli.print(page, () => (rows.length > 0 ? table(headers, rows) : "There are no deliveries."));
    }),
  );

sinks
  .command("retry")
  .description("Send Pending and Failed deliveries now")
  .argument("<name>")
  .argument("[ids...]", "default: all")
  .action(
    action(async (cli, name: string, ids: string[]) => {
      const body = ids.length > 0 ? { ids } : {};
      const client = await cli.connect();
      const reply = await client.request<Requeued>("POST", pathOf("sink", name, "/retry"), {
        body,
      });
      cli.print(reply, () => `Queued ${count(reply.queued, "delivery", "deliveries")}.`);
    }),
  );

addRotateAndDelete(sinks, "sink");

export default sinks;
