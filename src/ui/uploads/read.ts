// A posted file as a table, by the readers that the command line uses. Nothing is stored: the file
// stays in the browser, which posts it for each preview and once more to confirm.
import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import { AssayError, type ErrorDetails, inputError } from "../../core/errors.ts";
import { toHex } from "../../core/hash.ts";
import type { Advice } from "../../files/advice.ts";
import { type Column, pathsIn } from "../../files/columns.ts";
import { openTable, type Table, tableOf } from "../../files/table.ts";
import { words } from "../format.ts";
import type { Form } from "../page.tsx";
import { UPLOAD_BOUNDS, UPLOAD_BYTES } from "./limits.ts";
import { refuseSize } from "./multipart.ts";

export interface Upload<Name extends string = string> {
  name: string;
  /** Of the file's bytes. */
  digest: string;
  encoding: string;
  sheets: string[];
  /** The sheet that was chosen, and the one that was read. */
  sheet: { chosen?: string; read?: string };
  /** The headers, then the dotted paths into their cells. Absent if the file could not be read that far. */
  headers?: string[];
  /** What was chosen for each column. An empty header says that the file has no such column. */
  mapping: Record<string, string>;
  /** Absent when there is a `refusal`. */
  table?: Table<Name>;
  refusal?: ErrorDetails;
}

/** A column's select is named so, and holds nothing (automatic), `NO_COLUMN` or `choiceOf(header)`. */
export const selectFor = (column: string): string => `column.${column}`;
export const NO_COLUMN = "none";
export const choiceOf = (header: string): string => (header ? `=${header}` : NO_COLUMN);

export const CONTROLS: Advice = {
  column: (column, header) => `${header ? `"${header}"` : '"None"'} under ${words(column)}`,
  chooseColumn: (column) => `Choose one under ${words(column)}.`,
  chooseSheet: "Choose one under Sheet.",
  chooseEncoding:
    'Under Encoding, choose Western for Excel\'s plain CSV, or UTF-16 for its "Unicode Text".',
  chooseUtf16: "choose that under Encoding",
  dropExtraColumns: 'Untick "Keep the other columns".',
  reviewer: "a name in the box Reviewer",
  subjectType: "the Subject type given above",
};

/** What the person can mend, to show beside the controls that mend it. Anything else is thrown on. */
export function refusalIn(error: unknown): ErrorDetails {
  if (error instanceof AssayError && error.status < 500) return error.details;
  throw error;
}

function mappingIn(form: Form, columns: string[]): Record<string, string> {
  return Object.fromEntries(
    columns.flatMap((column) => {
      const choice = form.text(selectFor(column));
      return choice ? [[column, choice === NO_COLUMN ? "" : choice.replace(/^=/, "")]] : [];
    }),
  );
}

/** Reads the fields of `UploadForm` and `Mapping`. Only a missing or oversize file is thrown. */
export async function readUpload<Name extends string>(
  form: Form,
  columns: Record<Name, Column>,
): Promise<Upload<Name>> {
  const file = form.file("file");
  if (!file) throw inputError("No file is chosen.", "Choose one under File.");
  if (file.size > UPLOAD_BYTES) refuseSize();
  const { name } = file;
  const bytes = await file.bytes();
  const encoding = form.optional("encoding") ?? "utf-8";
  const upload: Upload<Name> = {
    name,
    digest: toHex(await crypto.subtle.digest("SHA-256", bytes)),
    encoding,
    sheets: [],
    sheet: {},
    mapping: mappingIn(form, Object.keys(columns)),
  };
  try {
    if ([null, "replacement"].includes(normalizeEncoding(encoding))) {
      throw inputError("There is no such encoding.", "Choose one under Encoding.");
    }
    const options = { columns, encoding, advice: CONTROLS, bounds: UPLOAD_BOUNDS };
    const opened = await openTable(bytes, name, options);
    // Choices outlast their file, so that a mended copy needs none again. Those that do not fit it lapse.
    upload.sheets = opened.sheets;
    upload.sheet.chosen = opened.sheets.find((sheet) => sheet === form.text("sheet"));
    const grid = opened.gridOf({ ...options, mapping: upload.mapping, sheet: upload.sheet.chosen });
    const headers = [...new Set([...grid.headers.filter(Boolean), ...pathsIn(grid)])];
    upload.sheet.read = grid.sheet;
    upload.headers = headers;
    upload.mapping = Object.fromEntries(
      Object.entries(upload.mapping).filter(([, header]) => !header || headers.includes(header)),
    );
    upload.table = tableOf(grid, name, { ...options, mapping: upload.mapping });
  } catch (error) {
    upload.refusal = refusalIn(error);
  }
  return upload;
}
