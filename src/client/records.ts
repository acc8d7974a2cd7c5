import type { Erasure, Retention, RetentionPreview } from "../api/erasures.ts";
import type { ApiKey, KeyRequest, NewApiKey } from "../api/keys.ts";
import type { StoredSubject, SubjectContent } from "../api/subjects.ts";
import { defined, sleep } from "../core/values.ts";
import { type HttpClient, Resource, route } from "./http.ts";

export class Subjects extends Resource {
  /** Stores a record to be judged by name, in place of any with that type and id. */
  put(type: string, id: string, record: unknown): Promise<StoredSubject> {
    return this.http.request("PUT", route`/v1/subjects/${type}/${id}`, { body: record });
  }

  /** The record as a judge is shown it. */
  get(type: string, id: string): Promise<SubjectContent> {
    return this.http.request("GET", route`/v1/subjects/${type}/${id}`);
  }

  /** Removes the subject's content, model calls, quotes, rationales and metadata. The scores stay. */
  async erase(type: string, id: string): Promise<Erasure> {
    const started = await this.http.request<Erasure>("DELETE", route`/v1/subjects/${type}/${id}`);
    return finishedErasure(this.http, started);
  }
}

export class Keys extends Resource {
  list(): AsyncGenerator<ApiKey, void> {
    return this.http.paginate("/v1/keys");
  }

  /** Makes a key. Only this reply holds the key itself. */
  create(body: KeyRequest): Promise<NewApiKey> {
    return this.http.request("POST", "/v1/keys", { body });
  }

  revoke(id: string): Promise<ApiKey> {
    return this.http.request("DELETE", route`/v1/keys/${id}`);
  }
}

const PATH = "/v1/retention";
const POLL_MS = 500;

/** A long erasure is answered while it is still running. This waits for its end. */
async function finishedErasure(http: HttpClient, started: Erasure): Promise<Erasure> {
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
