import { type ImportedLabel, tidyName } from "../../api/reviews.ts";
import { inputError, type Problem } from "../../core/errors.ts";
import { canonicalJson } from "../../core/hash.ts";
import { defined, isRecord, looseName } from "../../core/values.ts";
import type { Answer } from "../../rubric/result.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { Content, Subject } from "../../subject/content.ts";
import { shapeInline } from "../../subject/shape.ts";
import type { Advice } from "../advice.ts";
import { type Column, listHeaders } from "../columns.ts";
import { withoutGuards } from "../csv.ts";
import { cellOf, fieldsOf } from "../subject-cells.ts";
import { SUBJECT_COLUMNS } from "../subject-columns.ts";
import { SubjectReader } from "../subjects.ts";
import type { Row, Table } from "../table.ts";
import { placeIn } from "../text.ts";
import { answerFrom, leafNamed } from "./answers.ts";

export interface SheetOptions {
  reviewer?: string;
  reviewerColumns?: string[];
  /** By subject id: the rubric's leaves, then those of the subject's own criteria. */
  leavesOf?: ReadonlyMap<string, Leaf[]>;
}

/** One answer of one person, wherever the layout had it. */
interface Entry {
  line: number;
  subjectId?: string;
  subject?: Subject;
  contextId?: string;
  reviewer: string;
  answer: Answer;
  explanation?: string;
}

const CONTENT = Object.keys(SUBJECT_COLUMNS);
const REASONS = ["rationale", "reason", "why", "note", "notes", "comment", "comments"];
const OWN: Record<string, Column> = {
  id: {
    aliases: ["subjectId", "caseId", "customId", "recordId", "subject", "record", "item"],
    notOfVerdict: true,
  },
  reviewer: { aliases: ["rater", "annotator", "labeller", "labeler", "grader", "reviewedBy"] },
  criterion: { aliases: ["criterionKey", "criteria", "key", "dimension"] },
  // No stand-ins: beside a label that people have yet to fill in, "score" is the judge's.
  label: {
    aliases: ["level", "value", "grade", "rating", "human", "verdict", "score"],
    standIns: "never",
    notOfVerdict: true,
  },
  rationale: { aliases: [...REASONS, "explanation"], notOfVerdict: true },
  contextId: {},
  ...SUBJECT_COLUMNS,
};

/** A criterion's column goes by its key, unless that is the name of the id or reviewer column. */
export function columnOf({ key }: Leaf): string {
  return ["id", "reviewer"].includes(looseName(key)) ? `criterion ${key}` : key;
}

/** The columns to parse a sheet with, before `answersIn` reads it. */
export function labelColumns(
  leaves: Leaf[],
  { reviewerColumns: people = [] }: SheetOptions,
): Record<string, Column> {
  const own = leaves.flatMap((leaf): [string, Column][] => {
    const reasons = [leaf.key, leaf.name].flatMap((name) => REASONS.map((why) => `${name} ${why}`));
    const answers = [leaf.key, leaf.name].flatMap((name) => [`${name} score`, `${name} label`]);
    return [
      [columnOf(leaf), { aliases: [leaf.name, ...answers], standIns: "never", notOfVerdict: true }],
      [`${leaf.key} rationale`, { aliases: reasons }],
    ];
  });
  const taken = new Set(own.map(([name]) => looseName(name)));
  return Object.fromEntries([
    ...people.map((name) => [`by ${name}`, { aliases: [name], required: true }]),
    ...own,
    // A criterion called "context" takes that header, and the subject's field does without.
    ...Object.entries(OWN).map(([name, column]) =>
      taken.has(looseName(name)) ? [`own ${name}`, {}] : [name, column],
    ),
  ]);
}

/**
 * Reads a column for each criterion (wide), a row for each criterion (long), or with
 * `reviewerColumns` a column for each person. A blank cell is no answer.
 */
export function answersIn(
  table: Table<string>,
  leaves: Leaf[],
  options: SheetOptions,
  note: (text: string) => void,
): Entry[] {
  const people = options.reviewerColumns ?? [];
  const layout = layoutOf(table, leaves, people);
  if (
    !layout.content.some((name) => ["output", "answer", "messages"].includes(name)) &&
    !table.has("id")
  ) {
    throw missing(table, 'no column "id" or "output" to say what was labelled', "id");
  }
  if (people.length === 0 && !table.has("reviewer") && !options.reviewer) {
    const hint = `Give ${table.advice.reviewer}, or name a column of reviewers. ${table.advice.chooseColumn("reviewer")}`;
    throw inputError(`${table.name} does not say whose labels these are.`, hint);
  }
  const reader = new SubjectReader(table, layout.content);
  const entries = table.map((row) =>
    entriesOf(
      row,
      reader,
      layout,
      options.leavesOf?.get(row.text("id") ?? "") ?? leaves,
      table.advice,
      options.reviewer,
    ),
  );
  const ignored = reader.describeUnseen();
  if (ignored) note(`Columns not used: ${ignored}.`);
  return entries.flat();
}

