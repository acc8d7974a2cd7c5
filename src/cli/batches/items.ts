import { BatchItem } from "../../api/batches.ts";
import type { BatchItemInput } from "../../client/batches.ts";
import { AssayError } from "../../core/errors.ts";
import { parseOrRefuse } from "../../core/shapes.ts";
import { defined, isRecord } from "../../core/values.ts";
import { shapeInline } from "../../subject/shape.ts";
import { usageError } from "../errors.ts";
import { type Row, readTable, type Table } from "../files/table.ts";
import { placeIn } from "../files/text.ts";

export const ITEM_COLUMNS = {
  id: { aliases: ["subjectId", "caseId"] },
  input: { aliases: ["question", "prompt", "query", "instruction", "userInput"] },
  output: { aliases: ["actualOutput", "response", "completion", "answer", "reply", "actual"] },
  context: { aliases: ["contexts", "retrievedContext", "retrievedContexts", "retrievalContext"] },
  reference: { aliases: ["expectedOutput", "groundTruth", "referenceAnswer", "expected"] },
  messages: { aliases: ["conversation"] },
  subject: {},
  text: {},
  data: {},
  contextId: {},
  metadata: {},
};
type Name = keyof typeof ITEM_COLUMNS;

/** The columns of each shape of subject. A file has the first shape whose first column it has. */
const SHAPES: Name[][] = [
  ["output", "input", "context", "reference"],
  ["messages", "context", "reference"],
  ["subject"],
  ["text", "data"],
  ["data"],
];
const HOLD_JSON: Name[] = ["messages", "subject", "data", "metadata"];

export interface ItemOptions {
  column?: Record<string, string>;
  extraColumns: boolean;
  skipBadRows?: boolean;
}

export interface BatchFile {
  items: BatchItemInput[];
  /** The file and line of an item. */
  placeOf(index: number): string;
}

/** A file's rows as batch items, each checked as the server will check it. */
export async function readItems(
  path: string,
  options: ItemOptions,
  note: (text: string) => void,
): Promise<BatchFile> {
  const table = await readTable(path, { columns: ITEM_COLUMNS, mapping: options.column });
  const shapes = SHAPES.filter(([first]) => first && table.has(first));
  if (shapes.length === 0) {
    throw usageError(
      `${table.name} has no column "output".`,
      `Its columns are: ${table.headers.join(", ")}. Choose one with --column output=HEADER.`,
    );
  }
  const rows: Row<Name>[] = [];
  const shown = new Set<Name>();
  const items = table.map((row) => {
    try {
      // Lines of JSON need not all have one shape.
      const shape = shapes.find(([first]) => first && row.value(first) !== undefined);
      if (!shape) throw usageError(`It has no "${table.headerOf(shapes[0]?.[0] ?? "output")}".`);
      const item = itemOf(table, row, shape, options.extraColumns);
      rows.push(row);
      for (const name of shape) shown.add(name);
      return [item];
    } catch (error) {
      if (!(options.skipBadRows && error instanceof AssayError)) throw error;
      note(`Skipped ${placeIn(table.name, row.line)}: ${error.message}`);
      return [];
    }
  });
  if (rows.length === 0) throw usageError(`${table.name} has no row that can be judged.`);
  note(`The judge sees: ${describeColumns(table, [...shown])}.`);
  return { items: items.flat(), placeOf: (index) => placeIn(table.name, rows[index]?.line ?? 0) };
}

function itemOf(
  table: Table<Name>,
  row: Row<Name>,
  shape: Name[],
  extraColumns: boolean,
): BatchItemInput {
  // An empty output is judged. Any other empty cell was left out.
  const cell = (name: Name): unknown => {
    const value = row.value(name);
    if (typeof value !== "string" || name === "output") return value;
    if (value.trim() === "") return undefined;
    return HOLD_JSON.includes(name) ? jsonIn(value, name) : value;
  };
  const fields = defined(Object.fromEntries(shape.map((name) => [name, cell(name)])));
  const subject = shape.includes("subject") ? fields.subject : fields;
  shapeInline(subject);

  const unused = SHAPES.flat().filter((name) => !shape.includes(name) && row.value(name));
  const others = {
    ...Object.fromEntries(unused.map((name) => [table.headerOf(name), row.value(name)])),
    ...row.rest(),
  };
  const given = cell("metadata") ?? {};
  const metadata = {
    ...(extraColumns ? others : {}),
    ...(isRecord(given) ? given : { metadata: given }),
  };
  const item = { subjectId: row.text("id"), contextId: row.text("contextId"), subject, metadata };
  if (!BatchItem.shape.metadata.safeParse(metadata).success && extraColumns) {
    throw usageError(
      "Its other columns are too large to keep as metadata. Add --no-extra-columns.",
    );
  }
  return defined(parseOrRefuse(BatchItem, item, "The row")) as BatchItemInput;
}

export function jsonIn(cell: string, name: Name): unknown {
  try {
    return JSON.parse(cell);
  } catch {
    if (name === "metadata" || name === "data") return cell;
    throw usageError(`"${name}" must hold JSON. For plain text, use a column named output.`);
  }
}

function describeColumns(table: Table<Name>, names: Name[]): string {
  return names
    .filter(table.has)
    .map((name) => (table.headerOf(name) === name ? name : `"${table.headerOf(name)}" as ${name}`))
    .join(", ");
}
