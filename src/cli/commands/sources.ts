import type { Page } from "../../api/common.ts";
import {
  type DeliveryError,
  DeliveryStatus,
  type Source,
  type SourceDelivery,
  SourceKindName,
  type SourceRequest,
  type SourceTrial,
} from "../../api/sources.ts";
import type { Query } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { defined, pick } from "../../core/values.ts";
import { Command } from "../command.ts";
import { EXIT } from "../errors.ts";
import { readDocument } from "../files.ts";
import {
  addRotateAndDelete,
  create,
  pathOf,
  readSecretOption,
  requeueHandler,
  SECRET_HELP,
  showHandler,
  update,
} from "../integrations.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { fraction, integer, keyValue, list, oneOf, repeated } from "../options.ts";
import { fields, minute, tableOf } from "../terminal/text.ts";

const METADATA = "metadata.";

/** The options that are fields of the request as they stand. */
const PLAIN = [
  "passThreshold",
  "subjectType",
  "sampleRate",
  "dailyCap",
  "events",
  "signatureHeader",
  "baseUrl",
  "allowedHosts",
  "settleMs",
  "sessionIdleMs",
] as const;

interface SourceOptions extends JudgeOptions, Pick<SourceRequest, (typeof PLAIN)[number]> {
  rubric?: string[];
  secret?: string;
  apiKey?: string;
  agent?: string;
  filter?: Record<string, string>;
  redactField?: string[];
  redactPattern?: string[];
  map?: Record<string, string>;
  spanName?: string;
  spanKind?: string;
  spanAttribute?: Record<string, string>;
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
  const { filter, map } = options;
  return {
    rubrics: options.rubric,
    secret: await readSecretOption(options.secret),
    apiKey: await readSecretOption(options.apiKey),
    ...judgeChoice(options),
    ...pick(options, PLAIN),
    agentId: options.agent,
    filter: filter && filterOf(filter),
    redact: unlessEmpty({ fields: options.redactField, patterns: options.redactPattern }),
    mapping: map && mappingOf(map),
    span: unlessEmpty({
      name: options.spanName,
      kind: options.spanKind,
      attributes: options.spanAttribute,
    }),
  };
}

const sources = new Command("sources").description("Judge traffic from webhooks and OpenTelemetry");

sources
  .command("list", { isDefault: true })
  .description("List the sources")
  .handle(async (cli) => cli.printList((await cli.connect()).sources.list(), describeSources));

withSourceOptions(
  sources
    .command("create <name>")
    .description("Add a source. Without --secret one is made, where the platform lets you choose")
    .requiredOption("--kind <kind>", ...oneOf(SourceKindName.options)),
).handle(async (cli, name: string, { kind, ...options }: SourceOptions & { kind: string }) =>
  create(cli, "source", { name, kind, ...(await sourceFields(options)) }),
);

withSourceOptions(
  sources
    .command("update <name>")
    .description("Change a source. An option replaces its whole field, as `show` lists them")
    .option("--unset <fields>", "remove fields, such as dailyCap", list),
).handle(async (cli, name: string, options: SourceOptions & { unset?: string[] }) =>
  update(cli, "source", name, await sourceFields(options), options.unset),
);

sources
  .command("show <name>")
  .description("Show a source's settings, counts and last error")
  .handle(showHandler("source"));

sources
  .command("test <name>")
  .description("Show the subject that a payload would give. Nothing is stored or judged")
  .argument("<file>", "the payload as JSON, or - for standard input")
  .handle(async (cli, name: string, file: string) => {
    const { value: body } = await readDocument(file);
    const trial = await (await cli.connect()).sources.test(name, body);
    cli.print(trial, describeTrial);
    return trial.items.some(({ status }) => status === "Failed") ? EXIT.usage : EXIT.passed;
  });

sources
  .command("deliveries <name> [id]")
  .description("List recent deliveries, or show one with its kept payload")
  .option("--status <status>", ...oneOf(DeliveryStatus.options))
  .option("--limit <n>", "how many (default: 50)", integer(1, LIMITS.pageSize))
  .handle(async (cli, name: string, id: string | undefined, query: Query) => {
    const client = await cli.connect();
    if (id !== undefined) {
      const delivery = await client.sources.delivery(name, id);
      return cli.print(delivery, () => JSON.stringify(delivery, null, 2));
    }
    const path = pathOf("source", name, "/deliveries");
    const page = await client.request<Page<SourceDelivery>>("GET", path, { query });
    cli.print(page, () => describeSourceDeliveries(page.items));
  });

sources
  .command("replay <name>")
  .description("Try Failed deliveries and evaluations again, once their cause is mended")
  .argument("[ids...]", "default: all that failed")
  .handle(requeueHandler("source", "/replay"));

addRotateAndDelete(sources, "source");

export default sources;

/** A group of options, or nothing when none of them was given. */
function unlessEmpty<Group extends object>(group: Group): Group | undefined {
  return Object.keys(defined(group)).length > 0 ? group : undefined;
}

function describeSources(sources: Source[]): string {
  if (sources.length === 0)
    return "There are no sources. Make one with: assay sources create NAME --kind standard --rubric REF";
  return tableOf(sources, {
    Name: (one) => one.name,
    Kind: (one) => one.kind,
    Rubrics: (one) => one.rubrics.join(", "),
    Received: (one) => one.counts.received,
    Sampled: (one) => one.counts.sampled,
    Failed: (one) => one.counts.failed,
    "Last (UTC)": (one) => minute(one.lastReceivedAt),
  });
}

function describeSourceDeliveries(deliveries: SourceDelivery[]): string {
  if (deliveries.length === 0) return "There are no deliveries.";
  return tableOf(deliveries, {
    Id: (one) => one.id,
    "Received (UTC)": (one) => minute(one.receivedAt),
    Type: (one) => one.type,
    Status: (one) => one.status,
    "Evaluations or reason": (one) => describeReason(one.error) ?? one.evaluationIds.join(" "),
  });
}

function describeTrial({ items }: SourceTrial): string {
  const described = items.map(({ type, status, subjectId, subject, metadata, rubrics, error }) => {
    const summary = fields({
      Status: status,
      Event: type,
      "Subject id": subjectId,
      Rubrics: rubrics.join(", "),
      Metadata: subject ? JSON.stringify(metadata) : undefined,
      Reason: describeReason(error),
    });
    return subject ? `${summary}\n${JSON.stringify(subject, null, 2)}` : summary;
  });
  return described.join("\n\n") || "The payload holds no event or span.";
}

function describeReason(error: DeliveryError | null): string | undefined {
  return error ? [error.message, error.hint].join(" ").trim() : undefined;
}
