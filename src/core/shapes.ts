import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { invalid, type Problem } from "./errors.ts";

const LONGEST_NAME_WORTH_COMPARING = 100;

/** ` Did you mean "weight"?` when a known name is near, otherwise nothing. */
export function didYouMean(name: string, known: readonly string[]): string {
  if (known.length === 0 || name.length > LONGEST_NAME_WORTH_COMPARING) return "";
  const folded = known.map((candidate) => candidate.toLowerCase());
  const typed = name.toLowerCase();
  const nearest = closest(typed, folded);
  const match =
    distance(typed, nearest) <= Math.max(2, typed.length / 3)
      ? nearest
      : folded.find((candidate) => typed.length > 3 && candidate.includes(typed));
  return match === undefined ? "" : ` Did you mean "${known[folded.indexOf(match)]}"?`;
}

/** An object that refuses unknown fields and suggests the near name. */
export function strict<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .map(
              (key) =>
                `Unknown field ${JSON.stringify(key)}.${didYouMean(key, Object.keys(shape))}`,
            )
            .join("\n")
        : undefined,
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

/** Parses input at an edge, or refuses it with every problem. `what` starts the message. */
export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  what: string,
): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw invalid("invalid_request", what, problemsOf(parsed.error));
  return parsed.data;
}
