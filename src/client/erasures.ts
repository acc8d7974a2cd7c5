import type { Erasure } from "../api/erasures.ts";
import { sleep } from "../core/values.ts";
import { type HttpClient, route } from "./http.ts";

const POLL_MS = 500;

/** A long erasure is answered while it is still running. This waits for its end. */
export async function finishedErasure(http: HttpClient, started: Erasure): Promise<Erasure> {
  let erasure = started;
  while (erasure.status !== "Done") {
    await sleep(POLL_MS);
    erasure = await http.request("GET", route`/v1/erasures/${erasure.id}`);
  }
  return erasure;
}
