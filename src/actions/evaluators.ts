import type { EvaluatorList } from "../api/evaluators.ts";
import { listEvaluators } from "../evaluators/registry.ts";
import { listProviders } from "../subject/providers.ts";

export function describeEvaluators(): EvaluatorList {
  return {
    items: listEvaluators().map(({ name, type, aliases = [], description }) => ({
      name,
      type,
      aliases,
      description,
    })),
    nextCursor: null,
    contentProviders: listProviders().map(({ type, reads }) => ({ type, reads })),
  };
}
