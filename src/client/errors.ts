import type { Evaluation } from "../api/evaluations.ts";
import type { ErrorDetails, Problem } from "../core/errors.ts";

/** Every error that the client throws for a request. */
export class ApiError extends Error {
  override name = "ApiError";
  /** The HTTP status, or 0 when no reply came. */
  readonly status: number;
  readonly code: string;
  readonly hint: string | undefined;
  readonly problems: Problem[] | undefined;
  /** The reply, when it was Assay's error envelope. */
  readonly body: unknown;

  constructor(status: number, details: ErrorDetails, body?: unknown, options?: ErrorOptions) {
    super(details.message, options);
    this.status = status;
    this.code = details.code;
    this.hint = details.hint;
    this.problems = details.problems;
    this.body = body;
  }
}

/** No reply came, even after retries. */
export class ConnectionError extends ApiError {
  override name = "ConnectionError";
}

/** 400, 413 or 415: the request is at fault, and `problems` says where. */
export class InvalidRequestError extends ApiError {
  override name = "InvalidRequestError";
}

/** 401 or 403: the key is wrong, or lacks a scope. */
export class AuthError extends ApiError {
  override name = "AuthError";
}

export class NotFoundError extends ApiError {
  override name = "NotFoundError";
}

export class ConflictError extends ApiError {
  override name = "ConflictError";
}

export class RateLimitError extends ApiError {
  override name = "RateLimitError";
}

/** 424: the subject could not be judged. That is not a low score. */
export class JudgeError extends ApiError {
  override name = "JudgeError";
  /** The stored Failed evaluation. */
  readonly evaluation = (this.body as { evaluation?: Evaluation } | undefined)?.evaluation;
}

/** The judge's reply could not be read, even after a request to repair it. */
export class JudgeParseError extends JudgeError {
  override name = "JudgeParseError";
}

const BY_STATUS: Record<number, typeof ApiError> = {
  400: InvalidRequestError,
  401: AuthError,
  403: AuthError,
  404: NotFoundError,
  409: ConflictError,
  413: InvalidRequestError,
  415: InvalidRequestError,
  424: JudgeError,
  429: RateLimitError,
};

export function errorFromReply(status: number, body: unknown): ApiError {
  const details = (body as { error?: ErrorDetails } | undefined)?.error;
  if (typeof details?.message !== "string") {
    return new ApiError(status, {
      code: "unexpected_reply",
      message: `The server answered ${status} with something that is not a reply of Assay's.`,
      hint: "Check the URL, and any proxy in front of the service.",
    });
  }
  const Kind = details.code === "judge_parse_error" ? JudgeParseError : BY_STATUS[status];
  return new (Kind ?? ApiError)(status, details, body);
}
