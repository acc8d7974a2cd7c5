import type { z } from "zod";
import { type AssayError, inputError, type Problem } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { check, parsePath, problemsOf } from "../core/shapes.ts";
import { nestsDeeperThan } from "../core/values.ts";
import { parseJson, withoutNotFinite } from "./json.ts";
import { type Parsed, placeIn, unfenced } from "./text.ts";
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

export function isYamlName(name: string): boolean {
  return /\.ya?ml$/i.test(name);
}

/** YAML or JSON. `isColumn` is for a file of data, and names the fields whose text is kept as typed. */
export function parseDocument(
  text: string,
  name: string,
  isColumn?: (field: string) => boolean,
): Document {
  const { value, lineOf } = parseEither(unfenced(text), name, isColumn);
  const locate: Document["locate"] = (problems) =>
    problems.map(({ path, message }) => {
      const place = placeIn(name, lineOf(parsePath(path)));
      return { path: path ? `${place}: ${path}` : place, message };
    });
  const refuse: Document["refuse"] = (problems) =>
    inputError(`${name} is not valid.`, undefined, locate(problems));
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

function parseEither(text: string, name: string, isColumn?: (field: string) => boolean): Parsed {
  const isJson = /\.jsonc?$/i.test(name) || (!isYamlName(name) && /^\s*[[{]/.test(text));
  const parsed = withinDepth(name, () =>
    isJson && text.trim()
      ? parseJson(isColumn ? withoutNotFinite(text) : text, name)
      : parseYaml(text, name, isColumn),
  );
  if (parsed.value === undefined) throw inputError(`${name} is empty.`);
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
  throw inputError(`${name} nests deeper than the limit of ${LIMITS.jsonDepth} levels.`);
}
