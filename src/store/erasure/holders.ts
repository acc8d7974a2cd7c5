// What erasure asks of the Durable Objects, which hold work that is not yet in D1.
import type { Store } from "../store.ts";
import type { EvaluationRow } from "../tables/evaluations.ts";

export interface Forgetting {
  /** Each with the time up to which its jobs are to lose their content. Of equal names, the last counts. */
  subjects: { subjectType: string; subjectId: string; until: string; onlyExperiments?: boolean }[];
  safeMetadataKeys: string[];
}

/** A batch or a run, as it is left once all its items have been erased. */
export type ErasedGroup = Pick<EvaluationRow, "id" | "metadata" | "idempotencyKey">;

export interface Erasing extends Store {
  jobs: {
    forget(request: Forgetting): Promise<{ digests: string[]; running: boolean }>;
    forgetBatches(batches: ErasedGroup[]): Promise<void>;
    awaitedPayloads(digests: string[]): Promise<string[]>;
  };
  traffic: {
    inbox(sourceId: string): {
      forget(subjectId: string, until: string): Promise<{ running: boolean; lastBegunAt: string }>;
      forgetOlder(before: string): Promise<boolean>;
    };
  };
}
