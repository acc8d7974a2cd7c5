import { retryAfterMs } from "../core/retry.ts";
import { readAtMost } from "../core/streams.ts";
import { readCapped } from "./bytes.ts";
import { unpacked } from "./json.ts";

const TIMEOUT_MS = 15_000;

/** A call that got no 2xx. Its message holds no path, query or body, any of which may be secret. */
export class OutboundError extends Error {
  /** Null when nothing answered. */
  readonly status: number | null;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, status: number | null, retryAfterMs?: number) {
    super(message);
    this.name = "OutboundError";
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }

  /** Whether the same call might succeed later, with nothing changed on our side. */
  get mayPass(): boolean {
    return this.status === null || this.status >= 500 || [408, 429].includes(this.status);
  }
}

export function urlUnder(base: string, path: string): string {
  return `${base.replace(/\/+$/, "")}${path}`;
}

/** A receiver whose host is not to be named, and whose refusals say more than their status. */
export interface Receiver {
  name: string;
  /** Words of our own for a refusal's body, which may repeat the address and is never passed on. */
  explain(body: string): string | undefined;
}

const REFUSAL_BYTES = 1000;

async function reasonOf(response: Response, receiver?: Receiver): Promise<string | undefined> {
  if (!receiver || response.status < 400) {
    await response.body?.cancel();
    return response.status < 400 ? "Redirects are not followed: set the final address." : undefined;
  }
  const body = await readAtMost(response.body, REFUSAL_BYTES).catch(() => null);
  return body ? receiver.explain(new TextDecoder().decode(body)) : undefined;
}

/** Calls an address that an admin set or allowed. Redirects would lead elsewhere, and fail. */
async function callOut(
  url: string,
  init: RequestInit = {},
  receiver?: Receiver,
): Promise<Response> {
  const host = receiver?.name ?? new URL(url).host;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { ...init, signal, redirect: "manual" }).catch(() => {
    const cause = signal.aborted ? `gave no answer in ${TIMEOUT_MS / 1000} s` : "was not reached";
    throw new OutboundError(`${host} ${cause}.`, null);
  });
  if (response.ok) return response;
  const reason = await reasonOf(response, receiver);
  throw new OutboundError(
    `${host} answered ${response.status}.${reason ? ` ${reason}` : ""}`,
    response.status,
    retryAfterMs(response.headers),
  );
}

/** A reply that is not JSON comes back as its text. */
export async function fetchJson(url: string, init?: RequestInit): Promise<unknown> {
  const response = await callOut(url, init);
  return unpacked(new TextDecoder().decode(await readCapped(response.body, "The fetched content")));
}

export async function postJson(
  url: string,
  body: string,
  headers: Record<string, string>,
  receiver?: Receiver,
): Promise<void> {
  const init = {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...headers },
  };
  await (await callOut(url, init, receiver)).body?.cancel();
}
