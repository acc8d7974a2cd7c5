import type { Command } from "commander";
import type { Changes, Requeued } from "../../api/integrations.ts";
import type { Sink } from "../../api/sinks.ts";
import type { Source } from "../../api/sources.ts";
import { route } from "../../client/http.ts";
import { count } from "../../core/phrases.ts";
import { defined } from "../../core/values.ts";
import { type Action, action, type Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { readText } from "../files.ts";
import { integer } from "../options.ts";
import { describeIntegration } from "../reports/integrations.ts";
import { minute } from "../terminal/table.ts";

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
