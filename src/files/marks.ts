// A file of outputs to read through, which may hold marks and notes already.
import { sample } from "simple-statistics";
import type { Mark, MarkedOutput } from "../api/proposals.ts";
import { inputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { count } from "../core/phrases.ts";
import { byteLength, defined, looseName } from "../core/values.ts";
import { seededRandom } from "../stats/random.ts";
import { ITEM_COLUMNS, itemsIn } from "./items.ts";
import type { Row, Table } from "./table.ts";

export const MARK_COLUMNS = {
  ...ITEM_COLUMNS,
  mark: { aliases: ["good/bad", "pass/fail", "verdict"], standIns: "never" as const },
  note: { aliases: ["notes", "comment", "comments", "critique"] },
};
type Name = keyof typeof MARK_COLUMNS;

const SPELLINGS: Record<Mark, string[]> = {
  good: ["good", "g", "pass", "passed", "ok", "thumbsup", "👍"],
  bad: ["bad", "b", "fail", "failed", "thumbsdown", "👎"],
};

/** Yes, no, 1 and 0 are not among them: under "flagged" they would mean the opposite. */
export function markFrom(text: string): Mark | undefined {
  return (["good", "bad"] as const).find((mark) => SPELLINGS[mark].includes(looseName(text)));
}

function markingOf(row: Row<Name>): Pick<MarkedOutput, "mark" | "note"> {
  const [written, note] = [row.text("mark"), row.text("note")];
  const mark = written === undefined ? undefined : markFrom(written);
  if (written !== undefined && !mark) {
    throw inputError(`"${row.headerOf("mark")}" must be good, bad or empty.`);
  }
  if (note && note.length > LIMITS.noteLength) {
    throw inputError(`Its note is over the limit of ${LIMITS.noteLength} characters.`);
  }
  return { mark, note };
}

/** A row that holds no output is passed over, and `note` is told. */
export function markedOutputsIn(table: Table<Name>, note: (text: string) => void): MarkedOutput[] {
  const options = { extraColumns: false, skipBadRows: true };
  const { items, skipped, isKept } = itemsIn(table, options, () => {});
  const markings = table.map((row, at) => isKept(at) && markingOf(row)).filter(Boolean);
  const [first] = skipped;
  if (first)
    note(`Left out ${count(skipped.length, "row")}, such as ${first.path}: ${first.message}`);
  return items.flatMap(({ subjectId: id, subject }, at) =>
    subject ? defined({ id, subject, ...markings[at] }) : [],
  );
}

/**
 * As many as one sitting can hold, in the file's order: those with a mark, and then others until
 * there are `wanted`. They are drawn at random, and the same file gives the same ones.
 */
export function chooseOutputs(
  all: MarkedOutput[],
  wanted: number,
  note: (text: string) => void,
): MarkedOutput[] {
  const drawn = sample(all, all.length, seededRandom("outputs"));
  const marked = drawn.filter(({ mark }) => mark);
  const most = Math.min(LIMITS.markedOutputs, Math.max(wanted, marked.length));
  const chosen = new Set<MarkedOutput>();
  let room: number = LIMITS.markedBytes;
  for (const output of new Set([...marked, ...drawn])) {
    if (chosen.size === most) break;
    const bytes = byteLength(JSON.stringify(output.subject));
    if (bytes > room) continue;
    room -= bytes;
    chosen.add(output);
  }
  if (chosen.size < all.length) {
    const first = marked.length > 0 ? ", the marked ones first" : "";
    note(`Took ${chosen.size} of ${count(all.length, "output")} at random${first}.`);
  }
  return all.filter((output) => chosen.has(output));
}

/** JSON Lines, which keep any subject as it is. `markedOutputsIn` reads them back. */
export function marksFile(outputs: MarkedOutput[]): string {
  return outputs.map((output) => `${JSON.stringify(output)}\n`).join("");
}
