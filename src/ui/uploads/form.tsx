// The parts that every upload's form has. `assets/uploads.ui.js` brings them to life.
import type { Child, FC, PropsWithChildren } from "hono/jsx";
import type { ErrorDetails, Problem } from "../../core/errors.ts";
import { isWorkbookName } from "../../files/workbook.ts";
import { Input, type Option, Outlet, Select } from "../components/fields.tsx";
import { Card } from "../components/layout.tsx";
import { Notice, Refusal, type Tone } from "../components/notices.tsx";
import { count, words } from "../format.ts";
import { PAST_LIMITS, TOO_LARGE, UPLOAD_BOUNDS, UPLOAD_BYTES, UPLOAD_SIZE } from "./limits.ts";
import { choiceOf, NO_COLUMN, selectFor, type Upload } from "./read.ts";

interface FormProps {
  /** Where a submit button posts. It may redirect, answer with a new preview, or refuse. */
  action: string;
  /** Where the form is posted whenever it changes. The answer, a `part`, becomes the preview. */
  preview: string;
  /** The first card's other fields. */
  fields?: Child;
  /** What the file may be, where that is not any table. */
  formats?: string;
}

/** Its page needs `script: "uploads.js"`. Its children stand under the preview. */
export const UploadForm: FC<PropsWithChildren<FormProps>> = ({
  action,
  preview,
  fields,
  formats = `CSV, TSV, Excel (.xlsx), JSON Lines or JSON, up to ${UPLOAD_SIZE} and ${count(UPLOAD_BOUNDS.rows)} rows`,
  children,
}) => (
  <form
    class="stack upload"
    method="post"
    enctype="multipart/form-data"
    action={action}
    data-plain
    data-preview={preview}
  >
    <input type="hidden" name="visit" value={crypto.randomUUID()} />
    <Card>
      <noscript>
        <Notice tone="warn">Uploading needs JavaScript, which this browser has turned off.</Notice>
      </noscript>
      {fields}
      <Input
        label="File"
        hint={formats}
        name="file"
        type="file"
        required
        data-most={UPLOAD_BYTES}
        data-too-large={`${TOO_LARGE} ${PAST_LIMITS}`}
      />
      <p class="muted progress-note" role="status" />
    </Card>
    <div class="stack preview" />
    <Outlet />
    {children}
  </form>
);

