import { tidyName } from "../../api/reviews.ts";
import { defined, looseName } from "../../core/values.ts";
import type { Answer } from "../../rubric/result.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { Subject } from "../../subject/inline.ts";
import { shapeInline } from "../../subject/shape.ts";
import { ITEM_COLUMNS, jsonIn } from "../batches/items.ts";
import { usageError } from "../errors.ts";
import type { Column } from "../files/columns.ts";
import { type Row, readTable, type Table } from "../files/table.ts";
import { answerFrom, leafNamed } from "./answers.ts";

export interface SheetOptions {
  column?: Record<string, string>;
  reviewer?: string;
  reviewerColumns?: string[];
}

/** One answer of one person, wherever the layout had it. */
export interface Entry {
  line: number;
  subjectId?: string;
  subject?: Subject;
  contextId?: string;
  reviewer: string;
  answer: Answer;
  explanation?: string;
}

const CONTENT = ["input", "output", "context", "reference", "messages"] as const;
const REASONS = ["rationale", "reason", "why", "note", "notes", "comment", "comments"];
const OWN: Record<string, Column> = {
  id: { aliases: ["subjectId", "caseId", "recordId", "subject", "record", "item"] },
  reviewer: { aliases: ["rater", "annotator", "labeller", "labeler", "grader", "reviewedBy"] },
  criterion: { aliases: ["criterionKey", "criteria", "key", "dimension"] },
  label: { aliases: ["level", "value", "grade", "rating", "human", "verdict", "score"] },
  rationale: { aliases: [...REASONS, "explanation"] },
  contextId: {},
  ...Object.fromEntries(CONTENT.map((name) => [name, ITEM_COLUMNS[name]])),
};

/** A criterion's column goes by its key, unless that is the name of the id or reviewer column. */
function columnOf({ key }: Leaf): string {
  return ["id", "reviewer"].includes(looseName(key)) ? `criterion ${key}` : key;
}

function columnsFor(leaves: Leaf[], people: string[]): Record<string, Column> {
  const own = leaves.flatMap((leaf): [string, Column][] => {
    const reasons = [leaf.key, leaf.name].flatMap((name) => REASONS.map((why) => `${name} ${why}`));
    const answers = [leaf.key, leaf.name].flatMap((name) => [`${name} score`, `${name} label`]);
    return [
      [columnOf(leaf), { aliases: [leaf.name, ...answers] }],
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
export async function readSheet(
  path: string,
  leaves: Leaf[],
  options: SheetOptions,
  note: (text: string) => void,
): Promise<{ name: string; entries: Entry[] }> {
  const people = options.reviewerColumns ?? [];
  const columns = columnsFor(leaves, people);
  const table = await readTable(path, { columns, mapping: options.column });
  const layout = layoutOf(table, leaves, people);
  if (
    !layout.content.some((name) => name === "output" || name === "messages") &&
    !table.has("id")
  ) {
    throw missing(table, 'no column "id" or "output" to say what was labelled', "id");
  }
  if (people.length === 0 && !table.has("reviewer") && !options.reviewer) {
    const hint = "Give --reviewer NAME, or choose a column with --column reviewer=HEADER.";
    throw usageError(`${table.name} does not say whose labels these are.`, hint);
  }
  const ignored = new Set<string>();
  const entries = table.map((row) => {
    for (const header of Object.keys(row.rest())) ignored.add(header);
    return entriesOf(row, layout, leaves, options.reviewer);
  });
  if (ignored.size > 0) note(`Columns not used: ${[...ignored].slice(0, 30).join(", ")}.`);
  return { name: table.name, entries: entries.flat() };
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
  if (!leaf && looseName(table.headerOf("output") ?? "") === "answer") {
    return { content: [], cells: [{ column: "output" }] };
  }
  throw missing(table, 'no column "label" with the answers', "label");
}

function missing(table: Table<string>, what: string, column: string): Error {
  const headers = table.headers.filter(Boolean).slice(0, 30).join(", ");
  const hint = `Its columns are: ${headers}. Choose one with --column ${column}=HEADER.`;
  return usageError(`${table.name} has ${what}.`, hint);
}

function entriesOf(row: Row<string>, layout: Layout, leaves: Leaf[], fallback?: string): Entry[] {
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
  const [subjectId, subject] = [row.text("id"), subjectIn(row, layout.content)];
  if (subjectId === undefined && !subject) throw usageError('It has no "id" and no "output".');
  return filled.map(
    ({ column, typed, leaf: fixed, reviewer = row.text("reviewer") ?? fallback }) => {
      if (!reviewer) throw usageError('It has no "reviewer". Fill it in, or give --reviewer.');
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

/** As `assay batch` reads it, so that the same cells give the same digest. */
function subjectIn(row: Row<string>, content: string[]): Subject | undefined {
  const given = content.flatMap((name) => {
    const value = row.value(name);
    if (value === undefined || (name !== "output" && String(value).trim() === "")) return [];
    return [[name, name === "messages" && typeof value === "string" ? jsonIn(value, name) : value]];
  });
  const subject: Subject = Object.fromEntries(given);
  // A long sheet often shows the output once, on the first of its rows.
  const isShown =
    subject.messages ||
    (subject.output !== undefined && (subject.output !== "" || given.length > 1));
  if (!isShown) return undefined;
  shapeInline(subject);
  return subject;
}
