import { inputError } from "../core/errors.ts";
import type { NamedPair } from "../subject/pair.ts";
import { outcomeIn } from "./replies.ts";
import { type Coverage, QUESTION_COLUMNS } from "./subject-columns.ts";
import { SubjectReader } from "./subjects.ts";
import type { Table } from "./table.ts";

export const PAIR_COLUMNS = {
  id: {},
  ...QUESTION_COLUMNS,
  a: { aliases: ["output a", "response a", "answer a"], required: true },
  b: { aliases: ["output b", "response b", "answer b"], required: true },
};

/** A pair without an id is named by its line. */
export function pairsIn(
  table: Table<keyof typeof PAIR_COLUMNS>,
  note: (text: string) => void,
): { pairs: NamedPair[]; coverage: Coverage } {
  const reader = new SubjectReader(table, Object.keys(QUESTION_COLUMNS));
  const pairs = table.map((row) => {
    const [a, b] = (["a", "b"] as const).map((side) => {
      // An empty output is judged. Only an absent one is refused.
      if (row.value(side) === undefined) throw inputError(`It has no "${side}".`);
      const outcome = outcomeIn(row.value(side)) ?? { output: reader.replyIn(row.value(side)) };
      if ("failure" in outcome) throw inputError(`"${side}" has no reply. ${outcome.failure}`);
      return outcome.output;
    });
    const { input, messages, context, reference } = reader.read(row, a).subject;
    const asked = input !== undefined && messages ? { messages, input } : (input ?? messages);
    return { id: row.text("id") ?? `line ${row.line}`, input: asked, context, reference, a, b };
  });
  const unseen = reader.describeUnseen();
  if (unseen) note(`The judge does not see: ${unseen}.`);
  return { pairs, coverage: reader.coverage() };
}
