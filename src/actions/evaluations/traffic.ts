import type { HistoryFilter } from "../../api/evaluations.ts";
import type { NotTraffic } from "../../store/history/not-traffic.ts";

export { isTraffic, type NotTraffic } from "../../store/history/not-traffic.ts";

/**
 * What to leave out so that a filter gives traffic alone. Whatever the filter asks for stays in,
 * and one that names a batch, a run or a subject is asking for all of that thing's verdicts.
 */
export function notTrafficUnder(filter: HistoryFilter): NotTraffic[] {
  const { batch, subjectId, subjectDigest, contextId, metadata, purpose, evaluator, status } =
    filter;
  if (batch ?? subjectId ?? subjectDigest ?? contextId ?? metadata?.run) return [];
  const kinds: (NotTraffic | false)[] = [
    purpose === undefined && "purposes",
    evaluator === undefined && status !== "Draft" && status !== "Superseded" && "people",
    status === undefined && "withdrawn",
  ];
  return kinds.filter((kind) => kind !== false);
}
