import type { Erasure } from "../api/erasures.ts";
import type { ApiKey, KeyRequest, NewApiKey } from "../api/keys.ts";
import type { StoredSubject, SubjectContent } from "../api/subjects.ts";
import { finishedErasure } from "./erasures.ts";
import { route } from "./http.ts";
import { Resource } from "./resource.ts";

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
