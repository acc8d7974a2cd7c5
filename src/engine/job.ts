import type { Comparison, Pair } from "../api/comparisons.ts";
import type { Plan } from "../evaluators/plan.ts";
import type { Pause } from "../models/retries.ts";
import type { BatchRow, BatchSpec } from "../store/batches.ts";
import type { ComparisonOrigin } from "../store/comparisons.ts";
import type { ErasedGroup, Forgetting } from "../store/erasure/holders.ts";
import type { EvaluationRow } from "../store/history/evaluations.ts";
import type { Content } from "../subject/content.ts";

/** What one evaluation is about, and on whose behalf. */
export type EvaluationHeader = Pick<
  EvaluationRow,
  "id" | "subjectType" | "subjectId" | "subjectDigest" | "metadata" | "purpose" | "createdBy"
> &
  Partial<
    Pick<
      EvaluationRow,
      "contextId" | "agentId" | "batchId" | "batchIndex" | "idempotencyKey" | "requestHash"
    >
  >;

/** One evaluation to be made. Coordinators store it as JSON, so its shape is a stored format. */
export interface Job {
  header: EvaluationHeader;
  plan: Plan;
  /** Absent when the content is in R2 already. */
  content?: Content;
  /** The size of content that is in R2, where it is known. It bounds how many run at once. */
  storedBytes?: number;
  /** A batch item that cannot be judged fails with this. */
  refusal?: { code: string; message: string };
  /** The Failed evaluation that this one is a retry of. */
  replaces?: string;
}

/** A job within a batch, without what the batch's items share. */
export interface Item extends Pick<Job, "content" | "storedBytes" | "refusal" | "replaces"> {
  header: Pick<EvaluationHeader, "subjectId" | "subjectDigest" | "contextId" | "metadata">;
}

/** One comparison to be made, without its pair. A stored format, as `Job` is. */
export interface ComparisonJob {
  comparison: ComparisonOrigin & Pick<Comparison, "id" | "metadata">;
  plan: Plan;
  /** The subjects that the pair was copied from. Erasing one of them erases the comparison. */
  copiedFrom: Pick<EvaluationHeader, "subjectType" | "subjectId">[];
}

export const ERASED_FIRST = {
  code: "subject_erased",
  message: "The subject was erased before judging.",
};

export interface Forgotten {
  digests: string[];
  /** Some of the work is being judged or written just now, so the erasure must look again. */
  running: boolean;
}

/** A queue whose jobs are waiting for a model. */
export interface PausedQueue {
  pause: Pause;
  waiting: number;
}

/** What finds a single evaluation's job again. */
export type JobName = Pick<EvaluationHeader, "id" | "idempotencyKey">;

/** Durable work. Once a call returns, what it accepted is finished even across a crash. */
export interface Jobs {
  /**
   * Gives the finished evaluation, or without `wait` the Pending one. Where the idempotency key
   * is known already, it gives that key's evaluation and starts nothing.
   */
  submit(job: Job, wait: boolean): Promise<EvaluationRow>;
  /**
   * Gives the finished comparison, which for a known idempotency key is that key's. Null means
   * that the key first came with another request.
   */
  compare(job: ComparisonJob, pair: Pair): Promise<Comparison | null>;
  /** Opens the batch if it is new, and takes the items that it has not yet received. */
  addItems(batch: BatchSpec, offset: number, items: Item[]): Promise<BatchRow>;
  /** Keeps a copy of a job that runs elsewhere, and runs it unless renewed within `forMs`. */
  standBy(job: Job, forMs: number): Promise<void>;
  standDown(job: JobName): Promise<void>;
  /**
   * Returns once none of the batch's items is being judged or committed, or the time is up. Gives
   * the pause that the batch is waiting out.
   */
  watch(batch: BatchSpec, waitMs: number): Promise<Pause | undefined>;
  pauseOf(job: JobName): Promise<Pause | undefined>;
  pausedQueues(): Promise<PausedQueue[]>;
  ping(): Promise<void>;
  /** Erases the subjects from all work that has been accepted and not yet stored. */
  forget(request: Forgetting): Promise<Forgotten>;
  forgetBatches(batches: ErasedGroup[]): Promise<void>;
  /** Those of the payloads that a job has yet to read. */
  awaitedPayloads(digests: string[]): Promise<string[]>;
  cancel(batch: BatchSpec): Promise<BatchRow>;
  /** Judges the failed items again, by the batch's plan as given here. */
  retry(batch: BatchSpec): Promise<BatchRow>;
}
