// The files of results that providers' batch services write, a request to a line.
import { isRecord } from "../core/values.ts";
import { endingOf, whyUnfinished } from "../subject/conversation/ending.ts";
import { plainly } from "../subject/conversation/turn.ts";
import { replyIn } from "../subject/view.ts";

type BatchReply = { output: unknown } | { failure: string };

const LONGEST_FAILURE = 500;
const NO_ERROR = /^(|0|false|no|none|null|nan|n\/a|ok|-)$/i;

/** Why a request has no reply, from the row's own `error`. Undefined if that reports none. */
export function failureIn(error: unknown, what = "The request failed"): string | undefined {
  if (typeof error !== "object" && NO_ERROR.test(String(error ?? "").trim())) return undefined;
  if (error === null) return undefined;
  let cause: unknown = error;
  const within = (value: unknown): unknown =>
    isRecord(value) ? (value.error ?? value.message ?? value.errorMessage) : undefined;
  while (within(cause)) cause = within(cause);
  return `${what}${typeof cause === "string" ? `: ${cause}` : "."}`.slice(0, LONGEST_FAILURE);
}

/** What a line's `response` (OpenAI) or `result` (Anthropic) holds. Undefined if it is no such record. */
export function outcomeIn(value: unknown): BatchReply | undefined {
  if (!isRecord(value)) return undefined;
  const { status_code: status, body, type, message } = value;
  if (typeof status === "number" && "body" in value) {
    const hasSucceeded = status >= 200 && status < 300;
    const what = hasSucceeded ? undefined : `The request failed with status ${status}`;
    const failure =
      failureIn(isRecord(body) ? body.error : undefined, what) ?? (what && `${what}.`);
    return failure ? { failure } : outcomeOf(body);
  }
  if (type === "succeeded" && isRecord(message)) return outcomeOf(message);
  const hasFailed = ["errored", "canceled", "expired"].includes(String(type));
  if (!hasFailed || Object.keys(value).some((field) => field !== "type" && field !== "error")) {
    return undefined;
  }
  return { failure: failureIn(value.error) ?? `The request ended as ${type}.` };
}

/** Why a provider's body, saved as it came, is no whole reply. Undefined if it is, or is no such body. */
export function failedReply(body: unknown): { failure: string } | undefined {
  if (!isRecord(body)) return undefined;
  const message = isRecord(body.error) ? body.error.message : body.error;
  if (Object.keys(body).length === 0) return { failure: "The reply is empty." };
  const isError =
    typeof message === "string" &&
    Object.keys(body).every((field) => ["error", "type", "request_id"].includes(field));
  const failure = isError ? failureIn(body.error) : replyIn(body) && cutShort(body);
  return failure ? { failure } : undefined;
}

function cutShort(reply: unknown): string | undefined {
  const why = whyUnfinished(endingOf(reply));
  return why && `The reply ${why}.`;
}

function outcomeOf(reply: unknown): BatchReply {
  const failure = cutShort(reply);
  return failure ? { failure } : { output: bare(reply) };
}

/** A reply as its turns, or as its text where it has nothing more. */
function bare(reply: unknown): unknown {
  const { turns, rest } = replyIn(reply) ?? {};
  if (!turns || Object.keys(rest ?? {}).length > 0) return reply;
  return plainly(turns, "assistant");
}