/** The ids of the rows that name a criterion which is not the rubric's, and so may be the subject's own. */
export function idsWithOtherCriteria(table: Table<string>, leaves: Leaf[]): Set<string> {
  const known = new Set(leaves.flatMap(({ key, name }) => [key, name].map(looseName)));
  const ids = table.map((row) => {
    const named = row.text("criterion");
    return named === undefined || known.has(looseName(named)) ? [] : (row.text("id") ?? []);
  });
  return new Set(ids.flat());
}

interface Layout {
  /** The columns that hold answers. Without a leaf, the row's "criterion" names it. */
  cells: { column: string; leaf?: Leaf; reviewer?: string }[];
  content: string[];
}

function layoutOf(table: Table<string>, leaves: Leaf[], people: string[]): Layout {
  const isLeaf = (name: string): boolean => leaves.some((leaf) => columnOf(leaf) === name);
  const content = CONTENT.filter((name) => table.has(name) && !isLeaf(name));
  const wide = leaves.filter((leaf) => table.has(columnOf(leaf)));
  if (wide.length > 0 && people.length === 0) {
    return { content, cells: wide.map((leaf) => ({ column: columnOf(leaf), leaf })) };
  }
  if (leaves.length === 0 && !table.has("criterion")) {
    throw missing(
      table,
      'no column "criterion" to say which of a subject\'s criteria a row answers',
      "criterion",
    );
  }
  const [leaf] = table.has("criterion") ? [] : leaves;
  if (leaf && leaves.length > 1) {
    const keys = leaves.map(({ key }) => key).slice(0, 30);
    throw missing(table, `no column "criterion", and none for any of ${keys.join(", ")}`, leaf.key);
  }
  if (people.length > 0) {
    return {
      content,
      cells: people.map((reviewer) => ({ column: `by ${reviewer}`, leaf, reviewer })),
    };
  }
  if (table.has("label")) return { content, cells: [{ column: "label", leaf }] };
  // Beside a criterion, "answer" is the person's and not the subject's.
  if (!leaf && table.has("answer") && !table.has("output")) {
    return { content: [], cells: [{ column: "answer" }] };
  }
  throw missing(table, 'no column "label" with the answers', "label");
}

function missing(table: Table<string>, what: string, column: string): Error {
  const hint = `Its columns are: ${listHeaders(table.headers)}. ${table.advice.chooseColumn(column)}`;
  return inputError(`${table.name} has ${what}.`, hint);
}

function entriesOf(
  row: Row<string>,
  reader: SubjectReader,
  layout: Layout,
  leaves: Leaf[],
  advice: Advice,
  fallback?: string,
): Entry[] {
  const filled = layout.cells.flatMap((cell) => {
    const typed = row.text(cell.column);
    const hasDashLevel =
      cell.leaf?.scale.type === "levels" &&
      cell.leaf.scale.levels.some(({ label }) => label === typed);
    return typed === undefined || (/^[-–—]$/.test(typed) && !hasDashLevel)
      ? []
      : { ...cell, typed };
  });
  if (filled.length === 0) return [];
  const [subjectId, subject] = [row.text("id"), shownIn(reader.read(row).subject)];
  if (subjectId === undefined && !subject) throw inputError('It has no "id" and no "output".');
  return filled.map(
    ({ column, typed, leaf: fixed, reviewer = row.text("reviewer") ?? fallback }) => {
      if (!reviewer)
        throw inputError(`It has no "reviewer". Fill it in, or give ${advice.reviewer}.`);
      const leaf = fixed ?? leafNamed(leaves, row.text("criterion") ?? "");
      const remark = row.text("rationale");
      const isAboutAll = fixed !== undefined && leaves.length > 1;
      const rationale = row.text(`${leaf.key} rationale`) ?? (isAboutAll ? undefined : remark);
      const answer = defined({ ...answerFrom(leaf, typed, () => row.number(column)), rationale });
      const about = { subjectId, subject, contextId: row.text("contextId") };
      return {
        line: row.line,
        ...about,
        reviewer: tidyName(reviewer),
        answer,
        explanation: isAboutAll ? remark : undefined,
      };
    },
  );
}

function shownIn(subject: Subject): Subject | undefined {
  // A long sheet often shows the output once, on the first of its rows.
  const isShown =
    subject.messages ||
    (subject.output !== undefined && (subject.output !== "" || Object.keys(subject).length > 1));
  if (!isShown) return undefined;
  shapeInline(subject);
  return subject;
}

/** One person's answers about one subject, and the line that they start on. */
export interface SheetLabel {
  line: number;
  label: ImportedLabel;
  /** What the sheet shows of the subject, which the label drops if its id names the same. */
  shown?: Subject;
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
    return { line, label, shown: subject };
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

/**
 * Whether a row shows what is stored under its id. A sheet may show only some of the fields, and may
 * show them as an export does, since people add their labels to one.
 */
export function showsStored(shown: Subject, stored: Content): boolean {
  const given = { output: stored.text, ...(isRecord(stored.data) && stored.data) };
  const exported: Record<string, unknown> = fieldsOf(stored);
  const bare = (cell: unknown): unknown => (typeof cell === "string" ? withoutGuards(cell) : cell);
  return Object.entries(shown).every(
    ([field, cell]) =>
      holds(given, { [field]: cell }) ||
      holds(exported, { [field]: cell }) ||
      holds({ [field]: bare(cellOf(field, exported[field] ?? null)) }, { [field]: bare(cell) }),
  );
}
