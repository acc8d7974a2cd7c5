import {
  dereference,
  format,
  ignoredKeyword,
  type OutputUnit,
  type Schema,
  schemaArrayKeyword,
  schemaKeyword,
  schemaMapKeyword,
  validate,
} from "@cfworker/json-schema";
import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { problemsOf } from "../core/shapes.ts";
import { isLongInteger, isRecord, nestsDeeperThan } from "../core/values.ts";
import { compilePattern, testPattern } from "./pattern.ts";

// @cfworker/json-schema does the validating. Left alone, it would run patterns on JavaScript's
// backtracking engine and follow branching references without limit, so it gets a rewritten copy.

const Type = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const Subschema = z.union([z.boolean(), z.looseObject({})], "Give a schema.");
const Names = z.array(z.string());
const Bound = z.preprocess((value) => (isLongInteger(value) ? Number(value) : value), z.number());
const Unsupported = z.never("This is not supported. Use $ref.");

const each = (names: string, shape: z.ZodType): Record<string, z.ZodType> =>
  Object.fromEntries(names.split(" ").map((name) => [name, shape]));

/** The library does not check a schema, and silently ignores a keyword of the wrong type. */
const Keywords = z
  .looseObject({
    ...each(Object.keys(schemaKeyword).join(" "), Subschema),
    ...each(Object.keys(schemaArrayKeyword).join(" "), z.array(Subschema)),
    ...each(Object.keys(schemaMapKeyword).join(" "), z.record(z.string(), Subschema)),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf", Bound),
    ...each("minLength maxLength minItems maxItems minContains maxContains", Bound),
    ...each("minProperties maxProperties", Bound),
    ...each("$ref pattern format", z.string()),
    ...each("dependentRequired dependencies", z.record(z.string(), Names)),
    ...each("$dynamicRef $recursiveRef", Unsupported),
    type: z.union([Type, z.array(Type)], `Give one or more of ${Type.options.join(", ")}.`),
    items: z.union([Subschema, z.array(Subschema)], "Give a schema."),
    required: Names,
    enum: z.array(z.unknown()),
    uniqueItems: z.boolean(),
  })
  .partial();

const ANNOTATIONS =
  /^(x-.*|title|description|examples|deprecated|(read|write)Only|content[A-Z].*)$/;

/** Keywords whose error only says that a subschema had one. */
const APPLICATORS =
  /^(\$ref|allOf|if|dependentSchemas|properties|items|(additional|unevaluated|prefix)[A-Z].*)$/;

/** `url` is not in the standard, and the library's pattern for it can take exponential time. */
const FORMATS = new Map(Object.entries({ ...format, url: format.uri }));

/** Characters read, or pairs of elements compared, that cost about as much as one step. */
const READS_PER_STEP = 100;

interface JsonSchema {
  root: Schema | boolean;
  /** Every subschema, by its address. */
  lookup: Record<string, Schema | boolean>;
  nodes: Schema[];
  /** Unknown keywords and formats. They check nothing, and so may be typing mistakes. */
  ignored: string[];
}

function nodeProblem(node: Schema, lookup: JsonSchema["lookup"]): string | undefined {
  const { error } = Keywords.safeParse(node);
  const [wrong] = error ? problemsOf(error) : [];
  if (wrong) return `${wrong.path}: ${wrong.message}`;
  if (node.$ref !== undefined && lookup[node.__absolute_ref__ ?? ""] === undefined) {
    return `"${node.$ref}" is not in this schema, and nothing is fetched. Put it under $defs.`;
  }
  for (const source of [node.pattern ?? [], Object.keys(node.patternProperties ?? {})].flat()) {
    const pattern = compilePattern(source);
    if ("problem" in pattern) return pattern.problem;
  }
  return undefined;
}

function ignoredIn(node: Schema): string[] {
  const isKnown = (name: string): boolean =>
    name in Keywords.shape || name in ignoredKeyword || ANNOTATIONS.test(name);
  const names = Object.keys(node).filter((name) => !isKnown(name));
  return node.format && !FORMATS.has(node.format) ? [...names, `format: ${node.format}`] : names;
}

function copyOf(source: unknown): Omit<JsonSchema, "ignored"> {
  const root = JSON.parse(JSON.stringify(source));
  const lookup = dereference(root);
  const nodes = [...new Set(Object.values(lookup))].filter((node) => typeof node === "object");
  return { root, lookup, nodes };
}

/** A JSON Schema that stands by itself, or the reason that it cannot be used. */
export function readJsonSchema(source: unknown): JsonSchema | { problem: string } {
  if (!isRecord(source)) return { problem: "A JSON Schema is an object, as {type: object}." };
  let schema: Omit<JsonSchema, "ignored">;
  try {
    schema = copyOf(source);
  } catch {
    return { problem: "The schema has an $id or a $ref that is malformed or repeated." };
  }
  for (const node of schema.nodes) {
    const problem = nodeProblem(node, schema.lookup);
    const place = node.__absolute_uri__?.split("#")[1] ?? "its top";
    if (problem) return { problem: `In the schema, at ${place}: ${problem}` };
  }
  return { ...schema, ignored: [...new Set(schema.nodes.flatMap(ignoredIn))] };
}

/** The value and everything inside it. */
function partsOf(value: unknown): unknown[] {
  const parts = [value];
  for (const part of parts) {
    if (typeof part === "object" && part !== null)
      for (const item of Object.values(part)) parts.push(item);
  }
  return parts;
}

