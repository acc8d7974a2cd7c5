import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { invalid, type Problem } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { isRecord } from "./values.ts";

const LONGEST_NAME_WORTH_COMPARING = 100;
const FIELDS_NAMED = 6;

/** ` Did you mean "weight"?` when a known name is near, otherwise nothing. */
export function didYouMean(name: string, known: readonly string[]): string {
  if (known.length === 0 || name.length > LONGEST_NAME_WORTH_COMPARING) return "";
  const folded = known.map((candidate) => candidate.toLowerCase());
  const typed = name.toLowerCase();
  const nearest = closest(typed, folded);
  // Any two short names are within two edits, so half of the longer name must also be right.
  const half = Math.max(typed.length, nearest.length) / 2;
  const match =
    distance(typed, nearest) <= Math.min(half, Math.max(2, typed.length / 3))
      ? nearest
      : folded.find((candidate) => typed.length > 3 && candidate.includes(typed));
  return match === undefined ? "" : ` Did you mean "${known[folded.indexOf(match)]}"?`;
}

/** An object that refuses unknown fields and suggests the near name. */
export function strict<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      const known = Object.keys(shape);
      if (issue.code === "unrecognized_keys") {
        return issue.keys
          .map((key) => `Unknown field ${JSON.stringify(key)}.${didYouMean(key, known)}`)
          .join("\n");
      }
      if (issue.code !== "invalid_type" || issue.input === undefined) return undefined;
      const fields = known.length > FIELDS_NAMED ? [...known.slice(0, FIELDS_NAMED), "…"] : known;
      return `Give an object, as {${fields.join(", ")}}.`;
    },
  });
}

export function formatPath(path: readonly PropertyKey[]): string {
  return z.core.toDotPath(path);
}

/** The reverse of `formatPath`. */
export function parsePath(path: string): (string | number)[] {
  const steps = path.matchAll(/\[(\d+|"(?:[^"\\]|\\.)*")\]|[^.[]+/g);
  return Array.from(steps, ([name, bracketed]) => (bracketed ? JSON.parse(bracketed) : name));
}

export function problemsOf(error: z.ZodError): Problem[] {
  return error.issues.flatMap((issue) => {
    if (issue.code !== "unrecognized_keys") {
      return { path: formatPath(issue.path), message: issue.message };
    }
    const messages = issue.message.split("\n");
    return issue.keys.map((key, index) => ({
      path: formatPath([...issue.path, key]),
      message: messages[index] ?? issue.message,
    }));
  });
}

/** Input with a list or object longer than this is first checked in a shortened form. */
const LONG = 1000;
/** More problems than shortening a valid input could cause. */
const FLOOD = 100;
/** No schema looks further in than the deepest criterion. */
const DEPTH_CHECKED = 2 * LIMITS.nesting + 8;

function holdsLongList(value: unknown, depth = DEPTH_CHECKED): boolean {
  if (typeof value !== "object" || value === null || depth === 0) return false;
  const items = Array.isArray(value) ? value : Object.values(value);
  return items.length > LONG || items.some((item) => holdsLongList(item, depth - 1));
}

function shortened(value: unknown, depth = DEPTH_CHECKED): unknown {
  if (typeof value !== "object" || value === null || depth === 0) return value;
  if (Array.isArray(value)) return value.slice(0, LONG).map((item) => shortened(item, depth - 1));
  const names = Object.keys(value).slice(0, LONG);
  return Object.fromEntries(
    names.map((name) => [name, shortened(Reflect.get(value, name), depth - 1)]),
  );
}

/**
 * `safeParse` for input of any size. A problem takes far more memory than the field that caused it,
 * so a long list is refused on its first entries if they have many problems, or else at its first
 * wrong type.
 */
export function check<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.ZodSafeParseResult<z.output<Schema>> {
  const options = { error: plainMessage };
  if (!holdsLongList(input)) return schema.safeParse(input, options);
  const trial = schema.safeParse(shortened(input), options);
  if (trial.error && problemsOf(trial.error).length > FLOOD) return trial;
  const untilFirst = { ...options, abortEarly: true };
  return schema.safeParse(input, untilFirst);
}

/** Parses input at an edge, or refuses it with every problem. `what` starts the message. */
export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  what: string,
): z.output<Schema> {
  const parsed = check(schema, input);
  if (!parsed.success) throw invalid("invalid_request", what, problemsOf(parsed.error));
  return parsed.data;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};
const UNITS: Record<string, string> = { string: "character", array: "item" };

/** Says what to give, where the schema has no words of its own. It never repeats the input. */
function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "This field is required.";
  switch (issue.code) {
    case "invalid_type":
      return `Give ${KINDS[issue.expected] ?? issue.expected}.`;
    case "invalid_value":
      return oneOf(issue.values, issue.input);
    case "invalid_union":
      return Array.isArray(issue.options) ? oneOf(issue.options) : undefined;
    case "too_big":
      return bound(
        issue.inclusive === false ? "less than" : "at most",
        issue.maximum,
        issue.origin,
      );
    case "too_small":
      return bound(
        issue.inclusive === false ? "more than" : "at least",
        issue.minimum,
        issue.origin,
      );
    default:
      return undefined;
  }
}

function oneOf(choices: readonly unknown[], given?: unknown): string {
  const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
  if (choices.length === 1) return `Give ${listed}.`;
  const near = typeof given === "string" ? didYouMean(given, choices.map(String)) : "";
  return `Give one of ${listed}.${near}`;
}

function bound(side: string, limit: number | bigint, origin: string): string {
  const unit = UNITS[origin];
  return `Give ${side} ${limit}${unit ? ` ${unit}${limit === 1 ? "" : "s"}` : ""}.`;
}

/** Drops nulls from fields that cannot be null, since many languages write an unset field so. */
export function withoutNulls(schema: z.core.$ZodType, input: unknown): unknown {
  if (schema instanceof z.ZodOptional) return withoutNulls(schema.unwrap(), input);
  if (!(schema instanceof z.ZodObject && isRecord(input))) return input;
  let result = input;
  for (const [name, field] of Object.entries<z.ZodType>(schema.shape)) {
    const given = input[name];
    const value =
      given === null && !field.safeParse(null).success ? undefined : withoutNulls(field, given);
    if (value === given) continue;
    const { [name]: _given, ...others } = result;
    result = value === undefined ? others : { ...others, [name]: value };
  }
  return result;
}
