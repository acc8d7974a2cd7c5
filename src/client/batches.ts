import type { Batch, BatchEstimate, BatchItem, BatchRequest } from "../api/batches.ts";
import type { Evaluation, ExportFormat } from "../api/evaluations.ts";
import type { SubjectsPlace } from "../api/subjects-place.ts";
import { partAt } from "../core/parts.ts";
import type { PointsReport } from "../stats/points.ts";
import type { Subject } from "../subject/content.ts";
import type { RubricDefinition } from "./define-rubric.ts";
import { type CallOptions, poll, Resource, route, SLOWEST_POLL_MS } from "./http.ts";

export type BatchItemInput = BatchItem & { subject?: Subject };

export interface BatchInput
  extends Omit<BatchRequest, "rubric" | "items" | "total" | "concurrency"> {
  rubric: string | RubricDefinition;
  items: readonly BatchItemInput[];
  concurrency?: number;
}

export interface BatchOptions extends CallOptions {
  onProgress?(batch: Batch): void;
}

/** Small enough that judging starts while the rest is being sent. */
const ITEMS_PER_PART = 1000;

export class Batches extends Resource {
  /**
   * Sends any number of items, in as many requests as it takes. Called again with the same
   * `idempotencyKey`, it goes on from where it was interrupted.
   *
   * @example
   * const { id } = await assay.batches.create({ rubric, items: [{ subject: { output: "Hi" } }] });
   * await assay.batches.wait(id);
   * for await (const { score } of assay.batches.results(id)) console.log(score);
   */
  async create({ items, ...rest }: BatchInput, options: BatchOptions = {}): Promise<Batch> {
    const { onProgress, idempotencyKey, signal } = options;
    const body = { ...rest, items: partAt(items, 0, ITEMS_PER_PART), total: items.length };
    let batch = await this.http.request<Batch>("POST", "/v1/batches", {
      body,
      idempotencyKey,
      signal,
    });
    onProgress?.(batch);
    while (batch.received < items.length && batch.status !== "Cancelled") {
      const offset = batch.received;
      batch = await this.http.request("POST", route`/v1/batches/${batch.id}/items`, {
        body: { offset, items: partAt(items, offset, ITEMS_PER_PART) },
        // The offset makes the request safe to repeat, and only a POST with a key is retried.
        idempotencyKey: `${batch.id}:${offset}`,
        signal,
      });
      onProgress?.(batch);
    }
    return batch;
  }

  /** What `create` would take, with no model call. */
  async estimate({ items, ...rest }: BatchInput): Promise<BatchEstimate> {
    const sum: BatchEstimate = { items: 0, refused: [], calls: 0, inputTokens: 0, inputCost: 0 };
    for (let offset = 0; offset < items.length; ) {
      const body = { ...rest, items: partAt(items, offset, ITEMS_PER_PART) };
      const part = await this.http.request<BatchEstimate>("POST", "/v1/batches/estimate", { body });
      sum.items += part.items;
      sum.refused.push(...part.refused.map((item) => ({ ...item, index: item.index + offset })));
      sum.calls += part.calls;
      sum.inputTokens += part.inputTokens;
      sum.inputCost =
        sum.inputCost === null || part.inputCost === null ? null : sum.inputCost + part.inputCost;
      offset += body.items.length;
    }
    return sum;
  }

  list(): AsyncGenerator<Batch, void> {
    return this.http.paginate("/v1/batches");
  }

  get(id: string): Promise<Batch> {
    return this.http.request("GET", route`/v1/batches/${id}`);
  }

  /** The batch once it is Done or Cancelled. */
  wait(
    id: string,
    { onProgress, signal }: Omit<BatchOptions, "idempotencyKey"> = {},
  ): Promise<Batch> {
    const look = async (): Promise<Batch> => {
      // The server holds its reply until the batch ends, so no time is lost between two polls.
      const options = { query: { waitMs: SLOWEST_POLL_MS }, signal };
      const batch = await this.http.request<Batch>("GET", route`/v1/batches/${id}`, options);
      onProgress?.(batch);
      return batch;
    };
    return poll(look, ({ status }) => status !== "Running", signal);
  }

  /** Stops the batch, and keeps the verdicts so far. */
  cancel(id: string): Promise<Batch> {
    return this.http.request("POST", route`/v1/batches/${id}/cancel`);
  }

  /** Judges the Failed items again, and only those. */
  retry(id: string): Promise<Batch> {
    return this.http.request("POST", route`/v1/batches/${id}/retry`);
  }

  /** The batch's evaluations, in input order. */
  results(id: string): AsyncGenerator<Evaluation, void> {
    return this.http.paginate(route`/v1/batches/${id}/results`);
  }

  /** The mean share of points on the items' own criteria, overall and by tag. */
  points(id: string): Promise<PointsReport> {
    return this.http.request("GET", route`/v1/batches/${id}/points`);
  }

  /** The results as a file, in a reply whose body is yet to be read. */
  export(id: string, format: ExportFormat, subjects?: SubjectsPlace): Promise<Response> {
    return this.http.send("GET", route`/v1/batches/${id}/export`, { query: { format, subjects } });
  }
}