const ENCODINGS: Option[] = [
  ["utf-8", "UTF-8"],
  ["windows-1252", "Western (Windows-1252)"],
  ["utf-16", "UTF-16"],
  ["utf-16be", "UTF-16, big-endian"],
  ["macintosh", "Western (Mac Roman)"],
  ["iso-8859-15", "Western (ISO-8859-15)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["windows-1253", "Greek (Windows-1253)"],
  ["windows-1254", "Turkish (Windows-1254)"],
  ["windows-1255", "Hebrew (Windows-1255)"],
  ["windows-1256", "Arabic (Windows-1256)"],
  ["windows-1257", "Baltic (Windows-1257)"],
  ["windows-1258", "Vietnamese (Windows-1258)"],
  ["windows-874", "Thai (Windows-874)"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["euc-jp", "Japanese (EUC-JP)"],
  ["gb18030", "Simplified Chinese (GB18030)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["euc-kr", "Korean (EUC-KR)"],
];

export interface MappedColumn {
  column: string;
  /** By default the column's name in words, by which refusals point to its select. */
  label?: string;
  hint?: string;
  /** The header that is taken when none is chosen, where that is not the table's own match. */
  found?: string;
}

const automatic = (found?: string): Option => ["", found ? `${found} (found)` : "Not found"];

const ColumnSelect: FC<MappedColumn & { upload: Upload }> = ({
  upload,
  column,
  label,
  hint,
  found,
}) => {
  const { table, headers = [], mapping } = upload;
  const chosen = Object.hasOwn(mapping, column) ? choiceOf(mapping[column] ?? "") : "";
  const options: Option[] = [
    chosen || !table ? ["", "Find by name"] : automatic(found ?? table.headerOf(column)),
    ...headers.map((header): Option => [choiceOf(header), header]),
    [NO_COLUMN, "None"],
  ];
  const name = selectFor(column);
  return <Select label={label ?? words(column)} {...{ hint, name, options }} value={chosen} />;
};

const Saved: FC<{ upload: Upload }> = ({ upload: { sheets, sheet, encoding } }) => {
  if (sheets.length === 0) {
    return <Select label="Encoding" name="encoding" options={ENCODINGS} value={encoding} />;
  }
  const first: Option =
    sheet.read && !sheet.chosen ? automatic(sheet.read) : ["", "Find by its columns"];
  return <Select label="Sheet" name="sheet" options={[first, ...sheets]} value={sheet.chosen} />;
};

interface MappingProps {
  upload: Upload;
  columns: MappedColumn[];
  /** Those that few files have. They are folded away until one is in use. */
  more?: MappedColumn[];
  refusal?: ErrorDetails;
}

/** How the file was read and which header was taken for what, with the refusal that these may mend. */
export const Mapping: FC<PropsWithChildren<MappingProps>> = ({
  upload,
  columns,
  more = [],
  refusal,
  children,
}) => {
  const { name, headers, mapping, table } = upload;
  const selects = (some: MappedColumn[]): Child =>
    some.map((one) => <ColumnSelect upload={upload} {...one} />);
  const isInUse = ({ column }: MappedColumn): boolean =>
    Object.hasOwn(mapping, column) || !!table?.has(column);
  const folded = more.filter((one) => !isInUse(one));
  return (
    <Card title="Columns" aside={name}>
      {refusal && <Causes details={refusal} />}
      <div class="mapping">
        <Saved upload={upload} />
        {headers
          ? selects([...columns, ...more.filter(isInUse)])
          : Object.entries(mapping).map(([column, header]) => (
              <input type="hidden" name={selectFor(column)} value={choiceOf(header)} />
            ))}
      </div>
      {headers && folded.length > 0 && (
        <details>
          <summary>More columns</summary>
          <div class="mapping">{selects(folded)}</div>
        </details>
      )}
      {children}
    </Card>
  );
};

const PROBLEMS_SHOWN = 100;

/** Rows by their place in the file, each with its cause. */
export const RowProblems: FC<{ tone: Tone; title: string; problems: Problem[]; hint?: string }> = ({
  tone,
  title,
  problems,
  hint,
}) => (
  <Notice tone={tone} title={title}>
    {hint}
    <ul class="problems" tabindex={0} aria-label={title}>
      {problems.slice(0, PROBLEMS_SHOWN).map(({ path, message }) => (
        <li>
          <strong>{rowName(path)}:</strong> {message}
        </li>
      ))}
      {problems.length > PROBLEMS_SHOWN && <li>Only the first {PROBLEMS_SHOWN} are listed.</li>}
    </ul>
  </Notice>
);

/** "Line 7" for "outputs.csv:7". A spreadsheet has rows, and numbers them as the reader does. */
export function rowName(place: string): string {
  const [, file = "", line] = /^(.*):(\d+)$/s.exec(place) ?? [];
  return line ? `${isWorkbookName(file) ? "Row" : "Line"} ${line}` : place;
}

const Causes: FC<{ details: ErrorDetails }> = ({ details }) => {
  const { code, message, hint, problems = [] } = details;
  // A reader's refusal only counts its rows, so even one has to be listed.
  if (code !== "invalid_input" || problems.length === 0) return <Refusal details={details} />;
  return (
    <div role="alert">
      <RowProblems tone="bad" title={message} hint={hint} problems={problems} />
    </div>
  );
};

export const Notes: FC<{ notes: string[] }> = ({ notes }) =>
  notes.length > 0 ? (
    <div class="muted">
      {notes.map((note) => (
        <p>{note}</p>
      ))}
    </div>
  ) : null;
