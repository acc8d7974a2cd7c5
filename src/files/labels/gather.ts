import type { ImportedLabel } from "../../api/reviews.ts";
import type { SubjectContent } from "../../api/subjects.ts";
import { inputError, type Problem } from "../../core/errors.ts";
import { canonicalJson } from "../../core/hash.ts";
import { isRecord } from "../../core/values.ts";
import type { Subject } from "../../subject/inline.ts";
import { placeIn } from "../syntax.ts";
import type { Entry } from "./sheet.ts";

/** One person's answers about one subject, and the line that they start on. */
export interface SheetLabel {
  line: number;
  label: ImportedLabel;
}

const subjectKey = ({ subjectId, subject }: Entry): string => subjectId ?? canonicalJson(subject);

/** Joins a sheet's answers into one label for each subject and person. */
export function gather(file: string, entries: Entry[], subjectType: string): SheetLabel[] {
  if (entries.length === 0) throw inputError(`${file} has no answer in any row.`);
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
  throw inputError(`${file} contradicts itself.`, "Keep one of each such pair of rows.", problems);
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

/** Whether a row shows what is stored under its id. A sheet may show only some of the fields. */
export function showsStored(shown: Subject, { text, data }: SubjectContent): boolean {
  return holds({ output: text, ...(isRecord(data) && data) }, shown);
}
