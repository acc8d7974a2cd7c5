import type { Evaluation } from "../api/evaluations.ts";
import { csvLines } from "../files/csv.ts";

const COLUMNS: Record<string, (evaluation: Evaluation) => unknown> = {
  subjectId: (one) => one.subjectId,
  status: (one) => one.status,
  score: (one) => one.score,
  outcome: (one) => one.outcome,
  passed: (one) => one.passed,
  unjudged: (one) => one.unjudged,
  error: (one) => one.error && `${one.error.code}: ${one.error.message}`,
  warnings: (one) => [...new Set(one.warnings.map(({ code }) => code))].join(" "),
  explanation: (one) => one.explanation,
  rubric: (one) => one.rubric.key,
  version: (one) => one.rubric.version,
  evaluator: (one) => one.evaluator.name,
  model: (one) => one.model,
  inputTokens: (one) => one.usage.inputTokens,
  outputTokens: (one) => one.usage.outputTokens,
  cost: (one) => one.usage.cost,
  metadata: (one) => JSON.stringify(one.metadata),
  subjectType: (one) => one.subjectType,
  batchIndex: (one) => one.batchIndex,
  id: (one) => one.id,
  createdAt: (one) => one.createdAt,
};

/** Without it, Excel reads UTF-8 in the machine's own code page. */
const BYTE_ORDER_MARK = "\uFEFF";

function rowOf(evaluation: Evaluation, keys: string[]): unknown[] {
  const criteria = new Map(evaluation.criteria.map((criterion) => [criterion.key, criterion]));
  return [
    ...Object.values(COLUMNS).map((read) => read(evaluation)),
    ...keys.flatMap((key) => {
      const { score, notApplicable, level, value, rationale } = criteria.get(key) ?? {};
      return [score, notApplicable ? "N/A" : (level ?? value), rationale];
    }),
  ];
}

export async function* csvOf(
  pages: AsyncIterable<Evaluation[]>,
  keys: string[],
): AsyncGenerator<string> {
  const perCriterion = keys.flatMap((key) => [`${key}.score`, `${key}.answer`, `${key}.rationale`]);
  yield BYTE_ORDER_MARK + csvLines([[...Object.keys(COLUMNS), ...perCriterion]]);
  for await (const page of pages) yield csvLines(page.map((evaluation) => rowOf(evaluation, keys)));
}
