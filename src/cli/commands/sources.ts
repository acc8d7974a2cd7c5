import { Command } from "commander";
import type { Page } from "../../api/common.ts";
import {
  DeliveryStatus,
  type Source,
  type SourceDelivery,
  SourceKindName,
} from "../../api/sources.ts";
import { LIMITS } from "../../core/limits.ts";
import { action } from "../action.ts";
import { EXIT } from "../errors.ts";
import { readDocument } from "../files.ts";
import {
  addRotateAndDelete,
  changesOf,
  makeSecret,
  pathOf,
  requeueAction,
  showAction,
  showSecret,
} from "../integrations/common.ts";
import {
  type SourceOptions,
  sourceFields,
  withSourceOptions,
} from "../integrations/source-options.ts";
import { choice, integer, list } from "../options.ts";
import {
  describeIntegration,
  describeSourceDeliveries,
  describeSources,
  describeTrial,
} from "../reports/integrations.ts";

const sources = new Command("sources").description("Judge traffic from webhooks and OpenTelemetry");

sources
  .command("list", { isDefault: true })
  .description("List the sources")
  .action(
    action(async (cli) => cli.printList((await cli.connect()).sources.list(), describeSources)),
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
    const source = await cli.request<Source>("POST", "/v1/sources", { body });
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
    const source = await (await cli.connect()).sources.update(name, body);
    cli.print(source, () => describeIntegration(source));
  }),
);

sources
  .command("show")
  .description("Show a source's settings, counts and last error")
  .argument("<name>")
  .action(showAction("source"));

sources
  .command("test")
  .description("Show the subject that a payload would give. Nothing is stored or judged")
  .argument("<name>")
  .argument("<file>", "the payload as JSON, or - for standard input")
  .action(
    action(async (cli, name: string, file: string) => {
      const { value: body } = await readDocument(file);
      const trial = await (await cli.connect()).sources.test(name, body);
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
          const delivery = await client.sources.delivery(name, id);
          return cli.print(delivery, () => JSON.stringify(delivery, null, 2));
        }
        const page = await client.request<Page<SourceDelivery>>("GET", path, { query });
        cli.print(page, () => describeSourceDeliveries(page.items));
      },
    ),
  );

sources
  .command("replay")
  .description("Try Failed deliveries and evaluations again, once their cause is mended")
  .argument("<name>")
  .argument("[ids...]", "default: all that failed")
  .action(requeueAction("source", "/replay"));

addRotateAndDelete(sources, "source");

export default sources;
