import {
  type CohortFilter,
  type CohortRubric,
  type PopulationShown,
  TRAFFIC_PURPOSES,
} from "../../api/statistics.ts";
import { invalid } from "../../core/errors.ts";
import type { Period } from "../../core/periods.ts";
import {
  chooseVersion,
  draftOf,
  findRubric,
  highestNumbered,
  latestPublished,
  type NamedRubric,
} from "../../engine/refs.ts";
import type { Rubric } from "../../rubric/schema.ts";
import {
  type Cohort,
  cutAt,
  type Kind,
  type Population,
  readKeptFrom,
} from "../../store/history/statistics/population.ts";
import type { Frame } from "../../store/history/statistics/records.ts";
import { pinOf, versionBody } from "../../store/rubrics.ts";
import type { Store } from "../../store/store.ts";

interface Studied {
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
  named: NamedRubric,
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

/** Who a statistic about `ref` counts. */
export async function findPopulation(
  store: Store,
  ref: string,
  filter: CohortFilter & { groupBy?: string; key?: string } = {},
): Promise<Omit<Studied, "cohort"> & { population: Population }> {
  const { purpose, evaluator, metadata = {}, groupBy = "", key = [] } = filter;
  const metadataKeys = Object.keys(metadata).concat(
    key,
    /^metadata\.(.+)/s.exec(groupBy)?.[1] ?? [],
  );
  const [{ cohort, ...studied }, keptFrom] = await Promise.all([
    findCohort(store, ref, filter),
    readKeptFrom(store, metadataKeys),
  ]);
  return { ...studied, population: { ...cohort, purpose, evaluator, keptFrom } };
}

function whoIsCounted({
  purpose,
  evaluator,
  once: span,
}: Pick<Population, keyof Kind | "once">): string {
  const once =
    span === "inPeriod"
      ? "each record once in each period, as the same ids are answered again"
      : "each record once, when it was first judged";
  if (purpose === undefined && evaluator === undefined) {
    return `Traffic: ${once}. Tests and people's labels are left out.`;
  }
  const what = purpose === undefined ? "Traffic" : `Evaluations with the purpose ${purpose}`;
  const by = evaluator === undefined ? "without people's labels" : `by ${evaluator}`;
  return `${what}, ${by}: ${once}.`;
}

export function showPopulation(
  population: Pick<Population, keyof Kind | "from" | "keptFrom" | "once">,
  who = whoIsCounted(population),
  endsAtArchive = false,
): PopulationShown {
  const { purpose, evaluator = null } = population;
  const keptFrom = cutAt(population);
  const why = endsAtArchive
    ? `${keptFrom} is counted: it is archived, and too much to draw from`
    : `${keptFrom?.slice(0, 10)} is counted: what retention has left of it is no fair sample`;
  const cut = keptFrom ? ` Nothing before ${why}.` : "";
  return {
    purposes: purpose ? [purpose] : [...TRAFFIC_PURPOSES],
    evaluator,
    keptFrom: keptFrom ?? null,
    description: who + cut,
  };
}

/** The population that a rubric's labels are to speak for. */
export function showFrame({ kind, keptFrom, endsAtArchive }: Frame): PopulationShown {
  const whom =
    kind.purpose === "Test" ? "tests, since it has no traffic" : "traffic, each record once";
  return showPopulation(
    { ...kind, keptFrom },
    `The labels are weighed against the rubric's ${whom}.`,
    endsAtArchive,
  );
}
