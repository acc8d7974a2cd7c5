import type {
  Evaluation,
  EvaluationRequest,
  HistoryFilter as HistoryFields,
  ModelCall,
} from "../api/evaluations.ts";
import type { Subject } from "../subject/content.ts";
import type { RubricDefinition } from "./define-rubric.ts";
import { type CallOptions, type Page, poll, type Query, Resource, route } from "./http.ts";

export interface EvaluationInput extends Omit<EvaluationRequest, "rubric" | "subject"> {
  rubric: string | RubricDefinition;
  subject?: Subject;
}

export interface HistoryFilter extends Omit<HistoryFields, "passed"> {
  /** An evaluation whose `passed` is null matches neither value. */
  passed?: boolean;
}

/** A filter as a URL's query, in which each field of `metadata` is a `metadata.KEY`. */
export function filterQuery({ metadata = {}, ...filter }: HistoryFilter): Query {
  const tags = Object.entries(metadata).map(([key, value]) => [`metadata.${key}`, value]);
  return { ...filter, ...Object.fromEntries(tags) };
}

export class Evaluations extends Resource {
  /** Waits for the verdict. Throws a `JudgeError` when it could not judge. */
  create(body: EvaluationInput, options?: CallOptions): Promise<Evaluation> {
    return this.http.request("POST", "/v1/evaluations", { ...options, body });
  }

  /**
   * Returns once the work is safely accepted, usually as Pending.
   *
   * @example
   * const { id } = await assay.evaluations.start({ rubric, subject });
   * const { status, score } = await assay.evaluations.wait(id);
   */
  start(body: EvaluationInput, options?: CallOptions): Promise<Evaluation> {
    const headers = { Prefer: "respond-async" };
    return this.http.request("POST", "/v1/evaluations", { ...options, body, headers });
  }

  get(id: string): Promise<Evaluation> {
    return this.http.request("GET", route`/v1/evaluations/${id}`);
  }

  /** The evaluation once it is no longer Pending, which includes Failed. */
  wait(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<Evaluation> {
    return poll(
      () => this.get(id),
      ({ status }) => status !== "Pending",
      signal,
    );
  }

  /**
   * The stored evaluations that match, newest first.
   *
   * @example
   * for await (const { id } of assay.evaluations.list({ metadata: { release: "2.4" } })) show(id);
   */
  list(filter: HistoryFilter = {}): AsyncGenerator<Evaluation, void> {
    return this.http.paginate("/v1/evaluations", filterQuery(filter));
  }

  /** The raw exchanges with the model. */
  calls(id: string): Promise<Page<ModelCall>> {
    return this.http.request("GET", route`/v1/evaluations/${id}/calls`);
  }
}