/** Spells `patternProperties` out as `properties`, for the names that the value has. */
function nameProperties(node: Schema, names: string[], spend: (steps: number) => void): Schema[] {
  const added = Object.entries(node.patternProperties ?? {}).map(([pattern, subschema]) => {
    spend(names.length);
    const matching = names.filter((name) => testPattern(pattern, name));
    node.properties = {
      ...Object.fromEntries(matching.map((name) => [name, true])),
      ...node.properties,
    };
    return { properties: Object.fromEntries(matching.map((name) => [name, subschema])) };
  });
  delete node.patternProperties;
  if (added.length > 0) node.allOf = [...(node.allOf ?? []), ...added];
  return added;
}

/** The library reads `type` once on each visit to a subschema, which is where steps are counted. */
function countVisits(node: Schema, spend: (steps: number) => void): void {
  const { type, properties = {}, enum: choices = [], required = [] } = node;
  const steps = 1 + (Object.keys(properties).length + choices.length + required.length) / 10;
  Object.defineProperty(node, "type", {
    get: () => {
      spend(steps);
      return type;
    },
  });
}

/** Replaces a subschema's pattern and format with a custom format, the library's only hook. */
function textCheck(node: Schema, spend: (steps: number) => void): (text: string) => boolean {
  const { pattern, format: name = "" } = node;
  delete node.pattern;
  return (text) => {
    spend(text.length / READS_PER_STEP);
    const isMatch = pattern === undefined || testPattern(pattern, text) === true;
    return isMatch && (FORMATS.get(name)?.(text) ?? true);
  };
}

function errorsOf(source: unknown, value: unknown, stopAtFirst: boolean): OutputUnit[] {
  const { root, lookup, nodes } = copyOf(source);
  let left: number = LIMITS.schemaSteps;
  const spend = (steps: number): void => {
    left -= steps;
    if (left < 0) throw new RangeError("Too many steps.");
  };
  const parts = partsOf(value);
  if (nodes.some((node) => node.uniqueItems)) {
    for (const part of parts) if (Array.isArray(part)) spend(part.length ** 2 / READS_PER_STEP);
  }
  const names = [...new Set(parts.filter(isRecord).flatMap(Object.keys))];
  const temporaryFormats = new Map<string, string>();
  try {
    for (const node of nodes) {
      for (const one of [node, ...nameProperties(node, names, spend)]) countVisits(one, spend);
      const asked = (["pattern", "format"] as const).filter((name) => node[name] !== undefined);
      if (asked.length === 0 && (node.minLength ?? node.maxLength) === undefined) continue;
      const name = `assay-${temporaryFormats.size}`;
      temporaryFormats.set(name, asked.join(" or "));
      format[name] = textCheck(node, spend);
      node.format = name;
    }
    return validate(value, root, "2020-12", lookup, stopAtFirst).errors.map((unit) => {
      const name = unit.keyword === "format" && /assay-\d+/.exec(unit.error)?.[0];
      return name ? { ...unit, keyword: temporaryFormats.get(name) ?? unit.keyword } : unit;
    });
  } finally {
    for (const name of temporaryFormats.keys()) delete format[name];
  }
}

const stepsOf = ({ instanceLocation }: OutputUnit): string[] =>
  instanceLocation
    .split("/")
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));

/** Long integers are stored as strings. Makes them numbers where a `type` refused text. */
function withNumbers(value: unknown, errors: OutputUnit[]): unknown {
  const holder = { value: structuredClone(value) };
  for (const unit of errors.filter(({ keyword }) => keyword === "type")) {
    const steps = ["value", ...stepsOf(unit)];
    const last = steps.pop() as string;
    const parent = steps.reduce(
      (at, step) => at[step] as typeof at,
      holder as Record<string, unknown>,
    );
    if (isLongInteger(parent[last])) parent[last] = Number(parent[last]);
  }
  return holder.value;
}

interface Violation {
  /** The steps to the part of the value that is wrong. */
  at: string[];
  keyword: string;
  /** The property that `required` asks for. */
  missing?: string;
}

/**
 * The first way in which a value breaks a schema that `readJsonSchema` accepted. Null when there is
 * none, and undefined when finding out would pass the limit on steps or on depth.
 */
export function violationOf(source: unknown, value: unknown): Violation | null | undefined {
  if (nestsDeeperThan(value, LIMITS.jsonDepth)) return undefined;
  try {
    let errors = errorsOf(source, value, true);
    if (errors.length > 0 && partsOf(value).some(isLongInteger)) {
      errors = errorsOf(source, withNumbers(value, errorsOf(source, value, false)), true);
    }
    // Errors are listed outermost first. The cause is the first that is not a mere wrapper.
    const cause = errors.find(({ keyword }) => !APPLICATORS.test(keyword)) ?? errors[0];
    if (!cause) return null;
    const missing = cause.keyword === "required" ? /"(.*)"/s.exec(cause.error)?.[1] : undefined;
    return { at: stepsOf(cause), keyword: cause.keyword, missing };
  } catch (error) {
    // A $ref that leads back to itself overflows the stack. A lone surrogate in a name is a URIError.
    if (error instanceof RangeError || error instanceof URIError) return undefined;
    throw error;
  }
}
