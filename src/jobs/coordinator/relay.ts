import { DurableObject } from "cloudflare:workers";
import { SYSTEM } from "../../core/caller.ts";
import { readSecret } from "../../models/endpoint.ts";
import { fetchFor } from "../../models/transport.ts";
import { firstPayloads } from "../../store/many-payloads.ts";
import { type Env, openContext } from "../bindings.ts";

const TIMEOUT_HEADER = "Assay-Relay-Patience";
const UNREACHED_HEADER = "Assay-Relay-Unreached";
/** The coordinator's own time-out comes first, so that it is reported as one. */
const GRACE_MS = 50;
/** Eastern North America, which every large provider serves. */
const DEFAULT_LOCATION = "enam";

/**
 * Lends its allowance: it makes model calls for a coordinator, since each object has only six
 * connections, and reads R2 for an export, since each request has only 10,000 reads.
 */
export class Relay extends DurableObject<Env> {
  /** As UTF-8 JSON, since objects could double in size and pass the limit of a call. */
  async readPayloads(digests: string[]): Promise<Uint8Array> {
    const contents = await firstPayloads(openContext(this.env, this.ctx, SYSTEM), digests);
    return new TextEncoder().encode(JSON.stringify(contents));
  }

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
