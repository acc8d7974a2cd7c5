import { BatchItem } from "../api/batches.ts";
import type { RefOrRubric } from "../api/rubrics.ts";
import { AssayError, inputError, type Problem } from "../core/errors.ts";
import { structureOf } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { parseOrRefuse } from "../core/shapes.ts";
import { defined, isRecord, looseName } from "../core/values.ts";
import { CHECKLIST, CRITERIA_FIELD } from "../rubric/checklist.ts";
import { hasOutput } from "../subject/case.ts";
import type { Subject } from "../subject/content.ts";
import { shapeInline } from "../subject/shape.ts";
import { listHeaders } from "./columns.ts";
import { CRITERIA_COLUMNS, CriteriaReader } from "./criteria.ts";
import { isBlank } from "./grid.ts";
import { type Coverage, SUBJECT_COLUMNS } from "./subject-columns.ts";
import { SubjectReader } from "./subjects.ts";
import type { Row, Table } from "./table.ts";
import { placeIn } from "./text.ts";

const CONTENT_COLUMNS = { ...SUBJECT_COLUMNS, subject: {}, text: {}, data: {} };
export const ITEM_COLUMNS = {
  id: { aliases: ["subjectId", "caseId"], notOfVerdict: true },
  /** In a provider's batch, the user's own name for a request. */
  customId: {},
  ...CONTENT_COLUMNS,
  ...CRITERIA_COLUMNS,
  contextId: {},
  metadata: {},
};
type Name = keyof typeof ITEM_COLUMNS;

const JUDGED: Name[] = ["output", "answer", "messages", "subject", "text", "data"];

export type FileItem = BatchItem & { subject?: Subject };

export interface ItemOptions {
  extraColumns: boolean;
  skipBadRows?: boolean;
}

/** HealthBench's example answers, which its judge is not shown and which are too long for metadata. */
const EXAMPLE_ANSWERS = "idealcompletionsdata";

function isChecklist(rubric?: RefOrRubric): boolean {
  if (typeof rubric === "string") return rubric.split("@")[0] === CHECKLIST;
  return [rubric?.requires].flat().includes(CRITERIA_FIELD);
}

interface BatchFile {
  items: FileItem[];
  /** The bad rows, with `skipBadRows`. */
  skipped: Problem[];
  /** Whether the table's row at this index gave an item. */
  isKept(rowIndex: number): boolean;
  coverage: Coverage;
  /** The file and line of an item. */
  placeOf(index: number): string;
}

function holdsSubjects(table: Table<Name>): boolean {
  return (
    JUDGED.some(table.has) || (table.has("customId") && (table.has("result") || table.has("error")))
  );
}

/** A table's rows as batch items, each checked as the server will check it. */
export function itemsIn(
  table: Table<Name>,
  options: ItemOptions & { rubric?: RefOrRubric },
  note: (text: string) => void,
): BatchFile {
  if (!holdsSubjects(table)) {
    const isOneRow = table.isTyped && table.map(() => 1).length === 1;
    const orElse = isOneRow
      ? " It was read as one row: if it holds a list of rows, save just that list."
      : "";
    throw inputError(
      `${table.name} has no column "output".`,
      `Its columns are: ${listHeaders(table.headers)}. ${table.advice.chooseColumn("output")}${orElse}`,
    );
  }
  const needsCriteria = isChecklist(options.rubric);
  if (needsCriteria && !table.fills("criteria")) {
    throw inputError(
      `The rubric takes its criteria from each row, and ${table.name} has no column "criteria".`,
      `Its columns are: ${listHeaders(table.headers)}. ${table.advice.chooseColumn("criteria")}`,
    );
  }
  const own = new CriteriaReader(table, needsCriteria);
  const reader = new SubjectReader(table, [...Object.keys(CONTENT_COLUMNS), ...own.unread]);
  const rows: Row<Name>[] = [];
  const skipped: Problem[] = [];
  const items = table.map((row) => {
    try {
      const item = itemOf(table, reader, own, row, options.extraColumns);
      if (needsCriteria && item.subject && !item.criteria) {
        throw inputError("It has no criteria. Give it some, or remove the row.");
      }
      rows.push(row);
      return [item];
    } catch (error) {
      if (!(options.skipBadRows && error instanceof AssayError)) throw error;
      skipped.push({ path: placeIn(table.name, row.line), message: error.message });
      return [];
    }
  });
  if (rows.length === 0)
    throw inputError(
      `${table.name} has no row that can be judged.`,
      undefined,
      skipped.slice(0, LIMITS.problemsShown),
    );
  const [seen, unseen] = [reader.describeSeen(), reader.describeUnseen()];
  if (seen) note(`The judge sees: ${seen}.`);
  if (own.isUsed)
    note(`Each row is judged by its own criteria, from "${table.headerOf("criteria")}".`);
  if (unseen) note(`The judge does not see: ${unseen}.`);
  if (!own.isUsed && table.fills("criteria")) {
    const header = table.headerOf("criteria") ?? "";
    note(
      `"${header}" has no points. To judge each row by its sentences too, use ${table.advice.column("criteria", header)}.`,
    );
  }
  return {
    items: items.flat(),
    skipped,
    isKept: (rowIndex) => items[rowIndex]?.length === 1,
    coverage: reader.coverage(),
    placeOf: (index) => placeIn(table.name, rows[index]?.line ?? 0),
  };
}

function itemOf(
  table: Table<Name>,
  reader: SubjectReader,
  own: CriteriaReader,
  row: Row<Name>,
  extraColumns: boolean,
): FileItem {
  const { subject, failure, others, isFromBatch, isUnanswered } = reader.read(row);
  if (!failure) {
    if (
      isUnanswered ||
      (isRecord(subject) && !hasOutput(subject) && isBlank(row.value("subject")))
    ) {
      const header = JUDGED.map(table.headerOf).find(Boolean) ?? "output";
      const what =
        header === table.headerOf("messages") ? "reply in its conversation" : `"${header}"`;
      throw inputError(`It has no ${what}. Give it one, or remove the row.`);
    }
    shapeInline(subject);
  }
  const [id, customId] = [row.text("id"), row.text("customId")];
  const isNamed =
    customId !== undefined && (id === undefined || (isFromBatch && !table.isMapped("id")));
  const spare = isNamed ? "id" : "customId";
  if (!isBlank(row.value(spare))) others[row.headerOf(spare) ?? spare] = row.value(spare);

  if (own.isUsed)
    delete others[table.headers.find((one) => looseName(one) === EXAMPLE_ANSWERS) ?? ""];
  const promptId = own.nameOf(row);
  if (promptId && (id ?? customId)) others[row.headerOf("promptId") ?? "promptId"] = promptId;
  const given = isBlank(row.value("metadata")) ? {} : structureOf(row.value("metadata"));
  const metadata = {
    ...(extraColumns ? others : {}),
    ...(isRecord(given) ? given : { metadata: given }),
  };
  if (!BatchItem.shape.metadata.safeParse(metadata).success && extraColumns) {
    throw inputError(
      `Its other columns are too large to keep as metadata. ${table.advice.dropExtraColumns}`,
    );
  }
  const item = {
    subjectId: isNamed ? customId : (id ?? promptId),
    contextId: row.text("contextId"),
    ...(failure ? { error: failure } : { subject, criteria: own.read(row) }),
    metadata,
  };
  return defined(parseOrRefuse(BatchItem, item, "The row")) as FileItem;
}
