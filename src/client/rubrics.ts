import type { Proposal, ProposalRequest } from "../api/proposals.ts";
import type {
  DiffQuery,
  PublishRequest,
  RubricSummary,
  RubricVersion,
  SavedDraft,
  VersionSummary,
} from "../api/rubrics.ts";
import type { Diff } from "../rubric/diff.ts";
import type { RubricDefinition } from "./define-rubric.ts";
import { Resource, route } from "./http.ts";

/** A `ref` is an id, key or name, with any `@1.2.0` or `@draft`. */
export class Rubrics extends Resource {
  list(): AsyncGenerator<RubricSummary, void> {
    return this.http.paginate("/v1/rubrics");
  }

  get(ref: string): Promise<RubricVersion> {
    return this.http.request("GET", route`/v1/rubrics/${ref}`);
  }

  versions(ref: string): AsyncGenerator<VersionSummary, void> {
    return this.http.paginate(route`/v1/rubrics/${ref}/versions`);
  }

  /** Saves the rubric as the open draft of its key. */
  create(rubric: RubricDefinition): Promise<SavedDraft> {
    return this.http.request("POST", "/v1/rubrics", { body: rubric });
  }

  /** Groups notes on bad outputs into failure modes, and gives a rubric for them. Stores nothing. */
  propose(body: ProposalRequest): Promise<Proposal> {
    return this.http.request("POST", "/v1/rubrics/propose", { body });
  }

  publish(ref: string, body: PublishRequest = {}): Promise<VersionSummary> {
    return this.http.request("POST", route`/v1/rubrics/${ref}/publish`, { body });
  }

  retire(ref: string): Promise<VersionSummary> {
    return this.http.request("POST", route`/v1/rubrics/${ref}/retire`);
  }

  /** By default, what the draft or else the latest version changed. */
  diff(ref: string, query: DiffQuery = {}): Promise<Diff> {
    return this.http.request("GET", route`/v1/rubrics/${ref}/diff`, { query });
  }
}
