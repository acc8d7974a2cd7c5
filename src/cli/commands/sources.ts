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
  describeIntegration,
  describeSourceDeliveries,
  describeSources,
  describeTrial,
  makeSecret,
  pathOf,
  readSecretOption,
  requeueAction,
  SECRET_HELP,
  showAction,
  showSecret,
  unlessEmpty,
} from "../integrations.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { choice, fraction, integer, keyValue, list, repeated } from "../options.ts";

const METADATA = "metadata.";

interface SourceOptions extends JudgeOptions {
  rubric?: string[];
  secret?: string;
  apiKey?: string;
  passThreshold?: number;
  subjectType?: string;
  agent?: string;
  sampleRate?: number;
  filter?: Record<string, string>;
  dailyCap?: number;
  redactField?: string[];
  redactPattern?: string[];
  events?: string[];
  map?: Record<string, string>;
  signatureHeader?: string;
  baseUrl?: string;
  allowedHosts?: string[];
  spanName?: string;
  spanKind?: string;
  spanAttribute?: Record<string, string>;
  settleMs?: number;
  sessionIdleMs?: number;
}

function withSourceOptions(command: Command): Command {
  command
    .option("--rubric <ref>", "what to judge against (repeatable)", repeated)
    .option("--secret <text>", SECRET_HELP)
    .option("--pass-threshold <score>", "overrides the rubrics' own", fraction)
    .option("--subject-type <type>", "of its evaluations (default: content)")
    .option("--agent <name>", "the agent that its evaluations are counted under")
    .optionsGroup("What to judge:")
    .option("--sample-rate <share>", "from 0 to 1 (default: 1)", fraction)
    .option(
      "--filter <key=value>",
      "metadata that must match; a,b allows either (repeatable)",
      keyValue,
    )
    .option("--daily-cap <n>", "the most subjects in a UTC day", integer(0))
    .option("--redact-field <path>", "hide this field, at any depth (repeatable)", list)
    .option("--redact-pattern <regex>", "hide text that matches (repeatable)", repeated)
    .optionsGroup("For some kinds:")
    .option("--events <types>", "standard, svix, retell, generic: the event types to judge", list)
    .option(
      "--map <part=path>",
      "generic: where id, input, output, messages… are (repeatable)",
      keyValue,
    )
    .option("--signature-header <name>", "generic: the header with an HMAC-SHA256 of the body")
    .option("--api-key <key>", "openai: to fetch responses with, or - for standard input")
    .option("--base-url <url>", "openai: where to fetch them from")
    .option("--allowed-hosts <hosts>", "langsmith: where large runs may be fetched from", list)
    .option("--span-name <name>", "otlp: judge the span of this name")
    .option("--span-kind <kind>", "otlp: judge the span of this kind, such as AGENT or chat")
    .option(
      "--span-attribute <key=value>",
      "otlp: judge the span that has this (repeatable)",
      keyValue,
    )
    .option("--settle-ms <n>", "otlp: how long a finished trace waits for late spans", integer(0))
    .option(
      "--session-idle-ms <n>",
      "otlp: judge a session's traces as one conversation, once it is idle this long",
      integer(1),
    );
  return withJudgeOptions(command);
}

function mappingOf(map: Record<string, string>): object {
  const { own = [], tags = [] } = Object.groupBy(Object.entries(map), ([part]) =>
    part.startsWith(METADATA) ? "tags" : "own",
  );
  const metadata = tags.map(([part, path]) => [part.slice(METADATA.length), path]);
  return { ...Object.fromEntries(own), metadata: unlessEmpty(Object.fromEntries(metadata)) };
}

function filterOf(filter: Record<string, string>): object {
  return Object.fromEntries(Object.entries(filter).map(([key, values]) => [key, list(values)]));
}

/** The fields of a request. Those that were not given are undefined. */
async function sourceFields(options: SourceOptions): Promise<Record<string, unknown>> {
  const { passThreshold, subjectType, sampleRate, dailyCap, filter, map } = options;
  const { events, signatureHeader, baseUrl, allowedHosts, settleMs, sessionIdleMs } = options;
  return {
    rubrics: options.rubric,
    secret: await readSecretOption(options.secret),
    apiKey: await readSecretOption(options.apiKey),
    ...judgeChoice(options),
    passThreshold,
    subjectType,
    agentId: options.agent,
    sampleRate,
    dailyCap,
    filter: filter && filterOf(filter),
    redact: unlessEmpty({ fields: options.redactField, patterns: options.redactPattern }),
    mapping: map && mappingOf(map),
    span: unlessEmpty({
      name: options.spanName,
      kind: options.spanKind,
      attributes: options.spanAttribute,
    }),
    events,
    signatureHeader,
    baseUrl,
    allowedHosts,
    settleMs,
    sessionIdleMs,
  };
}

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
