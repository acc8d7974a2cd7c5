import { extname } from "node:path";
import type { z } from "zod";
import type { AssayError, Problem } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { check, parsePath, problemsOf } from "../../core/shapes.ts";
import { nestsDeeperThan } from "../../core/values.ts";
import { usageError } from "../errors.ts";
import { parseJson } from "./json.ts";
import { type Parsed, unfenced } from "./syntax.ts";
import { nameOf, placeIn, readText } from "./text.ts";
import { parseYaml } from "./yaml.ts";

export interface Document extends Parsed {
  name: string;
  /** The problems, each path led by its file and line: `rubric.yaml:12: criteria[2].weight`. */
  locate(problems: readonly Problem[]): Problem[];
  /** The error to throw for problems at paths into the value. */
  refuse(problems: readonly Problem[]): AssayError;
  /** The value as the schema reads it, or an error that names the line of every problem. */
  parse<Schema extends z.ZodType>(schema: Schema): z.output<Schema>;
}

/**
 * Reads a YAML or JSON file.
 *
 *     const suite = (await readDocument(path)).parse(Suite);
 */
export async function readDocument(path: string): Promise<Document> {
  return parseDocument(await readText(path), nameOf(path));
}

export function isYamlName(name: string): boolean {
  return /^\.ya?ml$/i.test(extname(name));
}

export function parseDocument(text: string, name: string): Document {
  const { value, lineOf } = parseEither(unfenced(text), name);
  const locate: Document["locate"] = (problems) =>
    problems.map(({ path, message }) => {
      const place = placeIn(name, lineOf(parsePath(path)));
      return { path: path ? `${place}: ${path}` : place, message };
    });
  const refuse: Document["refuse"] = (problems) =>
    usageError(`${name} is not valid.`, undefined, locate(problems));
  return {
    name,
    value,
    lineOf,
    locate,
    refuse,
    parse(schema) {
      const parsed = check(schema, value);
      if (!parsed.success) throw refuse(problemsOf(parsed.error));
      return parsed.data;
    },
  };
}

function parseEither(text: string, name: string): Parsed {
  const isJson = /^\.jsonc?$/i.test(extname(name)) || (!isYamlName(name) && /^\s*[[{]/.test(text));
  const parse = isJson && text.trim() ? parseJson : parseYaml;
  const parsed = withinDepth(name, () => parse(text, name));
  if (parsed.value === undefined) throw usageError(`${name} is empty.`);
  return parsed;
}

/** The parsers recurse, so a file that is deep enough ends them with a RangeError. */
export function withinDepth(name: string, parse: () => Parsed): Parsed {
  try {
    const parsed = parse();
    if (!nestsDeeperThan(parsed.value, LIMITS.jsonDepth)) return parsed;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw usageError(`${name} nests deeper than the limit of ${LIMITS.jsonDepth} levels.`);
}
