import { normalizeEncoding } from "@exodus/bytes/encoding-lite.js";
import { InvalidArgumentError, Option } from "commander";
import { looseName } from "../core/values.ts";
import type { Command } from "./command.ts";

// Parsers for commander's options: `.option("--samples <n>", "…", integer(1, 9))`.

export function integer(min: number, max = Number.POSITIVE_INFINITY): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    const range = Number.isFinite(max) ? `from ${min} to ${max}` : `of ${min} or more`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

function numberUpTo(max: number, advice: string): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() !== "" && value >= 0 && value <= max) return value;
    throw new InvalidArgumentError(advice);
  };
}

export const fraction = numberUpTo(1, "Give a number from 0 to 1, such as 0.8.");
export const temperature = numberUpTo(2, "Give a number from 0 to 2.");

/** One of `names`, in any case and spelling: per-criterion is PerCriterion. */
export function choice<Name extends string>(names: readonly Name[]): (text: string) => Name {
  return (text) => {
    const name = names.find((known) => looseName(known) === looseName(text));
    if (name) return name;
    throw new InvalidArgumentError(`Use one of: ${names.join(", ")}.`);
  };
}

/** The help and the parser of an option whose help only lists its choices. */
export function oneOf<Name extends string>(
  names: readonly Name[],
): [help: string, parse: (text: string) => Name] {
  return [names.join(", "), choice(names)];
}

/** A repeatable NAME=VALUE option. */
export function keyValue(
  text: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

/** A repeatable option that also takes several values with commas between them. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

/** A repeatable option whose values may hold commas. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function encoding(label: string): string {
  if (![null, "replacement"].includes(normalizeEncoding(label))) return label;
  throw new InvalidArgumentError("Use a name such as utf-8, windows-1252, utf-16 or shift_jis.");
}

/** For data files only. A rubric or suite is seldom saved by the same program, and stays UTF-8. */
export function encodingOption(what = "the data files"): Option {
  return new Option("--encoding <name>", `of ${what}, such as windows-1252 or utf-16`)
    .argParser(encoding)
    .default("utf-8", "utf-8");
}

/** The options that say how a table was saved. */
export function withSavedOptions(command: Command): Command {
  return command
    .addOption(encodingOption())
    .option("--sheet <name>", "the sheet to read, of a workbook that has several tables");
}

/** The options that `readTable` takes. */
export function withTableOptions(command: Command): Command {
  const description = "read a column from under another header, or a dotted path (repeatable)";
  return withSavedOptions(command.option("--column <name=header>", description, keyValue));
}
