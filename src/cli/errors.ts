import { CommanderError } from "commander";
import { ApiError, NotFoundError } from "../client/errors.ts";
import { AssayError, type ErrorDetails, inputError, type Problem } from "../core/errors.ts";
import { fullStorageIn } from "../core/full-storage.ts";
import { note, printJson } from "./terminal/output.ts";
import { paint } from "./terminal/text.ts";

export const EXIT = { passed: 0, failed: 1, usage: 2, couldNotJudge: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

const PROBLEMS_SHOWN = 50;

/** Wrong usage or input, which exits 2. */
export const usageError = inputError;

export function requireHttpAddress(name: string, url: string, example: string): void {
  if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) return;
  throw usageError(`${name} is not an HTTP address.`, `Write it as ${example}.`);
}

/** Prints whatever a command threw, and gives the exit code that it stands for. */
export function reportError(error: unknown, json: boolean): ExitCode {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.passed;
    // Commander has said it on standard error already.
    if (json) printJson({ error: { code: "invalid_usage", message: error.message } });
    return EXIT.usage;
  }
  const { status, details } = explain(error);
  if (json) printJson((error instanceof ApiError && error.body) || { error: details });
  note(describeError(details));
  const callersFault = status >= 400 && status < 500 && status !== 424 && status !== 429;
  return callersFault ? EXIT.usage : EXIT.couldNotJudge;
}

function explain(error: unknown): { status: number; details: ErrorDetails } {
  if (error instanceof AssayError) return error;
  if (error instanceof ApiError) {
    const { status, code, message, hint, problems } = error;
    return { status, details: { code, message, hint, problems } };
  }
  const full = fullStorageIn(error);
  if (full) return full;
  const message = error instanceof Error ? error.message : String(error);
  // An error with a path is Node's, about a file that the user named.
  if (error instanceof Error && "path" in error) return usageError(message);
  return { status: 500, details: { code: "unexpected_error", message } };
}

function describeError({ message, hint, problems = [] }: ErrorDetails): string {
  // The API's message ends in its first problem, which need not be said twice.
  const lines = describeProblems(problems);
  const repeatAt = lines[0] ? message.indexOf(`. ${lines[0].trim()}`) : -1;
  return [
    `${paint("red", "error:")} ${repeatAt < 0 ? message : message.slice(0, repeatAt + 1)}`,
    ...lines,
    ...(hint ? [`${paint("dim", "hint:")} ${hint}`] : []),
  ].join("\n");
}

/** One indented line a problem, up to a screenful. */
export function describeProblems(problems: readonly Problem[]): string[] {
  const lines = problems
    .slice(0, PROBLEMS_SHOWN)
    .map(({ path, message }) => `  ${path ? `${path}: ` : ""}${message}`);
  const more = problems.length - lines.length;
  return more > 0 ? [...lines, `  and ${more} more`] : lines;
}

/** The reply, or undefined if what was asked for does not exist. */
export function unlessMissing<Reply>(asking: Promise<Reply>): Promise<Reply | undefined> {
  return asking.catch((error: unknown) => {
    if (error instanceof NotFoundError) return undefined;
    throw error;
  });
}
