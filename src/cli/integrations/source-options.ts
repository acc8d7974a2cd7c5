import type { Command } from "commander";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { fraction, integer, keyValue, list, repeated } from "../options.ts";
import { readSecretOption, SECRET_HELP, unlessEmpty } from "./common.ts";

const METADATA = "metadata.";

export interface SourceOptions extends JudgeOptions {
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

export function withSourceOptions(command: Command): Command {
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
export async function sourceFields(options: SourceOptions): Promise<Record<string, unknown>> {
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
