import type { SelfCheck, SelfCheckBody } from "../api/agents.ts";
import type { Comparison, ComparisonRequest, Pair } from "../api/comparisons.ts";
import type { Evaluation, JudgedCriterion } from "../api/evaluations.ts";
import type { Storage } from "../api/service.ts";
import type { Subject } from "../subject/content.ts";
import { Batches } from "./batches.ts";
import type { CriterionKey, RubricDefinition } from "./define-rubric.ts";
import { type EvaluationInput, Evaluations } from "./evaluations.ts";
import { type CallOptions, HttpClient, route } from "./http.ts";
import { Sinks, Sources } from "./integrations.ts";
import { Keys, RetentionSettings, Subjects } from "./records.ts";
import { Rubrics } from "./rubrics.ts";

/** A Submitted evaluation, with its criteria also by key. */
export interface Verdict<Key extends string = string> extends Evaluation {
  criteria: (JudgedCriterion & { key: Key })[];
  byKey: Record<Key, JudgedCriterion>;
}

export type JudgeOptions = Omit<EvaluationInput, "rubric" | "subject"> & CallOptions;
export type CompareOptions = Pick<ComparisonRequest, "settings" | "metadata"> &
  Pick<CallOptions, "signal">;

/**
 * Assay's API, for Workers, Node and browsers. `request` and `paginate` reach any other route.
 *
 * @example
 * const assay = new AssayClient({ url, apiKey });
 * const verdict = await assay.judge({ input, output }, "builtin:answer-quality");
 */
export class AssayClient extends HttpClient {
  readonly rubrics = new Rubrics(this);
  readonly evaluations = new Evaluations(this);
  readonly batches = new Batches(this);
  readonly subjects = new Subjects(this);
  readonly retention = new RetentionSettings(this);
  readonly keys = new Keys(this);
  readonly sources = new Sources(this);
  readonly sinks = new Sinks(this);

  /**
   * Judges a subject and stores the verdict. A string subject is an `output`. Throws a `JudgeError`
   * when the subject could not be judged.
   *
   * @example
   * const { passed, score, byKey } = await assay.judge({ input, output }, "support-reply");
   */
  async judge<const R extends string | RubricDefinition>(
    subject: Subject | string,
    rubric: R,
    { signal, idempotencyKey, ...options }: JudgeOptions = {},
  ): Promise<Verdict<CriterionKey<R>>> {
    const shaped = typeof subject === "string" ? { output: subject } : subject;
    const request = { ...options, rubric, subject: shaped };
    const evaluation = await this.evaluations.create(request, { signal, idempotencyKey });
    const byKey = Object.fromEntries(evaluation.criteria.map((result) => [result.key, result]));
    return { ...evaluation, byKey } as Verdict<CriterionKey<R>>;
  }

  /**
   * Says which of two outputs is better, judging them in both orders.
   *
   * @example
   * const { winner } = await assay.compare({ input, a: before, b: after }, "support-reply");
   */
  compare(
    pair: Pair,
    rubric: string | RubricDefinition,
    { signal, ...options }: CompareOptions = {},
  ): Promise<Comparison> {
    const body = { ...pair, ...options, rubric };
    return this.request("POST", "/v1/comparisons", { body, signal });
  }

  /**
   * Judges an agent's draft answer. "Could not check" is a decision, and is not thrown.
   *
   * @example
   * const subject = { input, output: draft };
   * const { decision, feedback } = await assay.selfCheck("support-bot", { subject, attempt: 1 });
   */
  selfCheck(agent: string, body: SelfCheckBody, options: CallOptions = {}): Promise<SelfCheck> {
    const { signal, idempotencyKey = crypto.randomUUID() } = options;
    const path = route`/v1/agents/${agent}/self-check`;
    return this.request("POST", path, { body, signal, idempotencyKey });
  }

  /** The database's size, and how many evaluations are live and archived. */
  storage(): Promise<Storage> {
    return this.request("GET", "/v1/storage");
  }
}
