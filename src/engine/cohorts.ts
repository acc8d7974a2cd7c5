import type { CohortFilter, CohortRubric } from "../api/statistics.ts";
import { invalid } from "../core/errors.ts";
import type { Period } from "../core/periods.ts";
import type { Rubric } from "../rubric/schema.ts";
import { pinOf, versionBody } from "../store/rubrics.ts";
import type { Cohort } from "../store/statistics/cohort.ts";
import type { Store } from "../store/store.ts";
import {
  chooseVersion,
  draftOf,
  findRubric,
  highestNumbered,
  latestPublished,
  type Named,
} from "./refs.ts";

export interface Studied {
  rubric: CohortRubric;
  body: Rubric;
  cohort: Cohort;
}

export function requireOrdered({ from, to }: Period, path = "from"): void {
  if (from === undefined || to === undefined || Date.parse(from) < Date.parse(to)) return;
  const message = `It must be before the period's end, ${to}, which is itself left out.`;
  throw invalid("invalid_request", "The period", [{ path, message }]);
}

/** Unlike an evaluation, a statistic may fall back on a retired version or a draft. */
export async function cohortOf(
  store: Store,
  named: Named,
  { from, to, metadata, agentId, model }: CohortFilter = {},
): Promise<Studied> {
  requireOrdered({ from, to });
  const usual = latestPublished(named) ?? highestNumbered(named) ?? draftOf(named);
  const version = named.suffix === undefined && usual ? usual : await chooseVersion(store, named);
  const { major, id: versionId } = version;
  return {
    rubric: { ...pinOf(named.rubric, version), name: named.rubric.name, major },
    body: await versionBody(store, versionId),
    cohort: { rubricId: named.rubric.id, major, versionId, from, to, metadata, agentId, model },
  };
}

/** The evaluations that a statistic about `ref` is drawn from. */
export async function findCohort(
  store: Store,
  ref: string,
  filter?: CohortFilter,
): Promise<Studied> {
  return cohortOf(store, await findRubric(store, ref), filter);
}
