import { isIssuedBy, type LastError, newSecretFor, type Requeued } from "../api/integrations.ts";
import type { Sink } from "../api/sinks.ts";
import type { Source } from "../api/sources.ts";
import { route } from "../client/http.ts";
import { count } from "../core/phrases.ts";
import { defined } from "../core/values.ts";
import type { Cli, Command, Handler } from "./command.ts";
import { usageError } from "./errors.ts";
import { readText } from "./files.ts";
import { integer } from "./options.ts";
import { fields, minute } from "./terminal/text.ts";

// What `assay sources` and `assay sinks` have in common.

type Noun = "source" | "sink";

export const SECRET_HELP = "the secret, or - to read it from standard input";

export function pathOf(noun: Noun, name: string, rest = ""): string {
  return route`/v1/${noun}s/${name}` + rest;
}

export async function readSecretOption(given: string | undefined): Promise<string | undefined> {
  return given === "-" ? readText(given) : given;
}

/** A new secret, for a kind whose secret is the user's to choose. */
export function makeSecret(noun: Noun, kind: string): string | undefined {
  if (!isIssuedBy(noun, kind)) return newSecretFor(noun, kind);
  throw usageError(`This ${noun} needs the secret that ${kind} gave you.`, "Pass it as --secret.");
}

function showSecret(cli: Cli, secret: string | undefined): void {
  if (secret) cli.note(`Its secret, which is not shown again: ${secret}`);
}

export async function create(
  cli: Cli,
  noun: Noun,
  given: { name: string; kind: string; secret?: string },
): Promise<void> {
  const made = given.secret === undefined ? makeSecret(noun, given.kind) : undefined;
  const body = { ...given, secret: given.secret ?? made };
  const reply = await cli.request<Source | Sink>("POST", `/v1/${noun}s`, { body });
  const next = "path" in reply ? ` Point the sender at ${reply.path} on this server.` : "";
  cli.print(reply, () => `Made ${noun} ${given.name}.${next}`);
  showSecret(cli, made);
}

export async function update(
  cli: Cli,
  noun: Noun,
  name: string,
  given: object,
  unset: string[] = [],
): Promise<void> {
  const body = { ...defined(given), ...Object.fromEntries(unset.map((field) => [field, null])) };
  if (Object.keys(body).length === 0) {
    throw usageError("There is nothing to change.", `See: assay ${noun}s update --help`);
  }
  cli.print(await (await cli.connect())[`${noun}s`].update(name, body), describeIntegration);
}

export function showHandler(noun: Noun): Handler<[name: string]> {
  return async (cli, name: string) => {
    cli.print(await (await cli.connect())[`${noun}s`].get(name), describeIntegration);
  };
}

/** Queues the deliveries that are named, or else all that the route takes up. */
export function requeueHandler(noun: Noun, rest: string): Handler<[name: string, ids: string[]]> {
  return async (cli, name: string, ids: string[]) => {
    const body = ids.length > 0 ? { ids } : {};
    const reply = await cli.request<Requeued>("POST", pathOf(noun, name, rest), { body });
    cli.print(reply, () => `Queued ${count(reply.queued, "delivery", "deliveries")}.`);
  };
}

export function addRotateAndDelete(group: Command, noun: Noun): void {
  group
    .command("rotate <name>")
    .description("Set a new secret, and keep the old one valid for a while")
    .option("--secret <text>", SECRET_HELP)
    .option("--grace-hours <n>", "how long the old one holds (default: 24)", integer(0, 720))
    .handle(async (cli, name: string, options: { secret?: string; graceHours?: number }) => {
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
    });

  group
    .command("delete <name>")
    .description(`Delete a ${noun} and its deliveries, even those still waiting`)
    .handle(async (cli, name: string) => {
      const reply = await (await cli.connect())[`${noun}s`].delete(name);
      cli.print(reply, () => `Deleted ${noun} ${name}.`);
    });
}

export function describeLastError(error: LastError | null): string | undefined {
  return error ? `${minute(error.at)}  ${error.message}` : undefined;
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
