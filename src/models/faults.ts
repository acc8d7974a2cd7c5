import { LIMITS } from "../core/limits.ts";
import { isRecord } from "../core/values.ts";
import { secretNameOf } from "./endpoint.ts";
import type { Candidate } from "./routing.ts";
import type { HttpAnswer } from "./transport.ts";

/** Why an attempt gave no reply. Providers echo keys and subjects, so the words are our own. */
export interface Fault {
  code: "model_unavailable" | "model_rejected" | "judge_refused" | "subject_too_large";
  cause: string;
  retryAfterMs?: number;
  /** For an outage that is not a server being down. */
  advice?: string;
}

/** A provider's error, for matching only. */
export interface Complaint {
  status: number;
  param: string;
  /** The error's code and type. */
  codes: string;
  message: string;
}

const LONGEST_COMPLAINT = 2000;
const NO_QUOTA = /insufficient_quota|credit_balance|(usage|spend)_limit_exceeded/;
const FILTERED = /content_filter|content_policy/;
const TOO_LONG =
  /context[ _](length|size|window)|(prompt|input) is too long|input token count.{0,40}exceeds|string_above_max_length|maximum (model|prompt) length|reduce the length of the messages/;

const RATE_LIMITED =
  "That is its rate limit: try again later, or give it a profile with requestsPerMinute";

export const outage = (cause: string): Fault => ({ code: "model_unavailable", cause });

const rejected = (cause: string): Fault => ({ code: "model_rejected", cause });

export const REFUSAL: Fault = {
  code: "judge_refused",
  cause: "it refused, or the provider's content filter stopped it. Try another model",
};

/** Finds the error in any of the providers' shapes, also inside a 200. */
export function complaintIn(status: number, body: unknown): Complaint | undefined {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const fields = isRecord(outer) ? outer : {};
  const stated = fields.error || (Array.isArray(fields.errors) && fields.errors[0]);
  if (!stated && status >= 200 && status < 300) return undefined;
  const error: unknown = stated || outer;
  const { param, code, type, message = error } = isRecord(error) ? error : { message: error };
  const fold = (value: unknown): string =>
    (JSON.stringify(value) ?? "").slice(0, LONGEST_COMPLAINT).toLowerCase();
  return { status, param: fold(param), codes: fold([code, type]), message: fold(message) };
}

function retryAfterMs(headers: Headers): number | undefined {
  const stated = headers.get("retry-after") ?? "";
  return [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - Date.now(),
  ].find((wait) => wait >= 0);
}

export function faultOf(complaint: Complaint, answer: HttpAnswer, candidate: Candidate): Fault {
  const { status, codes, message } = complaint;
  const mayBeRefusal = status < 300 || status === 400 || status === 422;
  if (status === 402 || NO_QUOTA.test(codes)) {
    return rejected("the account's quota is used up. Add credit with the provider");
  }
  if (mayBeRefusal && FILTERED.test(codes)) return REFUSAL;
  if (status === 413 || TOO_LONG.test(codes) || (mayBeRefusal && TOO_LONG.test(message))) {
    return {
      code: "subject_too_large",
      cause: "the prompt is longer than its context. Shorten the subject, or use a larger model",
    };
  }
  if (status < 300 || status >= 500 || [408, 409, 429].includes(status)) {
    const cause = status < 300 ? "an error inside a successful answer" : `HTTP ${status}`;
    const advice = status === 429 ? RATE_LIMITED : undefined;
    return { ...outage(cause), advice, retryAfterMs: retryAfterMs(answer.headers) };
  }
  return rejected(`HTTP ${status}. ${adviceFor(status, candidate)}`);
}

export const OVERSIZED = outage(`a reply of more than ${LIMITS.modelReplyBytes} bytes`);

function adviceFor(status: number, candidate: Candidate): string {
  const url = candidate.onDefaultServer ? "OPENAI_BASE_URL" : "the profile's baseUrl";
  const secret = secretNameOf(candidate);
  if (status < 400) return `Redirects are not followed: set ${url} to the final address`;
  if (status === 401 || status === 403) {
    return secret
      ? `Check that ${secret} holds a key that may use this model`
      : "The server wants a key: give the profile a secretName";
  }
  if (status === 404 || status === 405) {
    return `Check the model's name, and ${url}, which usually ends in /v1`;
  }
  return "The provider's own words are in the evaluation's calls";
}
