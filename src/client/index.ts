export type { SelfCheck } from "../api/agents.ts";
export type { Batch, BatchEstimate } from "../api/batches.ts";
export type { Comparison, Pair } from "../api/comparisons.ts";
export type { Erasure, Retention } from "../api/erasures.ts";
export type { Evaluation, JudgedCriterion, ModelCall } from "../api/evaluations.ts";
export type { ApiKey, Scope } from "../api/keys.ts";
export type { RubricSummary, RubricVersion, VersionSummary } from "../api/rubrics.ts";
export type { Storage } from "../api/service.ts";
export type { Sink, SinkDelivery, SinkTrial } from "../api/sinks.ts";
export type { Source, SourceDelivery } from "../api/sources.ts";
export { AssayError, type Problem } from "../core/errors.ts";
export { type Diff, diffRubrics } from "../rubric/diff.ts";
export { checkRubric } from "../rubric/parse.ts";
export type { Answer, Outcome, Result } from "../rubric/result.ts";
export type { Rubric } from "../rubric/schema.ts";
export { score } from "../rubric/score.ts";
export type { Settings } from "../rubric/settings.ts";
export type { CalibrationReport } from "../stats/calibration-report.ts";
export { type Figure, shareFigure } from "../stats/intervals.ts";
export type { Subject } from "../subject/content.ts";
export type { BatchInput, BatchItemInput } from "./batches.ts";
export { AssayClient, type CompareOptions, type JudgeOptions, type Verdict } from "./client.ts";
export {
  type CriterionKey,
  type DefinedRubric,
  defineRubric,
  type RubricDefinition,
} from "./define-rubric.ts";
export {
  ApiError,
  AuthError,
  ConflictError,
  ConnectionError,
  InvalidRequestError,
  JudgeError,
  JudgeParseError,
  NotFoundError,
  RateLimitError,
} from "./errors.ts";
export type { EvaluationInput, HistoryFilter } from "./evaluations.ts";
export { type ClientOptions, type Page, type Query, type RequestOptions, route } from "./http.ts";
export type { SinkInput, SourceInput } from "./integrations.ts";
export {
  calibrate,
  compareRuns,
  consensus,
  meanFigure,
  raterAgreement,
  winRate,
} from "./statistics.ts";
