import { type SQL, sql } from "drizzle-orm";
import type { RubricPin } from "../../../api/evaluations.ts";
import { idAtTime } from "../../../core/ids.ts";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { justAfter } from "../archive/search.ts";
import { type Alias, IS_JUDGED } from "./cohort.ts";
import { isFirst, isOfKind, type Kind, readKeptFrom, verdictOf } from "./population.ts";
import { recallForSample } from "./reach-back.ts";

// The records that labels speak for: a rubric's traffic under all of its versions.

/** Past this many evaluations, a uniform sample of them is read. */
const MOST_READ = 20_000;
/** Of an archive that is too large to recall, this many of the newest join the live evaluations. */
const FEWEST_RECALLED = 5000;

/** A record, by the first attempt at it. Ids are in order of arrival. */
export interface Arrived {
  id: string;
  digest: string;
  batchId: string | null;
  /** It has never had a verdict. */
  failed: number;
}

export interface TrafficRecord extends Arrived {
  subjectType: string;
  subjectId: string;
  contextId: string | null;
  erasedAt: string | null;
}

export interface Frame {
  pin: RubricPin;
  kind: Kind;
  keptFrom?: string;
  /** `keptFrom` is where the archive, too large to draw from, cuts the traffic short. */
  endsAtArchive: boolean;
  records: TrafficRecord[];
  /** The share of all records that `records` are. */
  share: number;
  /** How many more a daily cap left with no evaluation, and so with no chance of a label. */
  capped: number;
}

type Reach = Pick<Frame, "pin" | "kind" | "keptFrom">;

/** A verdict on a draft counts for that draft alone. */
function isAlike({ pin, kind }: Reach, alias: Alias): SQL {
  const row = sql.raw(alias);
  return sql`(${row}.major IS NOT NULL OR ${row}.version_id = ${pin.versionId})
    AND ${isOfKind(kind, alias)}`;
}

/** Whether `e` stands for one of a frame's records. */
export function isInFrame(reach: Reach): SQL {
  return sql`+e.id >= ${reach.keptFrom ? idAtTime(reach.keptFrom) : ""} AND +e.subject_digest > ''
    AND ${isAlike(reach, "e")} AND ${isFirst(isAlike(reach, "other"))}`;
}

/** The columns of an `Arrived`. */
export function arrived(reach: Reach): SQL {
  return sql`e.id, e.subject_digest AS digest, e.batch_id AS batchId,
    NOT (${IS_JUDGED}) AND ${verdictOf(isAlike(reach, "other"))} = e.seq AS failed`;
}

/** A rubric's traffic, or where it has none, its tests. */
export async function readFrame(store: Store, pin: RubricPin): Promise<Frame> {
  const retained = await readKeptFrom(store);
  const cutAfter = await recallForSample(
    store,
    { rubricId: pin.id, from: retained },
    FEWEST_RECALLED,
  );
  const keptFrom = cutAfter ? justAfter(cutAfter) : retained;
  const ofRubric = sql`evaluations AS e INDEXED BY evaluations_by_rubric
    WHERE e.rubric_id = ${pin.id} AND e.id >= ${keptFrom ? idAtTime(keptFrom) : ""}`;
  const { count, capped } = await db(store).get<{ count: number; capped: number }>(sql`
    SELECT (SELECT count(*) FROM ${ofRubric}) AS count, total(count) AS capped FROM passed_over
    WHERE rubric_id = ${pin.id} AND reason = 'capped' AND minute >= ${keptFrom ?? ""}`);
  const share = Math.min(1, MOST_READ / count);
  // Knuth's multiplicative hash. The index holds `seq`, so only the rows taken are read.
  const isTaken = sql`(e.seq * 2654435761) % 4294967296 < ${Math.ceil(share * 2 ** 32)}`;
  const frameOf = async (kind: Kind): Promise<Frame> => {
    const reach = { pin, kind, keptFrom };
    const records = await db(store).all<TrafficRecord>(sql`
      SELECT ${arrived(reach)}, e.subject_type AS subjectType, e.subject_id AS subjectId,
        e.context_id AS contextId, e.erased_at AS erasedAt
      FROM ${ofRubric} AND ${isTaken} AND ${isInFrame(reach)} ORDER BY e.id`);
    return { ...reach, endsAtArchive: cutAfter !== undefined, records, share, capped };
  };
  const traffic = await frameOf({});
  if (traffic.records.length > 0) return traffic;
  const tests = await frameOf({ purpose: "Test" });
  return tests.records.length > 0 ? tests : traffic;
}
