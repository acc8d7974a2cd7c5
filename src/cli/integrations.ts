import type { Command } from "commander";
import type { Changes, LastError, Requeued } from "../api/integrations.ts";
import type { Sink, SinkDelivery } from "../api/sinks.ts";
import type { DeliveryError, Source, SourceDelivery, SourceTrial } from "../api/sources.ts";
import { route } from "../client/http.ts";
import { count } from "../core/phrases.ts";
import { defined } from "../core/values.ts";
import { type Action, action, type Cli } from "./action.ts";
import { usageError } from "./errors.ts";
import { readText } from "./files.ts";
import { integer } from "./options.ts";
import { fields, minute, tableOf } from "./terminal/format.ts";

// What `assay sources` and `assay sinks` have in common.

type Noun = "source" | "sink";

/** Platforms that issue a secret of their own, which a made-up one would never match. */
const ISSUERS = ["svix", "openai", "elevenlabs", "retell"];
const SCORE_SINKS = ["langfuse", "langsmith"];

export const SECRET_HELP = "the secret, or - to read it from standard input";

export function pathOf(noun: Noun, name: string, rest = ""): string {
  return route`/v1/${noun}s/${name}` + rest;
}

export async function readSecretOption(given: string | undefined): Promise<string | undefined> {
  return given === "-" ? readText(given) : given;
}

/** A new secret, for a kind whose secret is the user's to choose. */
export function makeSecret(noun: Noun, kind: string): string | undefined {
  if (kind === "otlp") return undefined;
  if ((noun === "source" ? ISSUERS : SCORE_SINKS).includes(kind)) {
    throw usageError(
      `This ${noun} needs the secret that ${kind} gave you.`,
      "Pass it as --secret.",
    );
  }
  // Without + and /, the secret needs no escaping in a URL.
  const letters = crypto.getRandomValues(Buffer.alloc(33)).toString("base64").replace(/[+/]/g, "A");
  return `whsec_${letters}`;
}

export function showSecret(cli: Cli, secret: string | undefined): void {
  if (secret) cli.note(`Its secret, which is not shown again: ${secret}`);
}

/** A group of options, or nothing when none of them was given. */
export function unlessEmpty<Group extends object>(group: Group): Group | undefined {
  return Object.keys(defined(group)).length > 0 ? group : undefined;
}

export function changesOf(noun: Noun, fields: object, unset: string[] = []): Changes {
  const changes = {
    ...defined(fields),
    ...Object.fromEntries(unset.map((field) => [field, null])),
  };
  if (Object.keys(changes).length > 0) return changes;
  throw usageError("There is nothing to change.", `See: assay ${noun}s update --help`);
}

export function showAction(noun: Noun): Action<[name: string]> {
  return action(async (cli, name: string) => {
    const shown = await (await cli.connect())[`${noun}s`].get(name);
    cli.print(shown, () => describeIntegration(shown));
  });
}

/** Queues the deliveries that are named, or else all that the route takes up. */
export function requeueAction(noun: Noun, rest: string): Action<[name: string, ids: string[]]> {
  return action(async (cli, name: string, ids: string[]) => {
    const body = ids.length > 0 ? { ids } : {};
    const reply = await cli.request<Requeued>("POST", pathOf(noun, name, rest), { body });
    cli.print(reply, () => `Queued ${count(reply.queued, "delivery", "deliveries")}.`);
  });
}

export function addRotateAndDelete(group: Command, noun: Noun): void {
  group
    .command("rotate")
    .description("Set a new secret, and keep the old one valid for a while")
    .argument("<name>")
    .option("--secret <text>", SECRET_HELP)
    .option("--grace-hours <n>", "how long the old one holds (default: 24)", integer(0, 720))
    .action(
      action(async (cli, name: string, options: { secret?: string; graceHours?: number }) => {
        const client = await cli.connect();
        const { kind } = await client[`${noun}s`].get(name);
        const given = await readSecretOption(options.secret);
        const body = { secret: given ?? makeSecret(noun, kind), graceHours: options.graceHours };
        const path = pathOf(noun, name, "/rotate");
        const reply = await client.request<Source | Sink>("POST", path, { body });
        const until = reply.previousSecretUntil;
        cli.print(reply, () =>
          until ? `The old secret holds until ${minute(until)} UTC.` : "The old secret has ended.",
        );
        if (given === undefined) showSecret(cli, body.secret);
      }),
    );

  group
    .command("delete")
    .description(`Delete a ${noun} and its deliveries, even those still waiting`)
    .argument("<name>")
    .action(
      action(async (cli, name: string) => {
        const reply = await (await cli.connect())[`${noun}s`].delete(name);
        cli.print(reply, () => `Deleted ${noun} ${name}.`);
      }),
    );
}

function describeLastError(error: LastError | null): string | undefined {
  return error ? `${minute(error.at)}  ${error.message}` : undefined;
}

function describeReason(error: DeliveryError | null): string | undefined {
  return error ? [error.message, error.hint].join(" ").trim() : undefined;
}

/** One line for each field of a source or a sink. Fields have their API names, as `--unset` does. */
export function describeIntegration(shown: Source | Sink): string {
  const { id: _id, counts, lastError, ...settings } = shown;
  const written = Object.entries(settings).map(([name, value]) => [
    name,
    typeof value === "string" || value === null ? value : JSON.stringify(value),
  ]);
  const nonZero = Object.entries(counts).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []));
  return fields({
    ...Object.fromEntries(written),
    counts: nonZero.join(", "),
    lastError: describeLastError(lastError),
  });
}

export function describeTrial({ items }: SourceTrial): string {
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

export function describeSources(sources: Source[]): string {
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

export function describeSourceDeliveries(deliveries: SourceDelivery[]): string {
  if (deliveries.length === 0) return "There are no deliveries.";
  return tableOf(deliveries, {
    Id: (one) => one.id,
    "Received (UTC)": (one) => minute(one.receivedAt),
    Type: (one) => one.type,
    Status: (one) => one.status,
    "Evaluations or reason": (one) => describeReason(one.error) ?? one.evaluationIds.join(" "),
  });
}

export function describeSinks(sinks: Sink[]): string {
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

export function describeSinkDeliveries(deliveries: SinkDelivery[]): string {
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
