import { Command } from "commander";
import type { Page } from "../../api/common.ts";
import type { Requeued } from "../../api/integrations.ts";
import {
  DeliveryStatus,
  type Source,
  type SourceDelivery,
  SourceKindName,
  type SourceTrial,
} from "../../api/sources.ts";
import { route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { count } from "../../core/phrases.ts";
import { action } from "../action.ts";
import { EXIT } from "../errors.ts";
import { readDocument } from "../files.ts";
import { choice, integer, list } from "../options.ts";
import { minute, table } from "../terminal/table.ts";
import {
  addRotateAndDelete,
  changesOf,
  makeSecret,
  pathOf,
  showSecret,
} from "../traffic/common.ts";
import { describeIntegration, describeReason, describeTrial } from "../traffic/describe.ts";
import { type SourceOptions, sourceFields, withSourceOptions } from "../traffic/source-options.ts";

const sources = new Command("sources").description("Judge traffic from webhooks and OpenTelemetry");

sources
  .command("list", { isDefault: true })
  .description("List the sources")
  .action(
    action(async (cli) => {
      const items = await Array.fromAsync((await cli.connect()).paginate<Source>("/v1/sources"));
      const rows = items.map(({ name, kind, rubrics, counts, lastReceivedAt }) => [
        ...[name, kind, rubrics.join(", "), counts.received, counts.sampled, counts.failed],
        minute(lastReceivedAt),
      ]);
      cli.print({ items, nextCursor: null }, () =>
        items.length > 0
          ? table(["Name", "Kind", "Rubrics", "Received", "Sampled", "Failed", "Last (UTC)"], rows)
          : "There are no sources. Make one with: assay sources create NAME --kind standard --rubric REF",
      );
    }),
  );

withSourceOptions(
  sources
    .command("create")
    .description("Add a source. Without --secret one is made, where the platform lets you choose")
    .argument("<name>")
    .requiredOption(
      "--kind <kind>",
      SourceKindName.options.join(", "),
      choice(SourceKindName.options),
    ),
).action(
  action(async (cli, name: string, { kind, ...options }: SourceOptions & { kind: string }) => {
    const given = await sourceFields(options);
    const made = given.secret === undefined ? makeSecret("source", kind) : undefined;
    const body = { name, kind, ...given, secret: given.secret ?? made };
    const source = await (await cli.connect()).request<Source>("POST", "/v1/sources", { body });
    cli.print(
      source,
      () => `Made source ${name}. Point the sender at ${source.path} on this server.`,
    );
    showSecret(cli, made);
  }),
);

withSourceOptions(
  sources
    .command("update")
    .description("Change a source. An option replaces its whole field, as `show` lists them")
    .argument("<name>")
    .option("--unset <fields>", "remove fields, such as dailyCap", list),
).action(
  action(async (cli, name: string, options: SourceOptions & { unset?: string[] }) => {
    const body = changesOf("source", await sourceFields(options), options.unset);
    const client = await cli.connect();
    const source = await client.request<Source>("PATCH", pathOf("source", name), { body });
    cli.print(source, () => describeIntegration(source));
  }),
);

sources
  .command("show")
  .description("Show a source's settings, counts and last error")
  .argument("<name>")
  .action(
    action(async (cli, name: string) => {
      const source = await (await cli.connect()).request<Source>("GET", pathOf("source", name));
      cli.print(source, () => describeIntegration(source));
    }),
  );

sources
  .command("test")
  .description("Show the subject that a payload would give. Nothing is stored or judged")
  .argument("<name>")
  .argument("<file>", "the payload as JSON, or - for standard input")
  .action(
    action(async (cli, name: string, file: string) => {
      const { value: body } = await readDocument(file);
      const client = await cli.connect();
      const trial = await client.request<SourceTrial>("POST", pathOf("source", name, "/test"), {
        body,
      });
      cli.print(trial, () => describeTrial(trial));
      return trial.items.some(({ status }) => status === "Failed") ? EXIT.usage : EXIT.passed;
    }),
  );

sources
  .command("deliveries")
  .description("List recent deliveries, or show one with its kept payload")
  .argument("<name>")
  .argument("[id]")
  .option("--status <status>", DeliveryStatus.options.join(", "), choice(DeliveryStatus.options))
  .option("--limit <n>", "how many (default: 50)", integer(1, LIMITS.pageSize))
  .action(
    action(
      async (
        cli,
        name: string,
        id: string | undefined,
        query: { status?: string; limit?: number },
      ) => {
        const client = await cli.connect();
        const path = pathOf("source", name, "/deliveries");
        if (id !== undefined) {
          const delivery = await client.request("GET", path + route`/${id}`);
          return cli.print(delivery, () => JSON.stringify(delivery, null, 2));
        }
        const page = await client.request<Page<SourceDelivery>>("GET", path, { query });
        const rows = page.items.map((one) => [
          ...[one.id, minute(one.receivedAt), one.type, one.status],
          describeReason(one.error) ?? one.evaluationIds.join(" "),
        ]);
        const headers = ["Id", "Received (UTC)", "Type", "Status", "Evaluations or reason"];
        cli.print(page, () =>
          rows.length > 0 ? table(headers, rows) : "There are no deliveries.",
        );
      },
    ),
  );

sources
  .command("replay")
  .description("Try Failed deliveries and evaluations again, once their cause is mended")
  .argument("<name>")
  .argument("[ids...]", "default: all that failed")
  .action(
    action(async (cli, name: string, ids: string[]) => {
      const body = ids.length > 0 ? { ids } : {};
      const client = await cli.connect();
      const reply = await client.request<Requeued>("POST", pathOf("source", name, "/replay"), {
        body,
      });
      cli.print(reply, () => `Queued ${count(reply.queued, "delivery", "deliveries")}.`);
    }),
  );

addRotateAndDelete(sources, "source");

export default sources;
