// What a list of the traffic leaves out, in D1 and in the archive alike.
import { and, type SQL, sql } from "drizzle-orm";
import { type Evaluation, Purpose } from "../../api/evaluations.ts";
import { TRAFFIC_PURPOSES } from "../../api/statistics.ts";
import { listed } from "../connection.ts";
import type { Store } from "../store.ts";
import type { ArchivedRow } from "./archive/segments.ts";
import { segmentsWithAny, term } from "./archive/terms.ts";

export type NotTraffic = "purposes" | "people" | "withdrawn";

type Column = "purpose" | "evaluator_type" | "status";

const KINDS: Record<NotTraffic, [Column, values: string[]]> = {
  purposes: ["purpose", Purpose.options.filter((one) => !TRAFFIC_PURPOSES.includes(one))],
  people: ["evaluator_type", ["Human"]],
  withdrawn: ["status", ["Withdrawn", "Superseded"]],
};

/** A condition on `evaluations`, which leaves the choice of an index to the other filters. */
export function withoutAny(kinds: readonly NotTraffic[] = []): SQL | undefined {
  const tests = kinds.map((kind) => KINDS[kind]);
  return and(
    ...tests.map(
      ([column, values]) => sql`+evaluations.${sql.raw(column)} NOT IN ${listed(values)}`,
    ),
  );
}

export function hasNoneOf(row: Partial<ArchivedRow>, kinds: readonly NotTraffic[] = []): boolean {
  return kinds
    .map((kind) => KINDS[kind])
    .every(([column, values]) => !values.includes(String(row[column])));
}

export function isTraffic({ purpose, evaluator, status }: Evaluation): boolean {
  const row = { purpose, evaluator_type: evaluator.type, status };
  return hasNoneOf(row, Object.keys(KINDS) as NotTraffic[]);
}

/** So that an archive of nothing but test runs is not read through for traffic. */
export async function segmentsToRead(
  store: Store,
  kinds: readonly NotTraffic[] = [],
): Promise<Set<number> | undefined> {
  if (!kinds.includes("purposes")) return undefined;
  const terms = TRAFFIC_PURPOSES.map((purpose) => term("purpose", purpose));
  return new Set(await segmentsWithAny(store, terms));
}
