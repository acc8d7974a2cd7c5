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

const USUAL_HEADERS = {
  Accept: "application/json",
  "Content-Type": "application/json",
  "User-Agent": "Assay",
};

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
  const deadline = new AbortController();
  // Not AbortSignal.timeout, whose timer would outlive the call.
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  try {
    const headers = new Headers(USUAL_HEADERS);
    for (const [name, value] of Object.entries(outgoing.headers ?? {})) headers.set(name, value);
    if (key !== undefined) headers.set("Authorization", `Bearer ${key}`);
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
      signal: deadline.signal,
    });
    return { status: response.status, headers: response.headers, text: await readCapped(response) };
  } catch {
    const late = deadline.signal.aborted;
    return {
      status: null,
      problem: late ? `no answer within ${timeoutMs} ms` : "the connection failed",
    };
  } finally {
    clearTimeout(timer);
  }
}
