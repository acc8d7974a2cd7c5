import { DurableObject } from "cloudflare:workers";
import { readSecret } from "../../models/endpoint.ts";
import { fetchFor } from "../../models/transport.ts";
import type { Env } from "../bindings.ts";

const TIMEOUT_HEADER = "Assay-Relay-Patience";
const UNREACHED_HEADER = "Assay-Relay-Unreached";
/** The coordinator's own time-out comes first, so that it is reported as one. */
const GRACE_MS = 50;
/** Eastern North America, which every large provider serves. */
const DEFAULT_LOCATION = "enam";

/** Makes model calls for a coordinator, since each object has only six connections. */
export class Relay extends DurableObject<Env> {
  override async fetch(request: Request): Promise<Response> {
    const headers = new Headers(request.headers);
    // A caller's abort does not reach into an object, so the call is given its own time-out.
    const deadline = new AbortController();
    // Its timer is cleared, since one left running would keep the object awake, and billed.
    const timer = setTimeout(
      () => deadline.abort(),
      Number(headers.get(TIMEOUT_HEADER)) + GRACE_MS,
    );
    const finish = (): void => clearTimeout(timer);
    headers.delete(TIMEOUT_HEADER);
    try {
      const send = fetchFor(request.url, this.env);
      const reply = await send(request, { headers, signal: deadline.signal, redirect: "manual" });
      const { readable, writable } = new IdentityTransformStream();
      Promise.resolve(reply.body?.pipeTo(writable)).then(finish, finish);
      return new Response(reply.body && readable, reply);
    } catch {
      finish();
      return new Response(null, { status: 502, headers: { [UNREACHED_HEADER]: "true" } });
    }
  }
}

/**
 * Providers refuse calls from some regions, and an object stays where it was first made. So the
 * location is part of a relay's name, and changing the setting makes new relays.
 */
export function relayNamed(env: Env, name: string): Fetcher {
  const hint = readSecret(env, "ASSAY_LOCATION_HINT") ?? DEFAULT_LOCATION;
  return env.RELAY.getByName(`${name}/${hint}`, {
    locationHint: hint as DurableObjectLocationHint,
  });
}

export function relayedFetch(relay: Fetcher, timeoutMs: number): typeof fetch {
  return async (url, init) => {
    const headers = new Headers(init?.headers);
    headers.set(TIMEOUT_HEADER, String(timeoutMs));
    const response = await relay.fetch(url, { ...init, headers });
    if (response.headers.has(UNREACHED_HEADER)) throw new Error("The connection failed.");
    return response;
  };
}
