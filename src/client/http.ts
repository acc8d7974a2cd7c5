import type { Page } from "../api/common.ts";
import { jsonOr, sleep } from "../core/values.ts";
import { ConnectionError, errorFromReply } from "./errors.ts";

export interface ClientOptions {
  /** Where Assay is served. Over a service binding, any address will do. */
  url: string;
  apiKey: string;
  /** For a service binding: `(url, init) => env.ASSAY.fetch(url, init)`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Further attempts at a request that is safe to repeat. Default 2. */
  retries?: number;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
export type Query = Record<string, string | number | boolean | null | undefined>;

export interface RequestOptions {
  /** Sent as JSON. */
  body?: unknown;
  /** Null and undefined values are left out. */
  query?: Query;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** Makes a POST safe to repeat. Evaluations, batches and comparisons get one by themselves. */
  idempotencyKey?: string;
}

export type CallOptions = Pick<RequestOptions, "signal" | "idempotencyKey">;

export type { Page };

const KEYED_ROUTES = ["/v1/evaluations", "/v1/batches", "/v1/comparisons"];
const PASSING_FAULTS = [500, 502, 503, 504];
/** As deep as a batch's `items[0].subject.output`. */
const PROMISE_DEPTH = 4;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;

/**
 * A path whose values are escaped.
 *
 * @example
 * await assay.request("GET", route`/v1/rubrics/${ref}/stats`);
 */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Any route of the API, with retries and typed errors. */
export class HttpClient {
  readonly url: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    // Both usually come from the environment, where one may be unset whatever its type says.
    // A browser may give a path on its own origin, and no key to a proxy that adds one.
    if (!/^(https?:\/\/|\/|$)/i.test(String(options.url).trim())) {
      throw new TypeError("Give the client a url, such as http://127.0.0.1:8787.");
    }
    if (options.apiKey === undefined) throw new TypeError("Give the client an apiKey.");
    // A base URL is often written with its /v1, as model providers' are.
    this.url = options.url.replace(/(\/v1)?\/*$/, "");
    this.#options = options;
  }

  /** The JSON of a 2xx reply. Anything else throws an `ApiError`. */
  request<Reply = unknown>(method: Method, path: string, options?: RequestOptions): Promise<Reply> {
    return this.#exchange(method, path, options, async (response) => {
      const text = await response.text();
      const body = jsonOr(text, undefined);
      return text && body === undefined ? errorFromReply(response.status, body) : body;
    }) as Promise<Reply>;
  }

  /** A 2xx reply with its body unread, for what is not JSON or is too long to hold. */
  send(method: Method, path: string, options?: RequestOptions): Promise<Response> {
    return this.#exchange(method, path, options, async (reply) => reply) as Promise<Response>;
  }

  /** Every item of a list, fetched a page at a time as it is consumed. */
  async *paginate<Item>(path: string, query: Query = {}): AsyncGenerator<Item, void> {
    let cursor = query.cursor;
    do {
      const options = { query: { limit: 200, ...query, cursor } };
      const page = await this.request<Page<Item>>("GET", path, options);
      yield* page.items;
      cursor = page.nextCursor;
    } while (cursor);
  }

  async #exchange(
    method: Method,
    path: string,
    options: RequestOptions = {},
    read: (response: Response) => Promise<unknown>,
  ): Promise<unknown> {
    const { fetch: send = fetch, retries = 2 } = this.#options;
    const url = this.url + path + queryString(options.query);
    const init = this.#describe(method, path, options);
    const repeatable = method !== "POST" || init.headers.has("Idempotency-Key");
    // Not core/retry.ts, whose library would add 5 KB to every application's bundle.
    for (let attempt = 0; ; attempt += 1) {
      options.signal?.throwIfAborted();
      let response: Response | undefined;
      let outcome: unknown;
      try {
        response = await send(url, init);
        outcome = response.ok
          ? await read(response)
          : errorFromReply(response.status, jsonOr(await response.text(), undefined));
      } catch (cause) {
        options.signal?.throwIfAborted();
        response = undefined;
        outcome = this.#unreachable(cause);
      }
      if (!(outcome instanceof Error)) return outcome;
      const askedMs = Number(response?.headers.get("Retry-After")) * 1000 || 0;
      const mayPass = !response || PASSING_FAULTS.includes(response.status);
      // A 429 was turned away before anything happened, so any request may follow it.
      const again = attempt < retries && (response?.status === 429 || (repeatable && mayPass));
      if (!again || askedMs > LONGEST_PAUSE_MS) throw outcome;
      const backOffMs = FIRST_PAUSE_MS * 2 ** attempt * (1 + Math.random());
      await pause(Math.max(askedMs, Math.min(backOffMs, LONGEST_PAUSE_MS)), options.signal);
    }
  }

  #describe(
    method: Method,
    path: string,
    { body, signal, ...options }: RequestOptions,
  ): RequestInit & { headers: Headers } {
    const keyed = method === "POST" && KEYED_ROUTES.includes(path);
    const key = options.idempotencyKey ?? (keyed ? crypto.randomUUID() : undefined);
    const headers = new Headers({ Authorization: `Bearer ${this.#options.apiKey}` });
    if (key !== undefined) headers.set("Idempotency-Key", key);
    if (body !== undefined) headers.set("Content-Type", "application/json");
    for (const [name, value] of Object.entries(options.headers ?? {})) headers.set(name, value);
    if (holdsPromise(body, PROMISE_DEPTH)) {
      throw new TypeError("The request holds a promise, which would be judged as {}. Await it.");
    }
    return { method, headers, body: JSON.stringify(body), signal, redirect: "manual" };
  }

  #unreachable(cause: unknown): ConnectionError {
    const details = {
      code: "server_unreachable",
      message: `Cannot reach Assay at ${new URL(this.url).origin}.`,
      hint: "Check the URL, and that the server is running.",
    };
    return new ConnectionError(0, details, undefined, { cause });
  }
}

/** Ends early when the signal aborts. */
function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}

function holdsPromise(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if ("then" in value && typeof value.then === "function") return true;
  return depth > 0 && Object.values(value).some((item) => holdsPromise(item, depth - 1));
}

function queryString(query: Query = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== null) parameters.set(name, String(value));
  }
  const text = parameters.toString();
  return text && `?${text}`;
}

const FIRST_POLL_MS = 50;
export const SLOWEST_POLL_MS = 1000;

/** The routes of one noun. */
export class Resource {
  protected readonly http: HttpClient;

  constructor(http: HttpClient) {
    this.http = http;
  }
}

/** Calls `look` less and less often, until it gives a final state. */
export async function poll<State>(
  look: () => Promise<State>,
  isFinal: (state: State) => boolean,
  signal?: AbortSignal,
): Promise<State> {
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.5, SLOWEST_POLL_MS)) {
    signal?.throwIfAborted();
    const next = Date.now() + pause;
    const state = await look();
    if (isFinal(state)) return state;
    await sleep(Math.max(0, next - Date.now()));
  }
}
