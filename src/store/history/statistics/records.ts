import { type SQL, sql } from "drizzle-orm";
import type { RubricPin } from "../../../api/evaluations.ts";
import { idAtTime, newId } from "../../../core/ids.ts";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import type { randomDraws } from "../../tables/tasks.ts";
import { justAfter } from "../archive/search.ts";
import {
  type Alias,
  IS_JUDGED,
  isFirst,
  isOfKind,
  type Kind,
  readKeptFrom,
  verdictOf,
} from "./population.ts";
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
function isInFrame(reach: Reach): SQL {
  return sql`+e.id >= ${reach.keptFrom ? idAtTime(reach.keptFrom) : ""} AND +e.subject_digest > ''
    AND ${isAlike(reach, "e")} AND ${isFirst(isAlike(reach, "other"))}`;
}

/** The columns of an `Arrived`. */
function arrived(reach: Reach): SQL {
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

// What was drawn at random for people to label.

type Stored = typeof randomDraws.$inferSelect;
export type Draw = Pick<Stored, "subjectDigest" | "alreadyPicked"> &
  Partial<Pick<Stored, "evaluationId" | "subjectId">>;

/** Records subjects that were drawn together, in the order of drawing. */
export function recordDraws(rubricId: string, draws: Draw[]): SQL {
  // A draw from before records were named stands for any record of its content.
  return sql`
    INSERT INTO random_draws (rubric_id, draw, subject_digest, already_picked, evaluation_id, subject_id)
    SELECT ${rubricId}, ${newId()}, value ->> 'subjectDigest', value ->> 'alreadyPicked',
      coalesce(value ->> 'evaluationId', ''), coalesce(value ->> 'subjectId', '')
    FROM json_each(${JSON.stringify(draws)}) WHERE NOT EXISTS (
      SELECT 1 FROM random_draws WHERE rubric_id = ${rubricId}
        AND subject_digest = value ->> 'subjectDigest' AND evaluation_id = '' AND subject_id = '')
    ON CONFLICT DO NOTHING`;
}

export interface Drawn extends Arrived {
  /** Shared by those drawn together. */
  draw: string | null;
  /** An id made when it was drawn. What arrived later had no chance. */
  drawnAt: string | null;
  alreadyPicked: number;
  /** An import said that the record was drawn at random. Assay did not draw it. */
  imported: number;
}

/** The draws that are of a frame's records, in the order of drawing. */
export function readDrawn(store: Store, frame: Frame): Promise<Drawn[]> {
  const ofContent = sql`evaluations AS e INDEXED BY evaluations_shuffled
    WHERE e.rubric_id = drawn.rubric_id AND e.subject_digest = drawn.subject_digest
      AND e.subject_digest > ''`;
  const named = sql`coalesce(
    (SELECT record FROM evaluations WHERE id = drawn.evaluation_id), drawn.subject_id)`;
  // Where no time was recorded, the subject's first task or label was made by the draw.
  return db(store).all<Drawn>(sql`
    SELECT ${arrived(frame)}, draw, drawnAt, alreadyPicked, imported FROM (
      SELECT drawn.seq AS place, draw, already_picked AS alreadyPicked,
        drawn.subject_id <> '' AS imported,
        coalesce(draw, (SELECT min(+e.id) FROM ${ofContent} AND e.evaluator_type = 'Human')) AS drawnAt,
        coalesce(
          (SELECT e.seq FROM ${ofContent} AND e.record = ${named} AND ${isInFrame(frame)}),
          (SELECT e.seq FROM ${ofContent} AND drawn.evaluation_id = '' AND ${isInFrame(frame)})
        ) AS arrival
      FROM random_draws AS drawn WHERE drawn.rubric_id = ${frame.pin.id}
    ) CROSS JOIN evaluations AS e ON e.seq = arrival ORDER BY place`);
}
