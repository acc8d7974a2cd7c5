import OpenAI from "openai";
import { LIMITS } from "../core/limits.ts";

type Fetch = typeof globalThis.fetch;

export interface Outgoing {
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

export type Delivery = HttpAnswer | { status: null; problem: string };

type Carried = RequestInit & { carrier: Fetch };

/**
 * One client serves every model, as building one is dear: each request brings its own URL, key
 * and fetch. The SDK's retries are off because they would also repeat an exhausted quota.
 */
let client: OpenAI | undefined;

function sdk(): OpenAI {
  client ??= new OpenAI({
    apiKey: "set by each request",
    organization: null,
    project: null,
    maxRetries: 0,
    logLevel: "off",
    fetch: (url, init) => {
      const { carrier, ...rest } = init as Carried;
      return carrier(url, rest);
    },
  });
  return client;
}

async function readCapped({ body }: Response): Promise<string | null> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.byteLength;
    if (bytes > LIMITS.modelReplyBytes) return null;
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** One HTTP attempt. The time-out covers the whole body, and redirects are not followed. */
export async function post(fetch: Fetch, outgoing: Outgoing): Promise<Delivery> {
  const { url, key, body, timeoutMs } = outgoing;
  let delivery: Delivery = { status: null, problem: "the connection failed" };
  // The body is read here because the SDK would read an endless one, and keeps only part of an error.
  const carrier: Fetch = async (input, init) => {
    const response = await fetch(input, { ...init, redirect: "manual" });
    const { status, headers } = response;
    delivery = { status, headers, text: await readCapped(response) };
    return new Response(null, { status: 204 });
  };
  const started = Date.now();
  try {
    await sdk()
      .post(url, {
        body,
        timeout: timeoutMs,
        headers: { ...outgoing.headers, Authorization: key === undefined ? null : `Bearer ${key}` },
        fetchOptions: { carrier } as object,
      })
      .asResponse();
  } catch (error) {
    if (error instanceof OpenAI.APIConnectionTimeoutError || Date.now() - started >= timeoutMs) {
      return { status: null, problem: `no answer within ${timeoutMs} ms` };
    }
  }
  return delivery;
}
