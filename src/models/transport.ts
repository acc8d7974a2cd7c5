import OpenAI, { APIError } from "openai";
import type { ChatCompletionCreateParamsNonStreaming } from "openai/resources";
import { LIMITS } from "../core/limits.ts";
import { readAtMost } from "../core/streams.ts";
import type { Secrets } from "./endpoint.ts";
import { WORKERS_AI_URL, workersAiFetch } from "./workers-ai.ts";

type Fetch = typeof globalThis.fetch;

export const CHAT_ROUTE = "/chat/completions";

interface Outgoing {
  url: string;
  key: string | undefined;
  headers?: Record<string, string>;
  body: Record<string, unknown>;
  timeoutMs: number;
}

export interface HttpAnswer {
  status: number;
  headers: Headers;
  /** Null when the body ran past the limit. */
  text: string | null;
}

export type HttpResult = HttpAnswer | { status: null; problem: string; timedOut: boolean };

/** The SDK's own errors keep only `error` of a body, and providers put the cause beside it too. */
class Client extends OpenAI {
  protected override makeStatusError(
    status: number,
    json: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, { whole: text ?? JSON.stringify(json) }, undefined, headers);
  }
}

/** Reaches a model's URL: through the binding for Workers AI, and otherwise over the network. */
export function fetchFor(url: string, secrets: Secrets): Fetch {
  return (url.startsWith(WORKERS_AI_URL) && workersAiFetch(secrets)) || fetch;
}

/** Null when the reply is over the limit. */
async function replyText({ body }: Response): Promise<string | null> {
  const bytes = await readAtMost(body, LIMITS.modelReplyBytes);
  return bytes && new TextDecoder().decode(bytes);
}

function clientFor(fetch: Fetch, { url, key, headers, timeoutMs }: Outgoing): Client {
  const { origin, pathname, searchParams } = new URL(url);
  return new Client({
    baseURL: origin + pathname.replace(new RegExp(`${CHAT_ROUTE}$`), ""),
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: key ?? "none",
    defaultHeaders: { ...headers, ...(key === undefined && { Authorization: null }) },
    // If left unset, these are read from the environment and sent to every provider.
    adminAPIKey: null,
    organization: null,
    project: null,
    // The SDK's retries know nothing of a model's limits, and would repeat an exhausted quota.
    maxRetries: 0,
    timeout: timeoutMs,
    logLevel: "off",
    fetchOptions: { redirect: "manual" },
    // The SDK reads an error's body to its end, so an endless body is capped first.
    async fetch(input, init) {
      const response = await fetch(input, init);
      return response.ok ? response : new Response((await replyText(response)) || null, response);
    },
  });
}

/** One HTTP attempt. The time-out covers the whole body, and redirects are not followed. */
export async function post(fetch: Fetch, outgoing: Outgoing): Promise<HttpResult> {
  const { url, body, timeoutMs } = outgoing;
  const timeout = new AbortController();
  const { signal } = timeout;
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  try {
    const client = clientFor(fetch, outgoing);
    const chat = body as unknown as ChatCompletionCreateParamsNonStreaming;
    const request = new URL(url).pathname.endsWith(CHAT_ROUTE)
      ? client.chat.completions.create(chat, { signal })
      : client.post(url, { body, signal });
    // Raw, since the body is kept for audit as it came, whatever its shape.
    const response = await request.asResponse();
    return { status: response.status, headers: response.headers, text: await replyText(response) };
  } catch (error) {
    if (error instanceof APIError && error.status !== undefined) {
      return { status: error.status, headers: error.headers, text: error.error.whole };
    }
    const timedOut = signal.aborted || error instanceof OpenAI.APIConnectionTimeoutError;
    const problem = timedOut ? `no answer within ${timeoutMs} ms` : "the connection failed";
    return { status: null, problem, timedOut };
  } finally {
    clearTimeout(timer);
  }
}
