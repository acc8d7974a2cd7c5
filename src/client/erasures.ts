import type { Erasure, Retention, RetentionPreview } from "../api/erasures.ts";
import { defined, sleep } from "../core/values.ts";
import { type HttpClient, route } from "./http.ts";
import { Resource } from "./resource.ts";

const PATH = "/v1/retention";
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

export class RetentionSettings extends Resource {
  get(): Promise<Retention> {
    return this.http.request("GET", PATH);
  }

  /** Changes the settings that are given, and leaves the others. Null turns an age off. */
  async set(changes: Partial<Retention>): Promise<Retention> {
    return this.http.request("PUT", PATH, { body: { ...(await this.get()), ...defined(changes) } });
  }

  /** Counts what would go, by these ages or else by those that are set. */
  preview(
    ages: Partial<Pick<Retention, "eraseAfterDays" | "removeAfterDays">> = {},
  ): Promise<RetentionPreview> {
    return this.http.request("POST", `${PATH}/preview`, { body: ages });
  }

  /** Applies retention now, and waits for its end. */
  async run(): Promise<Erasure> {
    return finishedErasure(this.http, await this.http.request("POST", `${PATH}/run`));
  }
}
