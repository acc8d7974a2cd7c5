import pLimit from "p-limit";
import type { ImportedLabel } from "../../api/reviews.ts";
import type { AssayClient } from "../../client/client.ts";
import { ApiError } from "../../client/errors.ts";
import type { Problem } from "../../core/errors.ts";
import { canonicalJson } from "../../core/hash.ts";
import { count } from "../../core/phrases.ts";
import { isRecord } from "../../core/values.ts";
import { placeIn } from "../../files/syntax.ts";
import type { Subject } from "../../subject/inline.ts";
import { usageError } from "../errors.ts";
import type { Entry } from "./sheet.ts";

/** One person's answers about one subject, and the line that they start on. */
export interface SheetLabel {
  line: number;
  label: ImportedLabel;
}

const subjectKey = ({ subjectId, subject }: Entry): string => subjectId ?? canonicalJson(subject);

/** Joins a sheet's answers into one label for each subject and person. */
export function gather(file: string, entries: Entry[], subjectType: string): SheetLabel[] {
  const problems: Problem[] = [];
  const refuse = ({ line }: Entry, message: string): void => {
    problems.push({ path: placeIn(file, line), message });
  };
  const shown = new Map<string, Entry>();
  for (const entry of entries.filter(({ subject }) => subject)) {
    const first = shown.get(subjectKey(entry)) ?? entry;
    shown.set(subjectKey(entry), first);
    if (first.subject === entry.subject || holds(first.subject, entry.subject)) continue;
    refuse(entry, `Line ${first.line} has the same id and another subject.`);
  }
  const groups = Map.groupBy(entries, (entry) =>
    JSON.stringify([subjectKey(entry), entry.contextId, entry.reviewer.toLowerCase()]),
  );
  const labels = [...groups.values()].map((own): SheetLabel => {
    const firsts = new Map<string, Entry>();
    for (const entry of own) {
      const { key, level, value } = entry.answer;
      const first = firsts.get(key) ?? entry;
      firsts.set(key, first);
      if (first.answer.level === level && first.answer.value === value) continue;
      refuse(entry, `${entry.reviewer} answers "${key}" otherwise on line ${first.line}.`);
    }
    const entry = own[0] as Entry;
    const { line, subjectId, contextId, reviewer, explanation } = entry;
    const { subject } = shown.get(subjectKey(entry)) ?? {};
    const answers = [...firsts.values()].map(({ answer }) => answer);
    const label = { subjectType, subjectId, subject, contextId, reviewer, answers, explanation };
    return { line, label };
  });
  if (problems.length === 0) return labels;
  throw usageError(`${file} contradicts itself.`, "Keep one of each such pair of rows.", problems);
}

/** Whether the sheet's cells say what is stored, allowing for what a spreadsheet does to spaces. */
function holds(stored: unknown, sheet: Subject = {}): boolean {
  const squeezed = (value: unknown): string =>
    (typeof value === "string" ? value : canonicalJson(value ?? "")).replace(/\s/g, "");
  const fields = Object.entries(sheet);
  return (
    isRecord(stored) && fields.every(([name, cell]) => squeezed(stored[name]) === squeezed(cell))
  );
}

/**
 * A row with both an id and content labels what is stored under that id, if its cells agree with
 * it: the sheet may show only part. If they differ, it labels the content shown, and keeps the id
 * for erasure to find it by. No review changes what an id stands for.
 */
export async function matchStored(
  client: AssayClient,
  labels: SheetLabel[],
  note: (text: string) => void,
): Promise<void> {
  const both = labels.map(({ label }) => label).filter((one) => one.subjectId && one.subject);
  let differing = 0;
  await pLimit(8).map(Map.groupBy(both, ({ subjectId }) => subjectId).values(), async (own) => {
    const { subjectType = "", subjectId = "", subject } = own[0] as ImportedLabel;
    const stored = await client.subjects.get(subjectType, subjectId).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    });
    if (!stored) return;
    const fields = { output: stored.text, ...(isRecord(stored.data) && stored.data) };
    if (holds(fields, subject as Subject)) for (const label of own) label.subject = undefined;
    else differing += 1;
  });
  if (differing === 0) return;
  note(
    `The sheet shows other content than is stored under ${count(differing, "id")}. Those labels go to the content shown.`,
  );
}
