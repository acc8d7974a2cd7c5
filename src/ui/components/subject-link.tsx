import type { FC } from "hono/jsx";
import { type Excerpts, excerptsOf, type Listed } from "../../actions/excerpts.ts";
import type { Evaluation } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { subjectName } from "../format.ts";
import { RowLink } from "./table.tsx";

// What a subject is called: its id where a person can read that, and otherwise its first words.

export type Named = Listed &
  Pick<Evaluation, "subjectId"> &
  Partial<Pick<Evaluation, "purpose" | "contextId">>;

/** A digest, a UUID, a trace's id, a run's id with a case's place, or a case made from an evaluation. */
export function isMachineMade(name: string): boolean {
  return /^([0-9a-f-]{32,}(:\d+)?|from-[0-9a-f]{12})$/i.test(name);
}

/** A test's output has an id of Assay's making, and is better known by its case. */
function idOf({ purpose, contextId, subjectId }: Named): string {
  return (purpose === "Test" && contextId) || subjectId;
}

export function needsWords(row: Named): boolean {
  return isMachineMade(idOf(row));
}

/** Reads only the subjects that need it. */
export function wordsFor(ctx: Context, rows: readonly Named[]): Promise<Excerpts> {
  return excerptsOf(ctx, rows.filter(needsWords));
}

function linesOf(row: Named, excerpts?: Excerpts): [string, string?] {
  const [first, second] = (needsWords(row) && excerpts?.(row)) || [];
  return [first ?? subjectName(idOf(row)), second];
}

export function titleOf(row: Named, excerpts?: Excerpts): string {
  return linesOf(row, excerpts)[0];
}

export const SubjectLink: FC<{ to: string; of: Named; excerpts?: Excerpts }> = (props) => {
  const [first, second] = linesOf(props.of, props.excerpts);
  return (
    <>
      <RowLink to={props.to}>{first}</RowLink>
      {second && <span class="clip note">{second}</span>}
    </>
  );
};
