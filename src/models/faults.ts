import { LIMITS } from "../core/limits.ts";
import { retryAfterMs } from "../core/retry.ts";
import { isRecord } from "../core/values.ts";
import { secretNameOf } from "./endpoint.ts";
import type { Candidate } from "./routing.ts";
import type { HttpAnswer } from "./transport.ts";
import { WORKERS_AI_URL } from "./workers-ai.ts";

/** A problem that may affect every call to a model, and may pass. */
export type Trouble = "Down" | "RateLimited" | "KeyRefused";

/** Why an attempt gave no reply, in Assay's words, since providers echo keys and subjects. */
export interface Fault {
  code: string;
  cause: string;
  /** The next step, where `cause` holds none. */
  advice?: string;
  /** Absent when the fault lies in this request, or will not pass by itself. */
  trouble?: Trouble;
  retryAfterMs?: number;
  /** Whether to fail over: another model may do better, and hides nothing that must be mended. */
  tryNext?: boolean;
  /** The rate limit counts tokens, so a small call that passes says nothing of a large one. */
  countsTokens?: boolean;
  /** HTTP 404: either the model's name is wrong, or a proxy has lost the server behind it. */
  notFound?: boolean;
}

/** A provider's error in lower case, for matching only. It is never shown. */
export interface Complaint {
  status: number;
  param: string;
  /** The error's code and type. */
  codes: string;
  message: string;
  /** Google states the wait here, and sends no Retry-After. */
  retryDelayMs?: number;
}

const LONGEST_COMPLAINT = 2000;
const NO_QUOTA = /insufficient_quota|credit_balance|(usage|spend)_limit_exceeded/;
const NO_CREDIT = /credit balance is too low|reached your specified api usage limits/;
const BAD_KEY = /api key (not valid|expired)|(incorrect|invalid) api key/;
const BAD_REGION =
  /unsupported_country|(country|region|territory|location).{0,30}not supported|not available in your (country|region)|request not allowed/;
const FILTERED = /content_filter|content_policy/;
const MODERATED = /requires moderation|was flagged/;
const TOO_LONG =
  /context[ _](length|size|window)|(prompt|input) is too long|input token count.{0,40}exceeds|string_above_max_length|maximum (model|prompt) length|reduce the length of the messages/;
/** A single request that is over the limit of tokens a minute, which no wait would mend. */
const OVER_ANY_MINUTE = /request too large/;

export const outage = (cause: string): Fault => ({
  code: "model_unavailable",
  cause,
  advice: "Check that its server is up, or try again later",
  trouble: "Down",
  tryNext: true,
});

export const keyFault = (cause: string): Fault => ({
  code: "model_rejected",
  cause,
  trouble: "KeyRefused",
});

export const REFUSAL: Fault = {
  code: "judge_refused",
  cause: "it refused, or the provider's content filter stopped it. Try another model",
};

export const OVERSIZED = outage(`a reply of more than ${LIMITS.modelReplyBytes} bytes`);

/** Finds the error in any of the providers' shapes, also inside a 200. */
export function complaintIn(status: number, body: unknown): Complaint | undefined {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const fields = isRecord(outer) ? outer : {};
  const stated = fields.error || (Array.isArray(fields.errors) && fields.errors[0]);
  if (!stated && status >= 200 && status < 300) return undefined;
  const error: unknown = stated || outer;
  const told = isRecord(error) ? error : { message: error };
  const { param, code, type, details, message = error } = told;
  const fold = (value: unknown): string =>
    (JSON.stringify(value) ?? "").slice(0, LONGEST_COMPLAINT).toLowerCase();
  const delay = [details].flat().find((detail) => isRecord(detail) && detail.retryDelay);
  return {
    // OpenRouter passes on a provider's status inside a 200.
    status: status < 300 && code === 429 ? code : status,
    param: fold(param),
    codes: fold([code, type]),
    message: fold(message),
    retryDelayMs: isRecord(delay) ? Number.parseFloat(String(delay.retryDelay)) * 1000 : undefined,
  };
}

