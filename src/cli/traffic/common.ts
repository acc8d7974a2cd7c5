// What `assay sources` and `assay sinks` have in common.
import type { Command } from "commander";
import type { Changes } from "../../api/integrations.ts";
import { route } from "../../client/http.ts";
import { defined } from "../../core/values.ts";
import { action, type Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { readText } from "../files.ts";
import { integer } from "../options.ts";
import { minute } from "../terminal/table.ts";

export type Noun = "source" | "sink";

/** Platforms that issue a secret of their own, which a made-up one would never match. */
const ISSUERS = ["svix", "openai", "elevenlabs", "retell"];
const SCORE_SINKS = ["langfuse", "langsmith"];

export const SECRET_HELP = "the secret, or - to read it from standard input";

export function pathOf(noun: Noun, name: string, rest = ""): string {
  return route`/v1/${noun}s/${name}` + rest;
}

/** A repeatable option whose values may hold commas. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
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
  // Without + and /, it can stand in an address as it is.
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
        const { kind } = await client.request<{ kind: string }>("GET", pathOf(noun, name));
        const given = await readSecretOption(options.secret);
        const made = given === undefined ? makeSecret(noun, kind) : undefined;
        const body = { secret: given ?? made, graceHours: options.graceHours };
        const path = pathOf(noun, name, "/rotate");
        const reply = await client.request<{ previousSecretUntil: string | null }>("POST", path, {
          body,
        });
        const until = reply.previousSecretUntil;
        cli.print(reply, () =>
          until ? `The old secret holds until ${minute(until)} UTC.` : "The old secret has ended.",
        );
        showSecret(cli, made);
      }),
    );

  group
    .command("delete")
    .description(`Delete a ${noun} and its deliveries, even those still waiting`)
    .argument("<name>")
    .action(
      action(async (cli, name: string) => {
        const reply = await (await cli.connect()).request("DELETE", pathOf(noun, name));
        cli.print(reply, () => `Deleted ${noun} ${name}.`);
      }),
    );
}
