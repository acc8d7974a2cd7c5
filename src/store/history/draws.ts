import { type SQL, sql } from "drizzle-orm";
import { newId } from "../../core/ids.ts";
import { db } from "../connection.ts";
import type { Store } from "../store.ts";
import type { randomDraws } from "../tables/tasks.ts";
import { type Arrived, arrived, type Frame, isInFrame } from "./statistics/records.ts";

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