function statedWaitMs({ headers }: HttpAnswer, { retryDelayMs }: Complaint): number | undefined {
  return [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    retryAfterMs(headers) ?? Number.NaN,
    retryDelayMs ?? Number.NaN,
  ].find((wait) => wait >= 0);
}

export function faultOf(complaint: Complaint, answer: HttpAnswer, candidate: Candidate): Fault {
  const { status, message } = complaint;
  const fault = accountFault(complaint, candidate) ?? requestFault(complaint);
  if (fault) return fault;
  if (status === 401 || status === 403) return keyFault(`HTTP ${status}. ${keyAdvice(candidate)}`);
  if (status === 429) {
    return {
      ...outage("HTTP 429"),
      advice:
        "That is its rate limit: try again later, or give it a profile with requestsPerMinute",
      trouble: "RateLimited",
      countsTokens: /token/.test(message),
      retryAfterMs: statedWaitMs(answer, complaint),
    };
  }
  if (status < 300 || status >= 500 || status === 408 || status === 409) {
    const cause = status < 300 ? "an error inside a successful answer" : `HTTP ${status}`;
    return { ...outage(cause), retryAfterMs: statedWaitMs(answer, complaint) };
  }
  const cause = `HTTP ${status}. ${adviceFor(status, candidate)}`;
  return { code: "model_rejected", cause, notFound: status === 404 };
}

/** Faults of the account. Some providers report them with a 400, as if the request were wrong. */
function accountFault(
  { status, codes, message }: Complaint,
  candidate: Candidate,
): Fault | undefined {
  const says = (words: RegExp): boolean =>
    (status === 400 || status === 403) && words.test(codes + message);
  if (status === 402 || NO_QUOTA.test(codes) || says(NO_CREDIT)) {
    return keyFault("the account's quota is used up. Add credit with the provider");
  }
  if (says(BAD_REGION)) {
    return keyFault(
      `HTTP ${status}. The provider does not serve the region that the call came from. Deploy with a --location-hint that it serves`,
    );
  }
  return says(BAD_KEY) ? keyFault(`HTTP ${status}. ${keyAdvice(candidate)}`) : undefined;
}

function requestFault({ status, codes, message }: Complaint): Fault | undefined {
  const mayBeRefusal = status < 300 || status === 400 || status === 422;
  if (mayBeRefusal ? FILTERED.test(codes) : status === 403 && MODERATED.test(message)) {
    return REFUSAL;
  }
  const tooLarge = (limit: string): Fault => ({
    code: "subject_too_large",
    cause: `the prompt is longer than ${limit}. Shorten the subject, or use a larger model`,
  });
  if ((status === 429 || status === 413) && OVER_ANY_MINUTE.test(message)) {
    return tooLarge("the provider allows this account");
  }
  const tooLong =
    status === 413 || TOO_LONG.test(codes) || (mayBeRefusal && TOO_LONG.test(message));
  return tooLong ? tooLarge("its context") : undefined;
}

function keyAdvice(candidate: Candidate): string {
  if (candidate.profile.baseUrl === WORKERS_AI_URL) {
    return "Check in Cloudflare's dashboard that this account may use the model";
  }
  const secret = secretNameOf(candidate);
  return secret
    ? `Check that ${secret} holds a key that may use this model`
    : "The server wants a key: give the profile a secretName";
}

function adviceFor(status: number, candidate: Candidate): string {
  const url = candidate.onDefaultServer ? "OPENAI_BASE_URL" : "the profile's baseUrl";
  if (status < 400) return `Redirects are not followed: set ${url} to the final address`;
  if (status !== 404 && status !== 405) {
    return "The provider's own words are in the evaluation's calls";
  }
  return candidate.profile.baseUrl === WORKERS_AI_URL
    ? "Set ASSAY_MODEL to a model in Workers AI's catalogue"
    : `Check the model's name, and ${url}, which usually ends in /v1`;
}

/** A fault with its next step, as one run of sentences without the last full stop. */
export function inWords({ cause, advice }: Fault): string {
  return advice ? `${cause}. ${advice}` : cause;
}
