import { LIMITS } from "./limits.ts";

export interface Problem {
  /** Where in the input, such as `criteria[2].weight`. Empty for the input as a whole. */
  path: string;
  message: string;
}

type ErrorStatus = 400 | 401 | 403 | 404 | 409 | 413 | 415 | 424 | 429 | 500 | 503;

export interface ErrorDetails {
  code: string;
  message: string;
  hint?: string;
  problems?: Problem[];
  retryAfterSeconds?: number;
}

/** A refusal that the caller can act on. Its words are shown to users, so they hold no secret. */
export class AssayError extends Error {
  readonly status: ErrorStatus;
  readonly details: ErrorDetails;

  constructor(status: ErrorStatus, details: ErrorDetails) {
    super(details.message);
    this.name = "AssayError";
    this.status = status;
    this.details = details;
  }
}

/** "Could not judge". It is stored as a Failed evaluation and never becomes a score. */
export class JudgeFailure extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.name = "JudgeFailure";
    this.code = code;
  }
}

/** A file or an argument that its user must mend. */
export function inputError(message: string, hint?: string, problems?: Problem[]): AssayError {
  return new AssayError(400, { code: "invalid_input", message, hint, problems });
}

export function notFound(kind: string, name: string, hint?: string): AssayError {
  return new AssayError(404, {
    code: `${kind.replaceAll(" ", "_")}_not_found`,
    message: `There is no ${kind} "${name}".`,
    hint,
  });
}

/** A problem may quote a field's name, which can be as long as the request. */
const LONGEST_PROBLEM = 1000;

export function invalid(code: string, what: string, all: Problem[]): AssayError {
  const problems = all.slice(0, LIMITS.problemsShown).map(({ path, message }) => ({
    path: path.slice(0, LONGEST_PROBLEM),
    message: message.slice(0, LONGEST_PROBLEM),
  }));
  const [first] = problems;
  const cause = first ? `${first.path ? `${first.path}: ` : ""}${first.message}` : "";
  const more = all.length > 1 ? ` (and ${all.length - 1} more)` : "";
  return new AssayError(400, { code, message: `${what} is not valid. ${cause}${more}`, problems });
}
